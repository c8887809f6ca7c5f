//! Choosing how to write a string so that it reads back as the same string.

use super::scalar;
use super::write::Dialect;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Quoting {
    Plain,
    Single,
    Double,
    Block,
}

pub(super) fn choose(text: &str, dialect: Dialect) -> Quoting {
    let multiline = text.contains('\n');
    let tabs_fit = multiline && dialect == Dialect::V3;
    if text.chars().any(|c| !(is_printable(c) || c == '\n' || (c == '\t' && tabs_fit))) {
        Quoting::Double
    } else if multiline {
        if text.ends_with(' ') || text.contains(" \n") { Quoting::Double } else { Quoting::Block }
    } else if reads_as_another_type(text) {
        Quoting::Double
    } else if looks_like_syntax(text) {
        Quoting::Single
    } else {
        Quoting::Plain
    }
}

fn reads_as_another_type(text: &str) -> bool {
    scalar::resolve(text).is_some()
        || scalar::is_sexagesimal(text)
        || scalar::timestamp(text).is_some()
}

fn looks_like_syntax(text: &str) -> bool {
    text.starts_with(|c| " #,[]{}&*!|>'\"%@`".contains(c))
        || ["---", "...", "- ", "? "].iter().any(|start| text.starts_with(start))
        || matches!(text, "-" | "?")
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
}

fn is_printable(c: char) -> bool {
    matches!(c, ' '..='~' | '\u{a0}'..='\u{fffd}')
        && !matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}')
}

/// How `c` is written between double quotes, if not as itself.
pub(super) fn escape(c: char) -> Option<String> {
    let letter = match c {
        '"' | '\\' => c,
        '\0' => '0',
        '\x07' => 'a',
        '\x08' => 'b',
        '\t' => 't',
        '\n' => 'n',
        '\x0b' => 'v',
        '\x0c' => 'f',
        '\r' => 'r',
        '\x1b' => 'e',
        '\u{85}' => 'N',
        '\u{2028}' => 'L',
        '\u{2029}' => 'P',
        _ if is_printable(c) => return None,
        ..='\u{ff}' => return Some(format!("\\x{:02X}", u32::from(c))),
        ..='\u{ffff}' => return Some(format!("\\u{:04X}", u32::from(c))),
        _ => return Some(format!("\\U{:08X}", u32::from(c))),
    };
    Some(format!("\\{letter}"))
}
