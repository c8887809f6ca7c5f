//! Shortening and wrapping text. Sprig works on bytes here, and where it copies them one by one
//! it reads them as Latin-1.

use super::strings::join;
use crate::template::error::Result;
use crate::template::value::Text;
use crate::template::{Library, Run};

const ELLIPSIS: &[u8] = b"...";

pub fn add(library: &mut Library) {
    library.add("abbrev", |width: i64, text: Text| abbreviate(0, width, text));
    library.add("abbrevboth", abbreviate);
    library.add("nospace", |text: Text| {
        let kept: String = latin1(&text).filter(|c| !c.is_whitespace()).collect();
        if latin1(&text).any(char::is_whitespace) { kept.into() } else { text }
    });
    library.add("initials", |text: Text| {
        let text: String = latin1(&text).collect();
        text.split_whitespace().filter_map(|word| word.chars().next()).collect::<String>()
    });
    library.add("wrap", |run: Run, width: i64, text: Text| wrap(&run, &text, width, b"\n", false));
    library.add("wrapWith", |run: Run, width: i64, line_end: Text, text: Text| {
        wrap(&run, &text, width, if line_end.is_empty() { b"\n" } else { &line_end }, true)
    });
}

fn latin1(text: &[u8]) -> impl Iterator<Item = char> {
    text.iter().copied().map(char::from)
}

/// At most `width` bytes that include the one at `offset`, with an ellipsis for what is cut off.
fn abbreviate(offset: i64, width: i64, text: Text) -> Text {
    let least = if offset > 0 { 7 } else { 4 };
    if width < least || text.len() <= width as usize {
        return text;
    }
    let room = width as usize - ELLIPSIS.len();
    let offset = (offset.max(0) as usize).min(text.len() - room);
    if offset <= 4 {
        [&text[..room], ELLIPSIS].concat().into()
    } else if offset + room < text.len() {
        [ELLIPSIS, &text[offset..][..room - ELLIPSIS.len()], ELLIPSIS].concat().into()
    } else {
        [ELLIPSIS, &text[offset..]].concat().into()
    }
}

fn wrap(
    run: &Run,
    mut text: &[u8],
    width: i64,
    line_end: &[u8],
    breaks_words: bool,
) -> Result<Vec<u8>> {
    let width = width.max(1) as usize;
    let is_space = |byte: &u8| *byte == b' ';
    let mut lines = Vec::new();
    while text.len() > width {
        let (end, next) = match text[..=width].iter().rposition(is_space) {
            _ if text[0] == b' ' => {
                text = &text[1..];
                continue;
            }
            Some(space) => (space, space + 1),
            None if breaks_words => (width, width),
            None => match text.iter().position(is_space) {
                Some(space) => (space, space + 1),
                None => break,
            },
        };
        run.allow_items(lines.len())?;
        lines.push(&text[..end]);
        text = &text[next..];
    }
    lines.push(text);
    join(run, &lines, line_end)
}
