//! The values of number, character and string constants, which are written as in Go.

use crossfn_kube::go::strconv::{parse_float, parse_int, parse_uint};
use crossfn_kube::go::strings::push_char;

use super::ast::Literal;
use super::value::Text;

pub fn number(text: &str) -> Option<Literal> {
    if let Some(parts) = text.strip_suffix('i') {
        return complex(parts);
    }
    // Go goes by the spelling, and misses that a hexadecimal number with a sign is one.
    let is_hex_integer =
        (text.starts_with("0x") || text.starts_with("0X")) && !text.contains(['p', 'P']);
    let looks_like_float = !is_hex_integer && text.contains(['.', 'e', 'E', 'p', 'P']);
    match parse_int(text) {
        Some(integer) if looks_like_float => Some(Literal::Float(integer as f64)),
        Some(integer) => Some(Literal::Int(integer)),
        None if looks_like_float => finite(text).map(Literal::Float),
        None => parse_uint(text).map(|_| Literal::Overflow),
    }
}

fn complex(text: &str) -> Option<Literal> {
    if let Some(imaginary) = finite(text) {
        return Some(Literal::Complex(0.0, imaginary));
    }
    // The sign between the parts is the first, second or third in the text.
    text.match_indices(['+', '-']).take(3).find_map(|(sign, _)| {
        Some(Literal::Complex(finite(&text[..sign])?, finite(&text[sign..])?))
    })
}

fn finite(text: &str) -> Option<f64> {
    parse_float(text).filter(|number| number.is_finite())
}

/// The code of a constant such as `'a'`, given with its quotes.
pub fn character(quoted: &str) -> Option<i64> {
    let mut rest = &quoted[1..quoted.len() - 1];
    let code = match unit(&mut rest, '\'')? {
        Unit::Byte(byte) => byte.into(),
        Unit::Char(c) => u32::from(c).into(),
    };
    rest.is_empty().then_some(code)
}

/// The text of a string constant, given with its quotes.
pub fn string(quoted: &str) -> Option<Text> {
    let mut rest = &quoted[1..quoted.len() - 1];
    if quoted.starts_with('`') {
        return Some(rest.replace('\r', "").into());
    }
    let mut text = Vec::with_capacity(rest.len());
    while !rest.is_empty() {
        match unit(&mut rest, '"')? {
            Unit::Byte(byte) => text.push(byte),
            Unit::Char(c) => push_char(&mut text, c),
        }
    }
    Some(text.into())
}

enum Unit {
    Byte(u8),
    Char(char),
}

/// Takes one character or escape sequence off the front of `text`.
fn unit(text: &mut &str, quote: char) -> Option<Unit> {
    let mut chars = text.chars();
    let (first, escape) = (chars.next()?, chars.next());
    let digits = |from: usize, to: usize, radix| {
        let digits = text.get(from..to).filter(|digits| !digits.starts_with('+'))?;
        u32::from_str_radix(digits, radix).ok()
    };
    let (unit, length) = match escape {
        _ if first != '\\' => (Unit::Char(first), first.len_utf8()),
        Some('x') => (Unit::Byte(digits(2, 4, 16)?.try_into().ok()?), 4),
        Some('0'..='7') => (Unit::Byte(digits(1, 4, 8)?.try_into().ok()?), 4),
        Some('u') => (Unit::Char(char::from_u32(digits(2, 6, 16)?)?), 6),
        Some('U') => (Unit::Char(char::from_u32(digits(2, 10, 16)?)?), 10),
        Some(c) if c == quote || c == '\\' => (Unit::Char(c), 2),
        // These stand for the control characters from 7 on.
        _ => (Unit::Byte(7 + "abtnvfr".find(escape?)? as u8), 2),
    };
    *text = &text[length..];
    Some(unit)
}
