//! Bytes to text, for the encodings that editors and shells save in.

use std::borrow::Cow;

use crate::Diagnostic;

/// The text of a file, without its byte order mark and with no line that ends in a lone CR.
pub(super) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, Diagnostic> {
    let text = match bytes {
        [0xff, 0xfe, 0, 0, ..] | [0, 0, 0xfe, 0xff, ..] => {
            return Err(not_text("the file is UTF-32", &[]));
        }
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes)?,
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes)?,
        [1..=0x7f, 0, _, 0, ..] => utf16(bytes, u16::from_le_bytes)?,
        [0, 1..=0x7f, 0, _, ..] => utf16(bytes, u16::from_be_bytes)?,
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => utf8(rest)?,
    };
    if let Some(at) = text.find('\0') {
        return Err(not_text("the file holds a NUL byte", &text.as_bytes()[..at]));
    }
    if text.contains('\r') {
        return Ok(text.replace("\r\n", "\n").replace('\r', "\n").into());
    }
    Ok(text)
}

fn utf8(bytes: &[u8]) -> Result<Cow<'_, str>, Diagnostic> {
    str::from_utf8(bytes)
        .map(Cow::Borrowed)
        .map_err(|error| not_text("the text is not valid UTF-8", &bytes[..error.valid_up_to()]))
}

fn utf16(bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<Cow<'static, str>, Diagnostic> {
    let invalid = |text: &str| not_text("the text is not valid UTF-16", text.as_bytes());
    let (pairs, odd) = bytes.as_chunks();
    let mut text = String::with_capacity(pairs.len());
    for character in char::decode_utf16(pairs.iter().copied().map(unit)) {
        text.push(character.map_err(|_| invalid(&text))?);
    }
    if odd.is_empty() { Ok(text.into()) } else { Err(invalid(&text)) }
}

fn not_text(message: &str, before: &[u8]) -> Diagnostic {
    Diagnostic::new(message)
        .at_line(before.iter().filter(|&&byte| byte == b'\n').count() + 1)
        .with_hint("check that this is a YAML or JSON file, and save it as UTF-8")
}
