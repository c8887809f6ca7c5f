//! Durations as Go writes them, such as `1h30m` or `1.5s`, counted in nanoseconds.

use std::time::Duration;

const MICROSECOND: u64 = 1_000;
const MILLISECOND: u64 = 1_000_000;
const SECOND: u64 = 1_000_000_000;
const MINUTE: u64 = 60 * SECOND;
const HOUR: u64 = 60 * MINUTE;

/// Text that is not a duration, or one beyond about 292 years.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid duration {0:?}: write numbers with units (ns, us, ms, s, m or h), such as 1h30m")]
pub struct Error(String);

/// Reads a duration.
pub fn parse(text: &str) -> Result<i64, Error> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let sign = if text.starts_with('-') { -1 } else { 1 };
    magnitude(unsigned)
        .and_then(|nanos| i64::try_from(sign * i128::from(nanos)).ok())
        .ok_or_else(|| Error(text.to_owned()))
}

/// Reads a duration as a time to live. A negative one means the same to Crossplane as zero.
pub fn parse_ttl(text: &str) -> Result<Duration, Error> {
    parse(text).map(|nanos| Duration::from_nanos(nanos.try_into().unwrap_or(0)))
}

fn magnitude(mut text: &str) -> Option<u64> {
    if text == "0" {
        return Some(0);
    }
    let is_numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut total = 0_u64;
    loop {
        let (number, rest) = text.split_at(text.find(|c| !is_numeric(c))?);
        let (unit, rest) = rest.split_at(rest.find(is_numeric).unwrap_or(rest.len()));
        total = total.checked_add(term(number, unit)?)?;
        if rest.is_empty() {
            return Some(total);
        }
        text = rest;
    }
}

fn term(number: &str, unit: &str) -> Option<u64> {
    let unit = match unit {
        "ns" => 1,
        "us" | "\u{b5}s" | "\u{3bc}s" => MICROSECOND,
        "ms" => MILLISECOND,
        "s" => SECOND,
        "m" => MINUTE,
        "h" => HOUR,
        _ => return None,
    };
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    if whole.is_empty() && fraction.is_empty() || fraction.contains('.') {
        return None;
    }
    let value = |digits: &str| if digits.is_empty() { Some(0) } else { digits.parse::<u64>().ok() };
    // Go scales the fraction in floating point, which decides the last nanosecond.
    let fraction = &fraction[..fraction.len().min(18)];
    let scale = unit as f64 / 10_u64.pow(fraction.len() as u32) as f64;
    value(whole)?.checked_mul(unit)?.checked_add((value(fraction)? as f64 * scale) as u64)
}

/// Writes a duration as Go prints it: `1h2m3.5s`, `1.5ms`, `0s`.
pub fn format(nanos: i64) -> String {
    let sign = if nanos < 0 { "-" } else { "" };
    let n = nanos.unsigned_abs();
    let seconds = || decimal(n % MINUTE, SECOND);
    match n {
        0 => "0s".to_owned(),
        1..MICROSECOND => format!("{sign}{n}ns"),
        MICROSECOND..MILLISECOND => format!("{sign}{}\u{b5}s", decimal(n, MICROSECOND)),
        MILLISECOND..SECOND => format!("{sign}{}ms", decimal(n, MILLISECOND)),
        SECOND..MINUTE => format!("{sign}{}s", seconds()),
        MINUTE..HOUR => format!("{sign}{}m{}s", n / MINUTE, seconds()),
        HOUR.. => format!("{sign}{}h{}m{}s", n / HOUR, n % HOUR / MINUTE, seconds()),
    }
}

fn decimal(nanos: u64, unit: u64) -> String {
    let text = format!("{}.{:0width$}", nanos / unit, nanos % unit, width = unit.ilog10() as usize);
    text.trim_end_matches('0').trim_end_matches('.').to_owned()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn reads_and_prints() {
        for (text, printed) in [
            ("90s", "1m30s"),
            ("1.5h", "1h30m0s"),
            ("+.5s1.ms", "501ms"),
            ("-0", "0s"),
            ("1500ns", "1.5µs"),
            ("10us", "10µs"),
            ("-9223372036854775808ns", "-2562047h47m16.854775808s"),
        ] {
            assert_eq!(format(parse(text).unwrap()), printed);
        }
    }

    #[test]
    fn refuses_other_text() {
        for text in ["", "-", "1", "00", "s", ".s", "1d", "1 s", "1s ", "1.2.3s", "2562048h"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_negative_ttl_is_zero() {
        assert_eq!(parse_ttl("-5s"), Ok(Duration::ZERO));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn what_is_printed_reads_back(nanos: i64, shift in 0..64) {
            prop_assert_eq!(parse(&format(nanos >> shift)), Ok(nanos >> shift));
        }
    }
}
