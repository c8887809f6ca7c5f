//! Named formats, as in `format.dns1123Label().validate(name)`.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::url::Url;
use super::{Call, Extension, Library, time};
use crate::cel::Type::String as Text;
use crate::cel::{Result, Type, Value};

pub(super) const NAME: &str = "kubernetes.NamedFormat";
const FORMAT: Type = Type::Named(NAME);

/// A place in [`FORMATS`].
#[derive(PartialEq)]
pub struct Format(usize);

const LABEL: &str = "must be at most 63 lower-case letters, digits and inner dashes";
const LETTER_LABEL: &str =
    "must be a lower-case letter and then at most 62 of them, digits and inner dashes";
const SUBDOMAIN: &str = "must be at most 253 lower-case letters, digits, inner dashes and dots";
const VALUE: &str = "must be at most 63 letters, digits and inner dashes, underscores and dots";

type Check = fn(&str) -> bool;

/// The function that gives each format, its test, and what is said of a string that fails it.
const FORMATS: [(&str, Check, &str); 13] = [
    ("format.dns1123Label", is_label, LABEL),
    ("format.dns1123LabelPrefix", |text| is_label(&completed(text)), LABEL),
    ("format.dns1035Label", is_letter_label, LETTER_LABEL),
    ("format.dns1035LabelPrefix", |text| is_letter_label(&completed(text)), LETTER_LABEL),
    ("format.dns1123Subdomain", is_subdomain, SUBDOMAIN),
    ("format.dns1123SubdomainPrefix", |text| is_subdomain(&completed(text)), SUBDOMAIN),
    ("format.labelValue", |text| text.is_empty() || is_name(text), VALUE),
    ("format.qualifiedName", is_qualified_name, "must be a name such as app or example.org/app"),
    ("format.uri", |text| Url::parse(text).is_some(), "must be an absolute URL or path"),
    ("format.uuid", is_uuid, "must be a UUID"),
    ("format.byte", |text| !text.is_empty() && STANDARD.decode(text).is_ok(), "must be base64"),
    ("format.date", |text| time::parse_date(text).is_some(), "must be a date such as 2025-03-01"),
    ("format.datetime", is_date_time, "must be a time such as 2025-03-01T10:00:00Z"),
];

pub(super) fn add_to(library: &mut Library) {
    for (name, ..) in FORMATS {
        library
            .function(name, &[], FORMAT, |call| named(call.name).ok_or_else(|| call.no_overload()));
    }
    library.function("format.named", &[Text], Type::optional(FORMAT), |call| {
        Ok(Value::optional(named(&format!("format.{}", call.text(0)?))))
    });
    library.method("validate", &[FORMAT, Text], Type::optional(Type::list(Text)), validate);
}

fn named(function: &str) -> Option<Value> {
    let place = FORMATS.iter().position(|(name, ..)| *name == function)?;
    Some(Extension::Format(Format(place)).into())
}

fn validate(call: &mut Call<'_>) -> Result<Value> {
    let Extension::Format(format) = call.extension(0)? else { return Err(call.no_overload()) };
    let (_, is_valid, problem) = FORMATS[format.0];
    Ok(Value::optional((!is_valid(call.text(1)?)).then(|| Value::list([problem.into()]))))
}

/// A prefix may end in a dash, as more will follow it.
fn completed(prefix: &str) -> String {
    match prefix.strip_suffix('-') {
        Some(start) if !start.is_empty() => format!("{start}a"),
        _ => prefix.to_owned(),
    }
}

/// Letters and digits, with any of `inner` between them.
fn is_word(text: &str, inner: &[char]) -> bool {
    !text.is_empty()
        && text.trim_matches(inner) == text
        && text.chars().all(|c| c.is_ascii_alphanumeric() || inner.contains(&c))
}

fn is_subdomain(text: &str) -> bool {
    text.len() <= 253
        && !text.contains(|c: char| c.is_ascii_uppercase())
        && text.split('.').all(|label| is_word(label, &['-']))
}

fn is_label(text: &str) -> bool {
    text.len() <= 63 && !text.contains('.') && is_subdomain(text)
}

fn is_letter_label(text: &str) -> bool {
    is_label(text) && text.starts_with(|c: char| c.is_ascii_lowercase())
}

fn is_name(text: &str) -> bool {
    text.len() <= 63 && is_word(text, &['-', '_', '.'])
}

fn is_qualified_name(text: &str) -> bool {
    text.split_once('/')
        .map_or(is_name(text), |(prefix, name)| is_subdomain(prefix) && is_name(name))
}

/// The dashes may be left out.
fn is_uuid(text: &str) -> bool {
    let rest = [8, 4, 4, 4, 12].into_iter().try_fold(text, |rest, length| {
        let rest = if length == 8 { rest } else { rest.strip_prefix('-').unwrap_or(rest) };
        let (group, rest) = rest.split_at_checked(length)?;
        group.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(rest)
    });
    rest == Some("")
}

fn is_date_time(text: &str) -> bool {
    time::parse_timestamp(&text.to_ascii_uppercase()).is_some()
}
