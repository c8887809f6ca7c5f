//! Timestamps as Kubernetes accepts them: RFC 3339, and none of ISO 8601's other forms.

use serde::de::Error;
use serde::{Deserialize, Deserializer};

#[derive(Clone, Copy)]
pub(super) struct Time {
    /// Seconds and nanoseconds from an arbitrary start, for comparing.
    pub instant: (i64, u32),
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = <&str>::deserialize(deserializer)?;
        let instant = instant(text).ok_or_else(|| D::Error::custom("not an RFC 3339 time"))?;
        Ok(Self { instant })
    }
}

fn instant(text: &str) -> Option<(i64, u32)> {
    let mut rest = text;
    let year = number(&mut rest, 4, "-", 9999)?;
    let month = number(&mut rest, 2, "-", 12).filter(|month| *month > 0)?;
    let day = number(&mut rest, 2, "T", days_in(year, month)).filter(|day| *day > 0)?;
    let hour = number(&mut rest, 2, ":", 23)?;
    let minute = number(&mut rest, 2, ":", 59)?;
    let second = number(&mut rest, 2, "", 59)?;

    let mut nanos = 0;
    if let Some(fraction) = rest.strip_prefix(['.', ',']) {
        rest = fraction.trim_start_matches(|c: char| c.is_ascii_digit());
        let digits = fraction.get(..(fraction.len() - rest.len()).min(9))?;
        nanos = digits.parse::<u32>().ok()? * 10_u32.pow(9 - digits.len() as u32);
    }
    let offset = match rest.split_at_checked(1)? {
        ("Z", "") => 0,
        (sign @ ("+" | "-"), mut zone) if zone.len() == 5 => {
            let minutes = number(&mut zone, 2, ":", 24)? * 60 + number(&mut zone, 2, "", 60)?;
            if sign == "+" { minutes } else { -minutes }
        }
        _ => return None,
    };
    let leap_days = (year + 3) / 4 - (year + 99) / 100 + (year + 399) / 400;
    let days =
        year * 365 + leap_days + (1..month).map(|month| days_in(year, month)).sum::<i64>() + day;
    Some((((days * 24 + hour) * 60 + minute - offset) * 60 + second, nanos))
}

/// Takes a number of exactly this width, and what follows it, off the front.
fn number(text: &mut &str, width: usize, separator: &str, max: i64) -> Option<i64> {
    let (digits, rest) = text.split_at_checked(width)?;
    *text = rest.strip_prefix(separator)?;
    let value = digits.bytes().try_fold(0, |value, digit| {
        digit.is_ascii_digit().then(|| value * 10 + i64::from(digit - b'0'))
    });
    value.filter(|value| *value <= max)
}

fn days_in(year: i64, month: i64) -> i64 {
    match month {
        2 if year % 4 == 0 && (year % 100 != 0 || year % 400 == 0) => 29,
        2 => 28,
        4 | 6 | 9 | 11 => 30,
        _ => 31,
    }
}

#[cfg(test)]
mod tests {
    use super::instant;

    #[test]
    fn offsets_and_leap_days_count() {
        let midnight = instant("2024-03-01T00:00:00Z").unwrap();
        assert_eq!(instant("2024-02-29T23:00:00-01:00"), Some(midnight));
        assert_eq!(instant("2024-03-01T05:30:00.25+05:30"), Some((midnight.0, 250_000_000)));
        assert_eq!(instant("2025-03-01T00:00:00Z").unwrap().0 - midnight.0, 365 * 86_400);
    }

    #[test]
    fn other_forms_are_refused() {
        let texts = ["", "2023-02-29T00:00:00Z", "2024-01-01", "2024-01-01 00:00:00Z"];
        let more = ["2024-01-01T00:00:00", "2024-01-01T00:00:00.Z", "2024-01-01T00:00:00é"];
        for text in texts.into_iter().chain(more) {
            assert_eq!(instant(text), None, "{text}");
        }
    }
}
