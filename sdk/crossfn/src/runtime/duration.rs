//! Durations on the command line, in Go's syntax.

use std::time::Duration;

const SYNTAX: &str = "expected a duration such as 90s, 1.5h or 1h30m";

/// A duration, or `none`.
pub(super) fn or_none(text: &str) -> Result<Option<Duration>, &'static str> {
    if text == "none" { Ok(None) } else { parse(text).map(Some) }
}

pub(super) fn parse(text: &str) -> Result<Duration, &'static str> {
    let mut rest = text.strip_prefix('+').unwrap_or(text);
    if rest == "0" {
        return Ok(Duration::ZERO);
    }
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut nanoseconds = 0.0;
    loop {
        let (number, after) = rest.split_at(rest.find(|c| !is_numeric(c)).ok_or(SYNTAX)?);
        let (unit, after) = after.split_at(after.find(is_numeric).unwrap_or(after.len()));
        let scale = match unit {
            "ns" => 1.0,
            "us" | "\u{b5}s" | "\u{3bc}s" => 1e3,
            "ms" => 1e6,
            "s" => 1e9,
            "m" => 60e9,
            "h" => 3600e9,
            _ => return Err(SYNTAX),
        };
        nanoseconds += number.parse::<f64>().map_err(|_| SYNTAX)? * scale;
        rest = after;
        if rest.is_empty() {
            break;
        }
    }
    if nanoseconds >= i64::MAX as f64 {
        return Err("a duration can be at most 292 years");
    }
    Ok(Duration::from_nanos(nanoseconds.round() as u64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_gos_syntax() {
        let cases =
            [("0", 0), ("90s", 90_000), ("1h30m", 5_400_000), ("+.5s", 500), ("1.1m2ms", 66_002)];
        for (text, milliseconds) in cases {
            assert_eq!(parse(text), Ok(Duration::from_millis(milliseconds)), "{text}");
        }
        assert_eq!(or_none("none"), Ok(None));
    }

    #[test]
    fn refuses_the_rest() {
        for text in ["", "5", "s", "-1s", "1d", "1 s", "1..2s", "1h30", "none", "9999999h"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
