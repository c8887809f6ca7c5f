//! Finds the copies of known secret values in a text.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::OnceLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use super::decode;
use crate::object::secret::REDACTED;

/// A shorter secret, such as a port, turns up inside other text by chance.
pub(crate) const SHORTEST_TO_SEARCH_FOR: usize = 6;

/// As many as a PIN has. A smaller number is a count or a size.
pub(crate) const FEWEST_SECRET_DIGITS: usize = 4;

/// How many encodings are undone, one inside another.
const MOST_ENCODINGS: usize = 3;

/// The values of known secrets, to recognise them where a function has copied them: plain, with
/// JSON's or Go's escapes, percent-encoded or in base64.
#[derive(Clone, Default)]
pub(super) struct Secrets {
    values: BTreeSet<Vec<u8>>,
    /// Finds all the long ones in one pass. It is `None` if they are too many for that.
    searcher: OnceLock<Option<AhoCorasick>>,
}

impl Secrets {
    /// Remembers one value.
    pub fn add(&mut self, value: &[u8]) {
        let trimmed = String::from_utf8_lossy(value).trim().as_bytes().to_vec();
        // A short one is searched for only in quotes, as a message shows a value, and in base64.
        let short = (value.len() < SHORTEST_TO_SEARCH_FOR)
            .then(|| [BASE64_STANDARD.encode(value).into_bytes(), [b"\"", value, b"\""].concat()]);
        for form in [value.to_vec(), trimmed].into_iter().chain(short.into_iter().flatten()) {
            if !form.is_empty() && self.values.insert(form) {
                self.searcher.take();
            }
        }
    }

    /// Whether `value` is one of them, however short.
    pub fn contains(&self, value: &[u8]) -> bool {
        self.values.contains(value)
    }

    /// The parts of `text` that are a known secret. They may overlap.
    pub(crate) fn find(&self, text: &str) -> Vec<Range<usize>> {
        if self.values.is_empty() || text.len() < SHORTEST_TO_SEARCH_FOR {
            return Vec::new();
        }
        let searcher = self.searcher.get_or_init(|| {
            let long = self.values.iter().filter(|value| {
                value.len() >= SHORTEST_TO_SEARCH_FOR || matches!(value[..], [b'"', _, .., b'"'])
            });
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

/// `text` with a replacement for each of these parts.
pub(super) fn replace_parts(text: &str, mut parts: Vec<Range<usize>>, replacement: &str) -> String {
    parts.sort_by_key(|part| part.start);
    let (mut shown, mut end) = (String::new(), 0);
    for part in parts {
        let start = text.floor_char_boundary(part.start);
        if start >= end {
            shown.extend([&text[end..start], replacement]);
        }
        end = end.max(text.ceil_char_boundary(part.end));
    }
    shown + &text[end..]
}

/// Rewrites every string and every key in `value`. Keys that become the same are numbered.
pub fn rewrite(value: &mut Value, string: &dyn Fn(&str) -> String, key: &dyn Fn(&str) -> String) {
    match value {
        Value::String(text) => *text = string(text),
        Value::Number(number) => {
            let digits = number.to_string();
            if digits.len() >= FEWEST_SECRET_DIGITS && string(&digits) != digits {
                *value = REDACTED.into();
            }
        }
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

    use super::*;

    const PASSWORD: &str = "a b/\"S3CRET\"&é";

    fn shown(text: &str) -> String {
        let mut secrets = Secrets::default();
        secrets.add(PASSWORD.as_bytes());
        replace_parts(text, secrets.find(text), REDACTED)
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
}
