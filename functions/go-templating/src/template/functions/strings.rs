//! Sprig's string functions. Lengths and positions count bytes.

use crossfn_kube::go::{strconv, strings};
use memchr::memmem;

use crate::template::error::{Result, bail};
use crate::template::value::{List, ListType, Map, MapType, Text, Value, Walk};
use crate::template::{Library, Rest, Run};

pub fn add(library: &mut Library) {
    library.add("hello", || "Hello!");
    library.add("contains", |part: Text, text: Text| memmem::find(&text, &part).is_some());
    library.add("hasPrefix", |prefix: Text, text: Text| text.starts_with(&prefix));
    library.add("hasSuffix", |suffix: Text, text: Text| text.ends_with(&suffix));
    library.add("plural", |one: Text, many: Text, count: i64| if count == 1 { one } else { many });

    library.add("trim", |text: Text| trim(&text, char::is_whitespace));
    library.add("trimAll trimall", |set: Text, text: Text| {
        let set: std::collections::HashSet<_> = strings::chars(&set).collect();
        trim(&text, |c| set.contains(&c))
    });
    library.add("trimPrefix", |prefix: Text, text: Text| {
        Text::from(text.strip_prefix(&*prefix).unwrap_or(&text))
    });
    library.add("trimSuffix", |suffix: Text, text: Text| {
        Text::from(text.strip_suffix(&*suffix).unwrap_or(&text))
    });
    library.add("trunc", trunc);
    library.add("substr", substr);

    library.add("repeat", |run: Run, count: i64, text: Text| repeat(&run, &text, count));
    library.add("replace", |run: Run, old: Text, new: Text, text: Text| {
        replace(&run, &text, &old, &new)
    });
    library.add("indent", |run: Run, width: i64, text: Text| {
        Ok(nindent(run, width, text)?.split_off(1))
    });
    library.add("nindent", nindent);

    library.add("toString", |run: Run, value: Value| to_string(&mut Walk::new(&run), &value));
    library.add("toStrings", |run: Run, list: Value| to_strings(&run, &list).map(List::of_strings));
    library.add("sortAlpha", sort_alpha);
    library.add("cat", |run: Run, Rest(values)| spaced(&run, &values, Walk::text, <[u8]>::to_vec));
    library.add("squote", |run: Run, Rest(values)| {
        spaced(&run, &values, Walk::text, |text| [b"'", text, b"'"].concat())
    });
    library.add("quote", |run: Run, Rest(values)| {
        spaced(&run, &values, to_string, |text| strconv::quote(text).into_bytes())
    });

    library.add("join", |run: Run, separator: Text, list: Value| {
        join(&run, &to_strings(&run, &list)?, &separator)
    });
    library.add("splitList", |run: Run, separator: Text, text: Text| {
        split(&run, &text, &separator, -1).map(List::of_strings)
    });
    library.add("split", |run: Run, separator: Text, text: Text| splitn(run, separator, -1, text));
    library.add("splitn", splitn);
}

/// A value as `%v` prints it, but that bytes are read as text.
pub fn to_string(walk: &mut Walk, value: &Value) -> Result<Text> {
    match value {
        Value::Bytes(bytes) => walk.text(&Value::String(bytes.clone())),
        _ => walk.text(value),
    }
}

/// The text of each item that is not null. What is not a list counts as a list of one.
fn to_strings(run: &Run, list: &Value) -> Result<Vec<Text>> {
    let (items, mut walk) = (list.items().unwrap_or_else(|| vec![list.clone()]), Walk::new(run));
    items.iter().filter(|item| !item.is_nil()).map(|item| to_string(&mut walk, item)).collect()
}

fn sort_alpha(run: Run, value: Value) -> Result<List> {
    let mut texts = match value.kind() {
        "slice" => to_strings(&run, &value)?,
        _ => vec![to_string(&mut Walk::new(&run), &value)?],
    };
    texts.sort();
    let sorted = List::of_strings(texts);
    match value {
        // Sprig sorts a `[]string`, such as `keys` gives, where it is.
        Value::List(list) if list.item_type() == ListType::String => {
            list.overwrite(&sorted);
            Ok(list)
        }
        _ => Ok(sorted),
    }
}

/// Each value that is not null, printed and dressed, with spaces between.
fn spaced<'r>(
    run: &'r Run,
    values: &[Value],
    print: fn(&mut Walk<'r>, &Value) -> Result<Text>,
    dress: fn(&[u8]) -> Vec<u8>,
) -> Result<Vec<u8>> {
    let mut walk = Walk::new(run);
    let present = values.iter().filter(|value| !value.is_nil());
    let texts = present.map(|value| Ok(dress(&print(&mut walk, value)?)));
    Ok(texts.collect::<Result<Vec<_>>>()?.join(&b' '))
}

fn trim(text: &[u8], is_trimmed: impl Fn(char) -> bool) -> Text {
    let (mut kept, mut offset) = (None, 0);
    for (piece, c) in strings::pieces(text).zip(strings::chars(text)) {
        if !is_trimmed(c) {
            kept.get_or_insert(offset..offset).end = offset + piece.len();
        }
        offset += piece.len();
    }
    text[kept.unwrap_or(0..0)].into()
}

fn trunc(length: i64, text: Text) -> Text {
    let kept = text.len().min(length.unsigned_abs() as usize);
    if length < 0 { text[text.len() - kept..].into() } else { text[..kept].into() }
}

fn substr(start: i64, end: i64, text: Text) -> Result<Text> {
    let part = match (usize::try_from(start), usize::try_from(end)) {
        (Err(_), end) => end.ok().and_then(|end| text.get(..end)),
        (Ok(start), end) => text.get(start..end.map_or(text.len(), |end| end.min(text.len()))),
    };
    let Some(part) = part else { bail!("slice bounds out of range") };
    Ok(part.into())
}

fn repeat(run: &Run, text: &[u8], count: i64) -> Result<Vec<u8>> {
    let Ok(count) = usize::try_from(count) else { bail!("the count is negative") };
    run.allow(text.len().saturating_mul(count))?;
    Ok(text.repeat(count))
}

fn nindent(run: Run, width: i64, text: Text) -> Result<Vec<u8>> {
    let line_start = [b"\n", &*repeat(&run, b" ", width)?].concat();
    replace(&run, &[b"\n", &*text].concat(), b"\n", &line_start)
}

fn replace(run: &Run, text: &[u8], old: &[u8], new: &[u8]) -> Result<Vec<u8>> {
    let mut parts = split(run, text, old, -1)?;
    if old.is_empty() {
        parts.insert(0, b"");
        parts.push(b"");
    }
    join(run, &parts, new)
}

pub fn join(run: &Run, parts: &[impl AsRef<[u8]>], separator: &[u8]) -> Result<Vec<u8>> {
    run.allow(separator.len().saturating_mul(parts.len().saturating_sub(1)))?;
    Ok(parts.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(separator))
}

/// Go's `SplitN`: at most `count` parts unless it is negative. An empty separator parts characters.
fn split<'t>(run: &Run, mut text: &'t [u8], separator: &[u8], count: i64) -> Result<Vec<&'t [u8]>> {
    let (count, finder) =
        (usize::try_from(count).unwrap_or(usize::MAX), memmem::Finder::new(separator));
    let mut parts = Vec::new();
    while parts.len() + 1 < count {
        let end = match separator {
            [] => strings::first_char(text).map(|(_, length)| length),
            _ => finder.find(text),
        };
        let Some(end) = end else { break };
        run.allow_items(parts.len())?;
        parts.push(&text[..end]);
        text = &text[end + separator.len()..];
    }
    if count > 0 && !(separator.is_empty() && text.is_empty()) {
        parts.push(text);
    }
    Ok(parts)
}

fn splitn(run: Run, separator: Text, count: i64, text: Text) -> Result<Map> {
    let parts = split(&run, &text, &separator, count)?.into_iter().enumerate();
    Ok(Map::new(
        MapType::String,
        parts.map(|(index, part)| (format!("_{index}").into(), part.into())),
    ))
}
