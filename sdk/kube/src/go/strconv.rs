//! Go's `strconv` package: numbers to and from text, and quoting.

use super::strings;

/// No `f64` has more decimals than this, and Rust's formatter refuses very large precisions.
const MAX_DECIMALS: usize = 1100;

/// Go's `ParseBool`.
pub fn parse_bool(text: &str) -> Option<bool> {
    match text {
        "1" | "t" | "T" | "true" | "TRUE" | "True" => Some(true),
        "0" | "f" | "F" | "false" | "FALSE" | "False" => Some(false),
        _ => None,
    }
}

/// Go's `ParseInt` with base 0: prefixes choose the base, so `010` is 8, and `_` may part digits.
pub fn parse_int(text: &str) -> Option<i64> {
    let (negative, digits) = split_sign(text);
    let magnitude = i128::from(parse_uint(digits)?);
    i64::try_from(if negative { -magnitude } else { magnitude }).ok()
}

/// Go's `ParseUint` with base 0.
pub fn parse_uint(text: &str) -> Option<u64> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'o' | b'O', ..] => (8, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', _, ..] => (8, text),
        _ => (10, text),
    };
    // An underscore may also follow the prefix.
    let digits = if radix == 10 { digits } else { digits.strip_prefix('_').unwrap_or(digits) };
    let digits = without_underscores(digits, radix).filter(|digits| !digits.starts_with('+'))?;
    u64::from_str_radix(&digits, radix).ok()
}

/// Go's `ParseFloat`. A number too large for an `f64` is refused, but `Inf` and `NaN` are read.
pub fn parse_float(text: &str) -> Option<f64> {
    let (negative, unsigned) = split_sign(text);
    let magnitude = match unsigned.to_ascii_lowercase().as_str() {
        "inf" | "infinity" => f64::INFINITY,
        "nan" => return (unsigned == text).then_some(f64::NAN),
        digits if digits.starts_with(['+', '-']) => return None,
        digits => match digits.strip_prefix("0x") {
            Some(hex) => parse_hex_float(&without_underscores(&format!("0{hex}"), 16)?[1..]),
            None => without_underscores(digits, 10)?.parse().ok(),
        }
        .filter(|number: &f64| number.is_finite())?,
    };
    Some(if negative { -magnitude } else { magnitude })
}

fn parse_hex_float(text: &str) -> Option<f64> {
    let (digits, exponent) = text.split_once('p')?;
    let (integer, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if integer.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut mantissa = 0_u64;
    for digit in integer.chars().chain(fraction.chars()) {
        let digit = u64::from(digit.to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            // Digits past the precision matter only for breaking a tie.
            mantissa |= u64::from(digit != 0);
            exponent += 4;
        }
    }
    // In two steps, as the power alone may be out of range when the product is not.
    let exponent = exponent.clamp(-2000, 2000) as i32;
    Some(mantissa as f64 * 2_f64.powi(exponent / 2) * 2_f64.powi(exponent - exponent / 2))
}

fn split_sign(text: &str) -> (bool, &str) {
    (text.starts_with('-'), text.strip_prefix(['+', '-']).unwrap_or(text))
}

/// `None` unless each underscore stands between two digits.
fn without_underscores(text: &str, radix: u32) -> Option<String> {
    let is_digit = |c: char| c.is_digit(radix);
    text.match_indices('_')
        .all(|(at, _)| text[..at].ends_with(is_digit) && text[at + 1..].starts_with(is_digit))
        .then(|| text.replace('_', ""))
}

/// Go's `int64(number)` on x86-64, where what does not fit becomes the least integer.
pub fn float_to_int(number: f64) -> i64 {
    if number < -(i64::MIN as f64) { number as i64 } else { i64::MIN }
}

/// `%f` of a finite number.
pub(super) fn fixed(number: f64, decimals: usize) -> String {
    let exact = decimals.min(MAX_DECIMALS);
    format!("{number:.exact$}") + &"0".repeat(decimals - exact)
}

/// `%e` of a finite number, with the fewest digits that identify it if `decimals` is `None`.
pub(super) fn scientific(number: f64, decimals: Option<usize>) -> String {
    let (mantissa, exponent) = mantissa_and_exponent(number, decimals);
    let zeros = "0".repeat(decimals.unwrap_or(0).saturating_sub(MAX_DECIMALS));
    format!("{mantissa}{zeros}e{exponent:+03}")
}

/// `%g` of a finite number that is not negative.
pub(super) fn general(number: f64, precision: Option<usize>) -> String {
    let precision = precision.map(|precision| precision.max(1));
    let (mantissa, exponent) = mantissa_and_exponent(number, precision.map(|digits| digits - 1));
    let mantissa = mantissa.replace('.', "");
    let digits = &mantissa[..mantissa.trim_end_matches('0').len().max(1)];
    let with_point = |at: usize| match digits.split_at_checked(at) {
        Some((integer, fraction)) if !fraction.is_empty() => format!("{integer}.{fraction}"),
        _ => format!("{digits:0<at$}"),
    };
    if exponent < -4 || exponent >= precision.unwrap_or(6) as i64 {
        format!("{}e{exponent:+03}", with_point(1))
    } else if exponent < 0 {
        format!("0.{}{digits}", "0".repeat((-exponent - 1) as usize))
    } else {
        with_point(exponent as usize + 1)
    }
}

/// The fewest digits that identify a number, as Rust's `{:e}` lays them out. Where two candidates
/// are equally near, Go takes the even one and Rust the greater.
pub fn shortest(number: f64) -> String {
    let text = format!("{number:e}");
    let digits = text.bytes().take_while(|&byte| byte != b'e').filter(u8::is_ascii_digit).count();
    let even = (digits > 15).then(|| format!("{number:.*e}", digits - 1));
    even.filter(|even| even.parse() == Ok(number)).unwrap_or(text)
}

/// The fewest digits that identify a number, with no exponent.
pub fn positional(number: f64) -> String {
    let text = number.to_string();
    let even = text.split_once('.').map(|(_, fraction)| fixed(number, fraction.len()));
    even.filter(|even| even.parse() == Ok(number)).unwrap_or(text)
}

fn mantissa_and_exponent(number: f64, decimals: Option<usize>) -> (String, i64) {
    let text = match decimals.map(|decimals| decimals.min(MAX_DECIMALS)) {
        Some(decimals) => format!("{number:.decimals$e}"),
        None => shortest(number),
    };
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (mantissa.to_owned(), exponent.parse().unwrap_or(0))
}

/// Go's `Quote`, which is what `%q` prints.
pub fn quote(text: &[u8]) -> String {
    quote_with(text, '"', Escape::Unprintable)
}

/// Which characters beyond ASCII a quoted string spells as `\u` escapes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Escape {
    Unprintable,
    NonAscii,
}

pub(super) fn quote_with(text: &[u8], mark: char, escape: Escape) -> String {
    let mut out = String::with_capacity(text.len() + 2);
    out.push(mark);
    for chunk in text.utf8_chunks() {
        for c in chunk.valid().chars() {
            match c {
                _ if c == mark || c == '\\' => out.extend(['\\', c]),
                _ if is_print(c) && (c.is_ascii() || escape == Escape::Unprintable) => out.push(c),
                '\x07'..='\r' => out.extend(['\\', char::from(b"abtnvfr"[c as usize - 7])]),
                '\0'..='\x7f' => out.push_str(&format!("\\x{:02x}", c as u32)),
                '\u{80}'..='\u{ffff}' => out.push_str(&format!("\\u{:04x}", c as u32)),
                _ => out.push_str(&format!("\\U{:08x}", c as u32)),
            }
        }
        out.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02x}")));
    }
    out.push(mark);
    out
}

pub(super) fn can_backquote(text: &[u8]) -> bool {
    str::from_utf8(text).is_ok()
        && strings::chars(text)
            .all(|c| c == '\t' || !(c.is_ascii_control() || c == '`' || c == '\u{feff}'))
}

/// Go's `IsPrint`: letters, marks, numbers, punctuation, symbols and the ASCII space.
pub fn is_print(c: char) -> bool {
    if c.is_ascii() {
        return !c.is_ascii_control();
    }
    // Rust's `Debug` leaves the same categories alone, but for a mark that starts the string.
    String::from_iter(['a', c]).escape_debug().count() == 2
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn integers_take_their_base_from_a_prefix() {
        for (text, expected) in
            [("010", 8), ("-0x_1f", -31), ("+0b11", 3), ("1_000", 1000), ("0", 0)]
        {
            assert_eq!(parse_int(text), Some(expected), "{text}");
        }
        for text in ["", "08", "0x", "_1", "1_", "1__0", "++1", "0x+1", " 1", "9223372036854775808"]
        {
            assert_eq!(parse_int(text), None, "{text}");
        }
    }

    #[test]
    fn floats_follow_go_syntax() {
        for (text, expected) in
            [("1e3", 1e3), ("0x1p4", 16.0), ("1_000", 1e3), ("-.5", -0.5), ("0X.8P0", 0.5)]
        {
            assert_eq!(parse_float(text), Some(expected), "{text}");
        }
        for text in ["", ".", "0x1", "1e", "1_.0", "1e400", "+nan", "--1", "1 "] {
            assert_eq!(parse_float(text), None, "{text}");
        }
    }

    #[test]
    fn quoting_escapes_what_cannot_be_seen() {
        assert_eq!(quote("é\u{301}\u{a0}\"\n\x7f".as_bytes()), "\"é\u{301}\\u00a0\\\"\\n\\x7f\"");
        assert_eq!(quote(b"a\xff"), r#""a\xff""#);
    }
}
