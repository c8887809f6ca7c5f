//! Keeps secrets out of everything but the rendered objects themselves.

mod decode;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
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

/// Calls `visit` with each key and value of every Secret in `value`, at whatever depth.
pub(crate) fn for_each_value(value: &Value, visit: &mut impl FnMut(&str, &[u8])) {
    if is_secret(value) {
        let texts =
            |part| entries(&value[part]).filter_map(|(key, value)| Some((key, value.as_str()?)));
        for (key, text) in texts("data") {
            let decoded = BASE64_STANDARD.decode(text.replace(['\r', '\n'], ""));
            visit(key, &decoded.unwrap_or_else(|_| text.into()));
        }
        texts("stringData").for_each(|(key, text)| visit(key, text.as_bytes()));
    }
    match value {
        Value::Object(fields) => fields.values().for_each(|field| for_each_value(field, visit)),
        Value::Array(items) => items.iter().for_each(|item| for_each_value(item, visit)),
        _ => {}
    }
}

/// A shorter secret, such as a port, turns up inside other text by chance.
pub(crate) const SHORTEST_TO_SEARCH_FOR: usize = 6;

/// How many encodings are undone, one inside another.
const MOST_ENCODINGS: usize = 3;

/// The values of known secrets, to recognise them where a function has copied them: plain, with
/// JSON's or Go's escapes, percent-encoded or in base64.
#[derive(Clone, Default)]
pub struct Secrets {
    values: BTreeSet<Vec<u8>>,
    /// Finds all the long ones in one pass. It is `None` if they are too many for that.
    searcher: OnceLock<Option<AhoCorasick>>,
}

impl Secrets {
    /// Remembers one value.
    pub fn add(&mut self, value: &[u8]) {
        let trimmed = String::from_utf8_lossy(value).trim().as_bytes().to_vec();
        // A short one is not searched for in what is decoded.
        let encoded = (value.len() < SHORTEST_TO_SEARCH_FOR).then(|| BASE64_STANDARD.encode(value));
        for form in [value.to_vec(), trimmed].into_iter().chain(encoded.map(String::into_bytes)) {
            if !form.is_empty() && self.values.insert(form) {
                self.searcher.take();
            }
        }
    }

    /// Remembers the values of every Secret in `object`.
    pub fn add_object(&mut self, object: &Value) {
        for_each_value(object, &mut |_, value| self.add(value));
    }

    /// Replaces each string in `value` that holds a known secret, and each secret in a key.
    pub fn hide(&self, value: &mut Value) {
        let whole = |text: &str| {
            let is_secret = self.values.contains(text.as_bytes()) || !self.find(text).is_empty();
            if is_secret { REDACTED } else { text }.to_owned()
        };
        rewrite(value, &whole, &|key| self.without(key));
    }

    /// `text` with each known secret replaced.
    pub(crate) fn without(&self, text: &str) -> String {
        replace(text, self.find(text))
    }

    /// The parts of `text` that are a known secret. They may overlap.
    pub(crate) fn find(&self, text: &str) -> Vec<Range<usize>> {
        if self.values.is_empty() || text.len() < SHORTEST_TO_SEARCH_FOR {
            return Vec::new();
        }
        let searcher = self.searcher.get_or_init(|| {
            let long = self.values.iter().filter(|value| value.len() >= SHORTEST_TO_SEARCH_FOR);
            // The quickest to build, which happens again after each new secret.
            AhoCorasick::builder().kind(Some(AhoCorasickKind::NoncontiguousNFA)).build(long).ok()
        });
        match searcher {
            Some(searcher) => search(searcher, text.as_bytes(), MOST_ENCODINGS),
            None => std::iter::once(0..text.len()).collect(),
        }
    }
}

fn search(searcher: &AhoCorasick, text: &[u8], encodings: usize) -> Vec<Range<usize>> {
    let mut found: Vec<_> = searcher.find_overlapping_iter(text).map(|each| each.range()).collect();
    // Most readings are noise, in which nothing more is encoded.
    if encodings > 0 && str::from_utf8(text).is_ok() {
        decode::each_reading(text, &mut |decoded| {
            let inside = search(searcher, &decoded.bytes, encodings - 1);
            found.extend(inside.iter().map(|part| decoded.origin(part)));
        });
    }
    found
}

/// `text` without these parts.
pub(crate) fn replace(text: &str, mut parts: Vec<Range<usize>>) -> String {
    parts.sort_by_key(|part| part.start);
    let (mut shown, mut end) = (String::new(), 0);
    for part in parts {
        let start = text.floor_char_boundary(part.start);
        if start >= end {
            shown.extend([&text[end..start], REDACTED]);
        }
        end = end.max(text.ceil_char_boundary(part.end));
    }
    shown + &text[end..]
}

/// Rewrites every string and every key in `value`. Keys that become the same are numbered.
pub fn rewrite(value: &mut Value, string: &dyn Fn(&str) -> String, key: &dyn Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = string(text),
        Value::Array(items) => items.iter_mut().for_each(|item| rewrite(item, string, key)),
        Value::Object(fields) => {
            let mut number = 1;
            for (name, mut field) in std::mem::take(fields) {
                rewrite(&mut field, string, key);
                let mut name = key(&name);
                while fields.contains_key(&name) {
                    number += 1;
                    name = format!("{name} ({number})");
                }
                fields.insert(name, field);
            }
        }
        _ => {}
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

    const PASSWORD: &str = "a b/\"S3CRET\"&é";

    fn shown(text: &str) -> String {
        let mut secrets = Secrets::default();
        secrets.add(PASSWORD.as_bytes());
        secrets.without(text)
    }

    #[test]
    fn an_escaped_copy_is_hidden() {
        for copy in [
            r#"a b/\"S3CRET\"&é"#,
            r#"a b/\"S3CRET\"\u0026é"#,
            r#"a b\/\"S3CRET\"&\u00e9"#,
            r#"a b/\\\"S3CRET\\\"\\u0026é"#,
            "a+b%2F%22S3CRET%22%26%C3%A9",
            "a%20b%2f%22S3CRET%22&%c3%a9",
        ] {
            assert_eq!(shown(&format!("é={copy};100%")), "é=<redacted>;100%", "{copy}");
        }
        let harmless = r"a b/S3CRET %zz \u12 \ud800\u \UFFFFFFFF bm90IGEgc2VjcmV0 \";
        assert_eq!(shown(harmless), harmless);
    }

    #[test]
    fn a_copy_inside_base64_is_hidden_at_every_alignment() {
        assert_eq!(shown(&BASE64_STANDARD.encode(PASSWORD)), REDACTED);
        for before in ["user:", "user::", "user:::"] {
            let encoded = BASE64_STANDARD.encode(format!("{before}{PASSWORD} and more"));
            let wrapped = format!("{}\n{}", &encoded[..16], &encoded[16..]);
            for text in [&encoded, &wrapped, &format!("x/{encoded}")] {
                let shown = shown(text);
                let (start, end) = shown.split_once(REDACTED).unwrap();
                assert!(
                    start.contains("dXNlcj") && start.len() <= 11 && end.len() <= 14,
                    "{shown}"
                );
            }
        }
        let json = BASE64_STANDARD.encode(r#"{"p":"a b/\"S3CRET\"\u0026é"}"#);
        assert!(shown(&BASE64_STANDARD.encode(json)).contains(REDACTED));
    }

    #[test]
    fn a_key_is_hidden_and_no_field_is_lost() {
        let mut secrets = Secrets::default();
        secrets.add(b"hunter2");
        secrets.hide(&mut json!("hunter2"));
        secrets.add(b"hunter3");
        let mut value = json!({"hunter2": 1, "hunter3": 2, "size": 3});
        secrets.hide(&mut value);
        assert_eq!(value, json!({"<redacted>": 1, "<redacted> (2)": 2, "size": 3}));
    }
}
