//! Functions on text. Indexes count code points.

use super::{Call, Library, found_at};
use crate::cel::Type::{Bool, Int, String as Text};
use crate::cel::{Result, Type, Value};

pub(super) fn add_standard_to(library: &mut Library) {
    let two = [Text, Text];
    library.method("contains", &two, Bool, |c| Ok(c.text(0)?.contains(c.text(1)?).into()));
    library.method("startsWith", &two, Bool, |c| Ok(c.text(0)?.starts_with(c.text(1)?).into()));
    library.method("endsWith", &two, Bool, |c| Ok(c.text(0)?.ends_with(c.text(1)?).into()));
}

pub(super) fn add_to(library: &mut Library) {
    library.method("lowerAscii", &[Text], Text, |c| Ok(c.text(0)?.to_ascii_lowercase().into()));
    library.method("upperAscii", &[Text], Text, |c| Ok(c.text(0)?.to_ascii_uppercase().into()));
    library.method("trim", &[Text], Text, |call| Ok(call.text(0)?.trim().into()));
    library.method("charAt", &[Text, Int], Text, char_at);
    library.function("strings.quote", &[Text], Text, |call| Ok(quote(call.text(0)?).into()));

    // The last parameter of each of these may be left out.
    let functions: [(_, &[Type], _, super::Run); 6] = [
        ("indexOf", &[Text, Text, Int], Int, search),
        ("lastIndexOf", &[Text, Text, Int], Int, search),
        ("substring", &[Text, Int, Int], Text, substring),
        ("replace", &[Text, Text, Text, Int], Text, replace),
        ("split", &[Text, Text, Int], Type::list(Text), split),
        ("join", &[Type::list(Text), Text], Text, join),
    ];
    for (name, parameters, result, run) in functions {
        library.method(name, &parameters[..parameters.len() - 1], result.clone(), run);
        library.method(name, parameters, result, run);
    }
}

/// The byte offset of the index in an argument, which may be the end of the text.
fn offset(call: &Call<'_>, text: &str, argument: usize) -> Result<Option<usize>> {
    if argument >= call.args.len() {
        return Ok(None);
    }
    let index = call.int(argument)?;
    let mut offsets = text.char_indices().map(|(offset, _)| offset).chain([text.len()]);
    let offset = usize::try_from(index).ok().and_then(|index| offsets.nth(index));
    offset.map(Some).ok_or_else(|| call.error("index out of range"))
}

fn char_at(call: &mut Call<'_>) -> Result<Value> {
    let text = call.text(0)?;
    let start = offset(call, text, 1)?.unwrap_or(0);
    Ok(text[start..].chars().take(1).collect::<String>().into())
}

fn search(call: &mut Call<'_>) -> Result<Value> {
    let (text, wanted) = (call.text(0)?, call.text(1)?);
    let index = call.int_or(2, 0)?;
    if index > text.chars().count() as i64 {
        return Ok(Value::Int(if wanted.is_empty() { index } else { -1 }));
    }
    let from = offset(call, text, 2)?;
    let found = if call.name == "indexOf" {
        let start = from.unwrap_or(0);
        text[start..].find(wanted).map(|at| start + at)
    } else {
        text[..text.floor_char_boundary(from.unwrap_or(text.len()) + wanted.len())].rfind(wanted)
    };
    Ok(found_at(found.map(|at| text[..at].chars().count())))
}

fn substring(call: &mut Call<'_>) -> Result<Value> {
    let text = call.text(0)?;
    let range = offset(call, text, 1)?.unwrap_or(0)..offset(call, text, 2)?.unwrap_or(text.len());
    text.get(range).map(Value::from).ok_or_else(|| call.error("the start is after the end"))
}

/// A count in which a negative number, or none, stands for no limit.
pub(super) fn limit(call: &Call<'_>, argument: usize) -> Result<usize> {
    Ok(usize::try_from(call.int_or(argument, -1)?).unwrap_or(usize::MAX))
}

fn replace(call: &mut Call<'_>) -> Result<Value> {
    let (text, old, new, limit) = (call.text(0)?, call.text(1)?, call.text(2)?, limit(call, 3)?);
    call.meter.charge_text(text.matches(old).take(limit).count().saturating_mul(new.len()))?;
    Ok(text.replacen(old, new, limit).into())
}

fn split(call: &mut Call<'_>) -> Result<Value> {
    let (text, separator, limit) = (call.text(0)?, call.text(1)?, limit(call, 2)?);
    call.meter.charge(text.matches(separator).take(limit).count())?;
    if !separator.is_empty() {
        return Ok(Value::list(text.splitn(limit, separator).map(Value::from)));
    }
    let characters = text.char_indices().take(limit).enumerate();
    Ok(Value::list(characters.map(|(index, (start, character))| {
        let end = if index + 1 == limit { text.len() } else { start + character.len_utf8() };
        text[start..end].into()
    })))
}

fn join(call: &mut Call<'_>) -> Result<Value> {
    let separator = if call.args.len() == 2 { call.text(1)? } else { "" };
    let mut parts = Vec::new();
    for item in call.list(0)? {
        call.meter.charge_text(item.text_len() + separator.len())?;
        parts.push(item.as_str().ok_or_else(|| call.error(item.is_not("strings")))?);
    }
    Ok(parts.join(separator).into())
}

fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match "\x07\x08\x0c\n\r\t\x0b\\\"".find(character) {
            Some(index) => quoted.extend(['\\', char::from(b"abfnrtv\\\""[index])]),
            None => quoted.push(character),
        }
    }
    quoted + "\""
}
