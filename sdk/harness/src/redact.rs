//! Keeps secrets out of everything but the rendered objects themselves.

use std::collections::BTreeSet;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use crate::object::{entries, is_secret};

/// What stands in for a secret.
pub const REDACTED: &str = "<redacted>";

/// Where a Secret keeps its values, as JSON pointers. kubectl copies them into the annotation.
const SECRET_PARTS: [&str; 3] = [
    "/data",
    "/stringData",
    "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration",
];

/// A copy of `value` without the values of any Secret in it, at whatever depth.
pub fn object(value: &Value) -> Value {
    let mut copy = value.clone();
    hide_secrets(&mut copy);
    copy
}

fn hide_secrets(value: &mut Value) {
    if is_secret(value) {
        for part in SECRET_PARTS {
            match value.pointer_mut(part) {
                Some(Value::Object(data)) => data.values_mut().for_each(|v| *v = REDACTED.into()),
                Some(Value::Null) | None => {}
                Some(other) => *other = REDACTED.into(),
            }
        }
    }
    match value {
        Value::Object(fields) => fields.values_mut().for_each(hide_secrets),
        Value::Array(items) => items.iter_mut().for_each(hide_secrets),
        _ => {}
    }
}

/// The values of known secrets, to recognise them where a function has copied them.
#[derive(Clone, Default)]
pub struct Secrets(BTreeSet<String>);

impl Secrets {
    /// A shorter secret, such as a port, turns up inside other text by chance.
    const SHORTEST_TO_SEARCH_FOR: usize = 6;

    /// Remembers one value, both plain and in base64.
    pub fn add(&mut self, value: &[u8]) {
        if !value.is_empty() {
            self.0.insert(String::from_utf8_lossy(value).trim().to_owned());
            self.0.insert(BASE64_STANDARD.encode(value));
        }
    }

    /// Remembers the values of `object`, if it is a Secret.
    pub fn add_object(&mut self, object: &Value) {
        if !is_secret(object) {
            return;
        }
        for text in entries(&object["data"]).filter_map(|(_, value)| value.as_str()) {
            self.add(&BASE64_STANDARD.decode(text).unwrap_or_else(|_| text.into()));
        }
        for text in entries(&object["stringData"]).filter_map(|(_, value)| value.as_str()) {
            self.add(text.as_bytes());
        }
    }

    /// Replaces each string in `value` that holds a known secret.
    pub fn hide(&self, value: &mut Value) {
        match value {
            Value::String(text) if self.is_in(text) => *text = REDACTED.into(),
            Value::Object(fields) => fields.values_mut().for_each(|value| self.hide(value)),
            Value::Array(items) => items.iter_mut().for_each(|value| self.hide(value)),
            _ => {}
        }
    }

    fn is_in(&self, text: &str) -> bool {
        let mut long = self.0.iter().filter(|secret| secret.len() >= Self::SHORTEST_TO_SEARCH_FOR);
        !text.is_empty() && (self.0.contains(text) || long.any(|secret| text.contains(secret)))
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_secret_is_redacted_wherever_it_is_embedded() {
        let secret = json!({
            "apiVersion": "v1", "kind": "Secret", "data": {"a": "eA=="}, "stringData": {"b": "y"},
            "metadata": {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": "y"}},
        });
        let shown = object(&json!({"kind": "Object", "spec": {"manifests": [secret]}}));
        let shown = &shown["spec"]["manifests"][0];
        for pointer in ["/data/a", "/stringData/b", SECRET_PARTS[2]] {
            assert_eq!(shown.pointer(pointer).unwrap(), REDACTED);
        }
    }

    #[test]
    fn copies_of_a_known_secret_are_hidden() {
        let mut secrets = Secrets::default();
        secrets.add_object(&json!({"kind": "Secret", "data": {"a": "aHVudGVyMg==", "b": "NDI="}}));
        let mut value = json!(["db://me:hunter2@host", "aHVudGVyMg==", "42", "1420"]);
        secrets.hide(&mut value);
        assert_eq!(value, json!([REDACTED, REDACTED, REDACTED, "1420"]));
    }
}
