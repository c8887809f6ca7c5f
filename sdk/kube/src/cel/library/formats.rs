//! Named formats, as in `format.dns1123Label().validate(name)`.

use super::{Call, Extension, Library};
use crate::cel::Type::String as Text;
use crate::cel::{Result, Type, Value};
use crate::schema::formats::accepts;
use crate::schema::names::{is_dns_label, is_dns_subdomain, is_label_value, is_qualified_name};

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
    ("format.dns1123Label", is_dns_label, LABEL),
    ("format.dns1123LabelPrefix", |text| is_dns_label(&completed(text)), LABEL),
    ("format.dns1035Label", is_letter_label, LETTER_LABEL),
    ("format.dns1035LabelPrefix", |text| is_letter_label(&completed(text)), LETTER_LABEL),
    ("format.dns1123Subdomain", is_dns_subdomain, SUBDOMAIN),
    ("format.dns1123SubdomainPrefix", |text| is_dns_subdomain(&completed(text)), SUBDOMAIN),
    ("format.labelValue", is_label_value, VALUE),
    ("format.qualifiedName", is_qualified_name, "must be a name such as app or example.org/app"),
    ("format.uri", |text| accepts("uri", text), "must be an absolute URL or path"),
    ("format.uuid", |text| accepts("uuid", text), "must be a UUID"),
    ("format.byte", |text| accepts("byte", text), "must be base64"),
    ("format.date", |text| accepts("date", text), "must be a date such as 2025-03-01"),
    (
        "format.datetime",
        |text| accepts("datetime", text),
        "must be a time such as 2025-03-01T10:00:00Z",
    ),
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

fn is_letter_label(text: &str) -> bool {
    is_dns_label(text) && text.starts_with(|c: char| c.is_ascii_lowercase())
}
