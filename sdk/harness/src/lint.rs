//! Signs in a composed resource that a template or a format went wrong.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use crate::object::{entries, field_path, for_each_string, is_secret};

/// A warning for each field of the resource with this key that holds one of Go's error markers.
pub fn resource(key: &str, object: &Value) -> Vec<String> {
    fields(&format!("resource {key:?}"), object)
}

/// The same for any object, which the warnings call `subject`. They never quote its values.
pub fn fields(subject: &str, object: &Value) -> Vec<String> {
    let mut warnings = Vec::new();
    let mut check = |path: &str, text: &str| {
        warnings.extend(fault(text).map(|fault| format!("{subject}: {path} {fault}")));
    };
    for_each_string(object, "", &mut check);
    if is_secret(object) {
        for (key, value) in entries(&object["data"]) {
            if let Some(bytes) = value.as_str().and_then(|text| BASE64_STANDARD.decode(text).ok()) {
                check(&field_path("data", key), &String::from_utf8_lossy(&bytes));
            }
        }
    }
    warnings
}

fn fault(text: &str) -> Option<String> {
    if text.contains("<no value>") {
        return Some("holds `<no value>`: a template read a field that does not exist".into());
    }
    text.match_indices("%!").find_map(|(at, _)| format_fault(&text[at + 2..]))
}

/// Explains what follows a `%!`, if it has the form of Go's `%!verb(type=value)`.
fn format_fault(marker: &str) -> Option<String> {
    let (verb, detail) = marker.split_once('(').filter(|(verb, _)| verb.chars().count() <= 1)?;
    let cause = &detail[..detail.find(['=', ')', ' '])?];
    Some(match (verb, cause) {
        (_, "MISSING") => format!("holds `%!{verb}(MISSING)`: a format has too few values"),
        ("", "EXTRA") => "holds `%!(EXTRA ...)`: a format has too many values".into(),
        (_, "NOVERB" | "BADWIDTH" | "BADPREC" | "BADINDEX") => {
            format!("holds `%!{verb}({cause})`: a format is malformed")
        }
        (_, "<nil>") => format!("holds `%!{verb}(<nil>)`: a format was given no value"),
        ("d", "float64") => {
            "holds `%!d(float64=...)`: the number is a float, so format it with %.0f".into()
        }
        (_, "float64" | "int" | "int64" | "string" | "bool" | "uint8") => {
            format!("holds `%!{verb}({cause}=...)`: %{verb} does not fit a value of that type")
        }
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn names_the_field_and_never_quotes_its_value() {
        let object = json!({"spec": {"names": ["db-%!s(int64=1234)"], "zone": "a-<no value>"}});
        let expected = [
            r#"resource "db": spec.names[0] holds `%!s(int64=...)`: %s does not fit a value of that type"#,
            r#"resource "db": spec.zone holds `<no value>`: a template read a field that does not exist"#,
        ];
        assert_eq!(resource("db", &object), expected);
    }

    #[test]
    fn knows_each_marker_and_nothing_else() {
        for text in ["%!d(float64=3)", "%!s(MISSING)", "%!(EXTRA string=a)", "%!s(<nil>)"] {
            assert!(fault(text).is_some(), "{text}");
        }
        for text in ["100%!", "%!PS-Adobe (3.0)", "pa%!s(word=1)", "no value"] {
            assert_eq!(fault(text), None, "{text}");
        }
    }

    #[test]
    fn looks_inside_a_secret() {
        let secret = json!({"kind": "Secret", "data": {"key": "PG5vIHZhbHVlPg=="}});
        assert!(resource("s", &secret)[0].contains("data.key holds `<no value>`"));
    }
}
