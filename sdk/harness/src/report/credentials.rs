//! Finds the credentials that someone wrote outside a Secret, by their place or by their form.

mod text;

use std::collections::BTreeSet;

use serde_json::Value;

use self::text::Syntax;
use super::secrets::replace_parts;
use crate::object::is_secret;

/// It is valid as a name, as a label and as base64, so that what held the real value stays valid.
pub(crate) const REPLACEMENT: &str = "redacted";
/// The same for a number.
pub(crate) const NUMBER: u32 = 1234;

/// The inputs in which a value needs no quotes. In any other, a bare word may be a variable.
const YAML_INPUTS: [&str; 2] = ["GoTemplate", "Resources"];

/// Replaces each credential in `value`, and returns those whose copies are worth looking for.
pub fn take(value: &mut Value) -> BTreeSet<String> {
    let mut taken = BTreeSet::new();
    take_into(&mut taken, value, false, Syntax::Data);
    // `password: password` must not hide every key of that name.
    taken.retain(|each| !names_credential(each));
    taken
}

fn take_into(taken: &mut BTreeSet<String>, value: &mut Value, is_named: bool, syntax: Syntax) {
    let holds_secrets = is_secret(value);
    match value {
        Value::String(string) => {
            let parts = match is_named && text::is_literal(string) {
                true => Vec::from_iter(Some(0..string.len())),
                false => text::credentials(string, syntax),
            };
            taken.extend(parts.iter().map(|part| string[part.clone()].to_owned()));
            *string = replace_parts(string, parts, REPLACEMENT);
        }
        Value::Number(number) if is_named => {
            taken.insert(number.to_string());
            *value = NUMBER.into();
        }
        Value::Array(items) => {
            items.iter_mut().for_each(|item| take_into(taken, item, is_named, syntax));
        }
        Value::Object(fields) => {
            let label = ["name", "key"].iter().find_map(|field| fields.get(*field)?.as_str());
            let is_labelled = is_named || label.is_some_and(names_credential);
            let is_step = fields.contains_key("functionRef");
            for (name, field) in fields {
                let (is_named, syntax) = match name.as_str() {
                    "data" | "stringData" if holds_secrets => continue,
                    "managedFields" | "pattern" => continue,
                    "value" | "default" => (is_labelled, syntax),
                    "input" if is_step && !YAML_INPUTS.iter().any(|it| field["kind"] == *it) => {
                        (false, Syntax::Program)
                    }
                    _ => (names_credential(name), syntax),
                };
                take_into(taken, field, is_named, syntax);
            }
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => {}
    }
}

/// Outside a Secret, a name such as `secretKey` or `credentials` mostly refers to one.
fn names_credential(name: &str) -> bool {
    const ENDINGS: [&str; 12] = [
        "apikey",
        "clientsecret",
        "encryptionkey",
        "licensekey",
        "passphrase",
        "passwd",
        "password",
        "privatekey",
        "pwd",
        "secretaccesskey",
        "signingkey",
        "token",
    ];
    let letters = name.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    let is_variable = ["_SECRET", "_SECRET_KEY", "_PASS"].iter().any(|end| name.ends_with(end));
    is_variable || ENDINGS.iter().any(|ending| letters.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_value_is_taken_for_its_field_or_its_label() {
        let mut object = json!({
            "masterPassword": "abc",
            "pinToken": 9173,
            "env": [{"name": "APP_SECRET", "value": "tulips"}, {"name": "MODE", "value": "fast"}],
            "apiKey": {"type": "string", "default": "roses"},
            "passwordSecretRef": {"name": "db", "key": "password"},
            "fromConnectionSecretKey": "password",
            "automountServiceAccountToken": false,
            "token": "{{ .token }}",
        });
        let mut expected = object.clone();
        for pointer in ["/masterPassword", "/env/0/value", "/apiKey/default"] {
            *expected.pointer_mut(pointer).unwrap() = REPLACEMENT.into();
        }
        expected["pinToken"] = 1234.into();
        assert_eq!(Vec::from_iter(take(&mut object)), ["9173", "abc", "roses", "tulips"]);
        assert_eq!(object, expected);
    }

    #[test]
    fn a_program_keeps_its_variables() {
        let step = |source: &str| json!({"functionRef": {}, "input": {"kind": "KCLInput", "spec": {"source": source}}});
        let mut written = step("a = {password: chosen, token = \"tulips\"}");
        take(&mut written);
        assert_eq!(written, step("a = {password: chosen, token = \"redacted\"}"));
    }
}
