//! Forms that Go's libraries accept and YAML 1.2 does not. Where the parser stops at one, the
//! text is rewritten to mean the same, on the same line.

use super::parse::Position;

/// The text with the form at `position` rewritten, if it is one of them.
pub(super) fn repair(text: &str, position: Position) -> Option<String> {
    let start: usize = text.split_inclusive('\n').take(position.line - 1).map(str::len).sum();
    let at = start + text[start..].char_indices().nth(position.column)?.0;
    let (before, rest) = text.split_at(at);
    let (offset, removed, inserted) = match rest.as_bytes() {
        // A comment that touches the token before it.
        [b'#', ..] if !before.ends_with(char::is_whitespace) => (0, 0, " "),
        // A lone dash in a flow collection.
        [b'-', b',' | b']' | b'}', ..] => (0, 1, "'-'"),
        // An alias as a key, whose colon would be part of its name.
        [b'*', ..] => (rest.split([' ', '\n']).next()?.strip_suffix(':')?.len(), 0, " "),
        [b'"', ..] => (find_escape(rest, b'\'')?, 1, ""),
        [b'\\', b'\'', ..] => (0, 1, ""),
        _ => return None,
    };
    Some([before, &rest[..offset], inserted, &rest[offset + removed..]].concat())
}

/// The offset of a backslash before `escaped` in the double-quoted scalar that `text` starts with.
pub(super) fn find_escape(text: &str, escaped: u8) -> Option<usize> {
    let mut bytes = text.bytes().enumerate().skip(1);
    loop {
        match bytes.next()? {
            (_, b'"') => return None,
            (at, b'\\') if bytes.next()?.1 == escaped => return Some(at),
            _ => {}
        }
    }
}
