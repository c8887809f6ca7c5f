//! Go's strings, which are bytes. Where they are read as characters, each byte that is not part
//! of valid UTF-8 counts as one U+FFFD.

use std::borrow::Cow;

/// The first character and its length in bytes.
pub fn first_char(text: &[u8]) -> Option<(char, usize)> {
    let chunk = text[..text.len().min(4)].utf8_chunks().next()?;
    let valid = chunk.valid().chars().next();
    Some(valid.map_or((char::REPLACEMENT_CHARACTER, 1), |c| (c, c.len_utf8())))
}

/// The characters, as `range` gives them.
pub fn chars(text: &[u8]) -> impl Iterator<Item = char> {
    text.utf8_chunks().flat_map(|chunk| {
        chunk.valid().chars().chain(chunk.invalid().iter().map(|_| char::REPLACEMENT_CHARACTER))
    })
}

/// The bytes of each character.
pub fn pieces(mut text: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || text.split_off(..first_char(text)?.1))
}

/// Appends a character as UTF-8.
pub fn push_char(out: &mut Vec<u8>, c: char) {
    out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes());
}

/// The text as it reads once Go has written it as JSON.
pub fn lossy(text: &[u8]) -> Cow<'_, str> {
    str::from_utf8(text).map_or_else(|_| chars(text).collect(), Cow::Borrowed)
}

/// Go's `ToUpper`, which maps one character to one: `ß` stays.
pub fn to_upper(text: &[u8]) -> Vec<u8> {
    chars(text).map(upper).collect::<String>().into_bytes()
}

/// Go's `ToLower`.
pub fn to_lower(text: &[u8]) -> Vec<u8> {
    chars(text).map(lower).collect::<String>().into_bytes()
}

/// Go's `unicode.ToUpper`.
pub fn upper(c: char) -> char {
    // Greek letters with a iota below have both a one-character and a longer upper case.
    let step = match c {
        'ᾀ'..='ᾇ' | 'ᾐ'..='ᾗ' | 'ᾠ'..='ᾧ' => 8,
        'ᾳ' | 'ῃ' | 'ῳ' => 9,
        _ if c.to_uppercase().len() == 1 => return c.to_uppercase().next().unwrap_or(c),
        _ => 0,
    };
    char::from_u32(c as u32 + step).unwrap_or(c)
}

/// Go's `unicode.ToLower`.
pub fn lower(c: char) -> char {
    c.to_lowercase().next().unwrap_or(c)
}

/// The Adler-32 checksum.
pub fn adler32(bytes: &[u8]) -> u32 {
    const MODULUS: u32 = 65521;
    let (low, high) = bytes.iter().fold((1, 0), |(low, high), &byte| {
        let low = (low + u32::from(byte)) % MODULUS;
        (low, (high + low) % MODULUS)
    });
    high << 16 | low
}

/// Base64 that Go refuses.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("illegal base64 data at input byte {offset}")]
pub struct CorruptBase64 {
    /// Where Go says that the fault is.
    pub offset: usize,
    /// The bytes of the complete groups before the fault.
    pub decoded: Vec<u8>,
}

/// Go's `base64.StdEncoding`: padding is required, line breaks are skipped, and spare bits may be
/// set. Templates can see the offset of a fault and the bytes before it, which no crate gives.
pub fn from_base64(text: &[u8]) -> Result<Vec<u8>, CorruptBase64> {
    let mut decoded = Vec::with_capacity(text.len() / 4 * 3);
    let mut symbols =
        text.iter().copied().enumerate().filter(|(_, byte)| !matches!(byte, b'\r' | b'\n'));
    let (mut group, mut count) = (0_u32, 0);
    let fault = loop {
        let Some((offset, byte)) = symbols.next() else {
            break (count > 0).then(|| text.len() - count);
        };
        let sextet = match byte {
            b'A'..=b'Z' => byte - b'A',
            b'a'..=b'z' => byte - b'a' + 26,
            b'0'..=b'9' => byte - b'0' + 52,
            b'+' => 62,
            b'/' => 63,
            b'=' if count >= 2 => {
                match (count == 2).then(|| symbols.next()) {
                    Some(None) => break Some(text.len()),
                    Some(Some((offset, byte))) if byte != b'=' => break Some(offset - 1),
                    _ => {}
                }
                decoded.extend_from_slice(&(group << (6 * (4 - count))).to_be_bytes()[1..count]);
                break symbols.next().map(|(offset, _)| offset);
            }
            _ => break Some(offset),
        };
        (group, count) = (group << 6 | u32::from(sextet), count + 1);
        if count == 4 {
            decoded.extend_from_slice(&group.to_be_bytes()[1..]);
            (group, count) = (0, 0);
        }
    };
    match fault {
        Some(offset) => Err(CorruptBase64 { offset, decoded }),
        None => Ok(decoded),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_bad_byte_is_one_character() {
        assert_eq!(lossy(b"a\xe2\x82b"), "a\u{fffd}\u{fffd}b");
        assert_eq!(pieces(b"\xc3\xa9\xe2\x82").count(), 3);
    }

    #[test]
    fn case_maps_one_character_to_one() {
        assert_eq!(to_upper("straße ᾳ".as_bytes()), "STRAßE ᾼ".as_bytes());
        assert_eq!(to_lower("İΣ".as_bytes()), "iσ".as_bytes());
    }

    #[test]
    fn bad_base64_keeps_the_groups_before_the_fault() {
        assert_eq!(from_base64(b"aGk\r\n=\n").unwrap(), b"hi");
        assert_eq!(
            from_base64(b"YWJjZA"),
            Err(CorruptBase64 { offset: 4, decoded: b"abc".into() })
        );
        assert_eq!(
            from_base64(b"eA==eA=="),
            Err(CorruptBase64 { offset: 4, decoded: b"x".into() })
        );
    }
}
