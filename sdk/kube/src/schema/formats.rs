//! The string formats that the API server checks, with its leniencies.

use std::net::Ipv6Addr;
use std::sync::LazyLock;

use regex::Regex;

use crate::go::duration;

macro_rules! matches_regex {
    ($pattern:literal, $text:expr) => {{
        static REGEX: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new($pattern).ok());
        REGEX.as_ref().is_some_and(|regex| regex.is_match($text))
    }};
}

/// Whether `text` has the format. A format that the API server does not know accepts anything.
pub(crate) fn accepts(format: &str, text: &str) -> bool {
    match format.replace('-', "").as_str() {
        "bsonobjectid" => text.len() == 24 && is_hex(text),
        "byte" => is_base64(text),
        "cidr" => is_cidr(text),
        "creditcard" => is_card_number(text),
        "date" => is_date(text),
        "datetime" => is_date_time(text),
        "duration" => duration::parse(text).is_ok() || names_a_time_unit(text),
        "email" => is_email(text),
        "hexcolor" => matches_regex!("^#?([[:xdigit:]]{3}){1,2}$", text),
        "hostname" => is_hostname(text),
        "ipv4" => is_ipv4(text) || (text.contains('.') && text.parse::<Ipv6Addr>().is_ok()),
        "ipv6" => text.parse::<Ipv6Addr>().is_ok(),
        "isbn" => is_isbn10(text) || is_isbn13(text),
        "isbn10" => is_isbn10(text),
        "isbn13" => is_isbn13(text),
        "mac" => is_mac(text),
        "rgbcolor" => is_rgb(text),
        "ssn" => matches_regex!("^[0-9]{3}[- ][0-9]{2}[- ][0-9]{4}$", text),
        "uri" => is_uri(text),
        "uuid" => uuid_digits(text).is_some(),
        "uuid3" => uuid_digits(text).is_some_and(|digits| digits[12] == b'3'),
        "uuid4" => is_standard_uuid(text, b'4'),
        "uuid5" => is_standard_uuid(text, b'5'),
        _ => true,
    }
}

fn is_hex(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// A number in plain digits. Zeros may lead.
fn decimal(text: &str) -> Option<u32> {
    text.bytes().all(|byte| byte.is_ascii_digit()).then(|| text.parse().ok())?
}

fn is_base64(text: &str) -> bool {
    text.len().is_multiple_of(4) && matches_regex!("^[A-Za-z0-9+/]+={0,2}$", text)
}

fn is_ipv4(text: &str) -> bool {
    text.split('.').count() == 4 && text.split('.').all(|n| decimal(n).is_some_and(|n| n < 256))
}

fn is_cidr(text: &str) -> bool {
    let Some((address, bits)) = text.split_once('/') else { return false };
    decimal(bits).is_some_and(|bits| {
        (is_ipv4(address) && bits <= 32) || (address.parse::<Ipv6Addr>().is_ok() && bits <= 128)
    })
}

fn is_mac(text: &str) -> bool {
    [(':', 2), ('-', 2), ('.', 4)].into_iter().any(|(separator, width)| {
        text.split(separator).all(|group| group.len() == width && is_hex(group))
            && [12, 16, 40].contains(&(text.split(separator).count() * width))
    })
}

fn is_hostname(text: &str) -> bool {
    // The API server allows a name without dots one dash, and only as its second character.
    let shaped = match text.contains('.') {
        false => matches_regex!(r"^[0-9\pL\pS]-?[0-9\pL\pS]*$", text),
        true => matches_regex!(r"^([0-9\pL\pS]([-0-9\pL\pS]*[0-9\pL\pS])?\.)+\pL\pL+$", text),
    };
    shaped && text.len() <= 255 && text.split('.').all(|label| label.len() <= 63)
}

/// An address, alone or as `Name <address>`.
fn is_email(text: &str) -> bool {
    let text = text.trim_matches([' ', '\t']);
    let named = text.strip_suffix('>').and_then(|text| text.rsplit_once('<'));
    let address = named.map_or(text, |(_, address)| address);
    let Some((local, domain)) = address.rsplit_once('@') else { return false };
    let is_atom = |atom| matches_regex!(r#"^[^\x00-\x20\x7f()<>\[\]:;@\\,"]+$"#, atom);
    let is_quoted = matches_regex!(r#"^"([^"\\\r\n]|\\.)+"$"#, local);
    (is_quoted || local.split('.').all(is_atom)) && domain.split('.').all(is_atom)
}

/// An absolute URI or an absolute path.
fn is_uri(text: &str) -> bool {
    if text.contains(|c: char| c.is_ascii_control()) {
        return false;
    }
    let before_query = text.split('?').next().unwrap_or_default();
    let is_scheme = |scheme| matches_regex!("^[A-Za-z][-+.A-Za-z0-9]*$", scheme);
    let escapes_are_whole = |path| matches_regex!("^([^%]|%[[:xdigit:]]{2})*$", path);
    let Some((_, rest)) = before_query.split_once(':').filter(|(scheme, _)| is_scheme(scheme))
    else {
        return text == "*" || (text.starts_with('/') && escapes_are_whole(before_query));
    };
    let Some(rest) = rest.strip_prefix("//") else {
        return !rest.starts_with('/') || escapes_are_whole(rest);
    };
    let authority = rest.split('/').next().unwrap_or_default();
    let host = authority.rsplit('@').next().unwrap_or_default();
    escapes_are_whole(rest)
        && !authority.contains([' ', '#', '\\', '^', '`', '{', '|', '}'])
        && matches_regex!(r"^(\[.*\]|[^\[:]*)(:[0-9]*)?$", host)
}

fn is_date(text: &str) -> bool {
    matches_regex!("^[0-9]{4}-[0-9]{2}-[0-9]{2}$", text)
        && text.parse::<jiff::civil::Date>().is_ok()
}

fn is_date_time(text: &str) -> bool {
    text.split_once(['T', 't']).is_some_and(|(date, time)| {
        is_date(date)
            && matches_regex!(
                r"^([01][0-9]|2[0-3])(:[0-5][0-9]){2}(.[0-9]+)?([Zz]|[-+][0-9]{2}:[0-9]{2})$",
                time
            )
    })
}

/// Besides Go's durations, any text with a number and a unit in it will do, such as `3 days`.
fn names_a_time_unit(text: &str) -> bool {
    matches_regex!(
        r"(?i)[0-9]\s*((ns|us|µs|ms|s|m|hr?|d|wk?)($|[^a-zµ])|nano|micro|milli|sec|min|hour|day|week)",
        text
    )
}

fn is_rgb(text: &str) -> bool {
    let inner = text.strip_prefix("rgb(").and_then(|text| text.strip_suffix(')'));
    let is_channel = |text: &str| text.parse::<u8>().is_ok_and(|n| n.to_string() == text);
    inner.is_some_and(|inner| {
        inner.split(',').count() == 3 && inner.split(',').map(str::trim).all(is_channel)
    })
}

fn uuid_digits(text: &str) -> Option<Vec<u8>> {
    matches_regex!("^[[:xdigit:]]{8}(-?[[:xdigit:]]{4}){3}-?[[:xdigit:]]{12}$", text)
        .then(|| text.bytes().filter(u8::is_ascii_hexdigit).collect())
}

fn is_standard_uuid(text: &str, version: u8) -> bool {
    uuid_digits(text).is_some_and(|digits| digits[12] == version && b"89abAB".contains(&digits[16]))
}

/// The digits of an ISBN, with a last `X` as ten.
fn isbn_digits(text: &str) -> Option<Vec<u32>> {
    let digit = |c: char| c.to_digit(10).or((c == 'X').then_some(10));
    text.chars().filter(|c| *c != '-' && !c.is_ascii_whitespace()).map(digit).collect()
}

fn is_isbn10(text: &str) -> bool {
    isbn_digits(text).is_some_and(|digits| {
        digits.len() == 10
            && !digits[..9].contains(&10)
            && digits.iter().zip(1..).map(|(digit, weight)| digit * weight).sum::<u32>() % 11 == 0
    })
}

fn is_isbn13(text: &str) -> bool {
    isbn_digits(text).is_some_and(|digits| {
        let weighted = digits.iter().zip([1, 3].iter().cycle()).map(|(digit, by)| digit * by);
        digits.len() == 13 && !digits.contains(&10) && weighted.sum::<u32>() % 10 == 0
    })
}

/// The number of one of the large card networks, with a right Luhn check digit.
fn is_card_number(text: &str) -> bool {
    let number: String = text.chars().filter(char::is_ascii_digit).collect();
    let known = match number.len() {
        13 => number.starts_with('4'),
        14 => matches_regex!("^3(0[0-5]|[68])", &number),
        15 => matches_regex!("^(3[47]|2131|1800)", &number),
        16 => matches_regex!("^(4|5[1-5]|6011|65|35)", &number),
        _ => false,
    };
    let digits = number.chars().rev().filter_map(|digit| digit.to_digit(10));
    let doubled = digits.zip([1, 2].iter().cycle()).map(|(digit, by)| digit * by);
    known && doubled.map(|n| n / 10 + n % 10).sum::<u32>() % 10 == 0
}
