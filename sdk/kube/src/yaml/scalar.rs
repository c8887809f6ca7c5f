//! What an unquoted scalar means to Go's YAML libraries.

use std::sync::LazyLock;

use jiff::civil::Date;
use regex::Regex;

/// A scalar that is not a string.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Scalar {
    Null,
    Bool(bool),
    Int(i128),
    Float(f64),
}

/// Reads `text` as YAML 1.1 does, where `yes` and `off` are booleans. `None` is a string.
pub(super) fn resolve(text: &str) -> Option<Scalar> {
    match text {
        "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" => Some(Scalar::Bool(true)),
        "n" | "N" | "no" | "No" | "NO" | "off" | "Off" | "OFF" => Some(Scalar::Bool(false)),
        _ => resolve_with_strict_booleans(text),
    }
}

/// Like [`resolve`], but only `true` and `false` are booleans.
pub(super) fn resolve_with_strict_booleans(text: &str) -> Option<Scalar> {
    Some(match text {
        "" | "~" | "null" | "Null" | "NULL" => Scalar::Null,
        "true" | "True" | "TRUE" => Scalar::Bool(true),
        "false" | "False" | "FALSE" => Scalar::Bool(false),
        ".nan" | ".NaN" | ".NAN" => Scalar::Float(f64::NAN),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Scalar::Float(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Scalar::Float(f64::NEG_INFINITY),
        _ => match text.as_bytes()[0] {
            b'.' if separates_digits(text) => float(&text.replace('_', ""))?,
            b'0'..=b'9' | b'+' | b'-' if text.contains('_') => number(&text.replace('_', ""))?,
            b'0'..=b'9' | b'+' | b'-' => number(text)?,
            _ => return None,
        },
    })
}

/// Whether every underscore stands between two digits.
fn separates_digits(text: &str) -> bool {
    let digit = |c: char| c.is_ascii_digit();
    text.match_indices('_')
        .all(|(at, _)| text[..at].ends_with(digit) && text[at + 1..].starts_with(digit))
}

fn number(text: &str) -> Option<Scalar> {
    integer(text).map(Scalar::Int).or_else(|| float(text))
}

fn integer(text: &str) -> Option<i128> {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, &unsigned[1..]),
        _ => (10, unsigned),
    };
    if digits.starts_with(['+', '-']) {
        // Go's library lets a sign follow this one prefix.
        return i64::from_str_radix(text.strip_prefix("0b")?, 2).ok().map(i128::from);
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    let value = if text.starts_with('-') { -magnitude } else { magnitude };
    (unsigned.len() == text.len() || i64::try_from(value).is_ok()).then_some(value)
}

/// Rust's grammar for floats is YAML's, apart from the words for values that are not finite.
fn float(text: &str) -> Option<Scalar> {
    text.parse().ok().filter(|value: &f64| value.is_finite()).map(Scalar::Float)
}

/// The RFC 3339 form of a YAML timestamp.
pub(super) fn timestamp(text: &str) -> Option<String> {
    static PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| {
        let date = r"([0-9]{4})-([0-9]{1,2})-([0-9]{1,2})";
        let time = r"([Tt]| +)([0-9]{1,2}):([0-9]{1,2}):([0-9]{1,2})(?:[.,]([0-9]+))?";
        Regex::new(&format!("^{date}(?:{time}(Z|[+-][0-9]{{2}}:[0-9]{{2}})?)?$")).ok()
    });
    if text.as_bytes().get(4) != Some(&b'-') || !text.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }
    let parts = PATTERN.as_ref()?.captures(text)?;
    let part = |index| parts.get(index).map_or("", |part| part.as_str());
    let small = |index| part(index).parse::<i8>().unwrap_or(0);
    let date = Date::new(part(1).parse().ok()?, small(2), small(3)).ok()?;
    let (hour, minute, second) = (small(5), small(6), small(7));
    let needs_zone = part(4).eq_ignore_ascii_case("t");
    if hour > 23 || minute > 59 || second > 59 || needs_zone == part(9).is_empty() {
        return None;
    }
    let fraction = part(8)[..part(8).len().min(9)].trim_end_matches('0');
    let point = if fraction.is_empty() { "" } else { "." };
    let zone = if needs_zone { part(9) } else { "Z" };
    Some(format!("{date}T{hour:02}:{minute:02}:{second:02}{point}{fraction}{zone}"))
}

/// Whether other YAML 1.1 readers take `text` for a number in base 60, such as `1:30`.
pub(super) fn is_sexagesimal(text: &str) -> bool {
    let digits = |part: &str| part.bytes().all(|byte| byte.is_ascii_digit() || byte == b'_');
    let text = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    let Some((first, rest)) = whole.split_once(':') else { return false };
    let place = |part: &str| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']);
    first.starts_with(|c: char| c.is_ascii_digit())
        && digits(first)
        && digits(fraction)
        && rest.split(':').all(place)
}

/// A float as Go's YAML libraries write it, given its shortest digits in Rust's two notations.
pub(super) fn format_float<F: std::fmt::Display + std::fmt::LowerExp>(value: F) -> String {
    let scientific = format!("{value:e}");
    let Some((digits, exponent)) = scientific.split_once('e') else {
        return scientific.replace("inf", ".inf").replace("NaN", ".nan");
    };
    match exponent.parse::<i32>().unwrap_or(0) {
        -4..6 => value.to_string(),
        exponent => format!("{digits}e{exponent:+03}"),
    }
}

/// The integer that a whole float becomes on its way through JSON, if it fits 64 bits.
pub(super) fn whole(value: f64) -> Option<i128> {
    if value.fract() != 0.0 || value.abs() > 2e19 {
        return None;
    }
    let digits: i128 = value.to_string().parse().ok()?;
    (i128::from(i64::MIN)..=i128::from(u64::MAX)).contains(&digits).then_some(digits)
}
