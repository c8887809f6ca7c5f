//! Random text and numbers.

use base64::prelude::{BASE64_STANDARD, Engine};
use crossfn_kube::go::strings;

use super::encodings::hex;
use crate::template::error::{Result, bail};
use crate::template::value::Text;
use crate::template::{Library, Run};

pub fn add(library: &mut Library) {
    library.add("randAlpha", |run: Run, length: i64| text(&run, length, u8::is_ascii_alphabetic));
    library
        .add("randAlphaNum", |run: Run, length: i64| text(&run, length, u8::is_ascii_alphanumeric));
    library.add("randNumeric", |run: Run, length: i64| text(&run, length, u8::is_ascii_digit));
    library.add("randAscii", |run: Run, length: i64| {
        text(&run, length, |byte| (b' '..=b'~').contains(byte))
    });
    library.add("randBytes", |run: Run, length: i64| {
        let Ok(length) = usize::try_from(length) else { bail!("the length is negative") };
        Ok(BASE64_STANDARD.encode(bytes(&run, length)?))
    });
    library.add("randInt", |run: Run, least: i64, end: i64| {
        let Some(span @ 1..) = end.checked_sub(least) else {
            bail!("the range is empty or too wide")
        };
        Ok(least + run.random_below(span as usize)? as i64)
    });
    library.add("shuffle", shuffle);
    library.add("uuidv4", uuid);
}

fn bytes(run: &Run, length: usize) -> Result<Vec<u8>> {
    run.allow(length)?;
    let mut bytes = vec![0; length];
    run.fill_random(&mut bytes).map(|()| bytes)
}

fn text(run: &Run, length: i64, is_wanted: fn(&u8) -> bool) -> Result<Vec<u8>> {
    let length = usize::try_from(length).unwrap_or(0);
    let mut text = Vec::new();
    while text.len() < length {
        text.extend(bytes(run, length.max(256))?.into_iter().filter(is_wanted));
    }
    text.truncate(length);
    Ok(text)
}

fn shuffle(run: Run, text: Text) -> Result<String> {
    run.allow_items(text.len())?;
    let mut chars: Vec<char> = strings::chars(&text).collect();
    for last in 1..chars.len() {
        chars.swap(last, run.random_below(last + 1)?);
    }
    Ok(chars.into_iter().collect())
}

fn uuid(run: Run) -> Result<String> {
    let mut id = bytes(&run, 16)?;
    id[6] = id[6] & 0x0f | 0x40;
    id[8] = id[8] & 0x3f | 0x80;
    Ok([&id[..4], &id[4..6], &id[6..8], &id[8..10], &id[10..]].map(hex).join("-"))
}
