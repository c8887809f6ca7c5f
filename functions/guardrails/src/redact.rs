//! Keeps the values of composed Secrets out of messages that expressions produce.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use crossfn::prelude::*;

/// Anything shorter is in too many ordinary words.
const MIN_LENGTH: usize = 4;

pub struct Redactor {
    secrets: Vec<String>,
}

impl Redactor {
    pub fn new(req: &Request) -> Self {
        Self { secrets: secret_values(req) }
    }

    pub fn redact(&self, text: &str) -> String {
        self.secrets.iter().fold(text.to_owned(), |text, secret| text.replace(secret, "(redacted)"))
    }
}

/// Each as it is written and as it decodes, the longest first as one may contain another.
fn secret_values(req: &Request) -> Vec<String> {
    let resources = req.desired_resources().iter().chain(req.observed_resources());
    let mut values = Vec::new();
    for secret in resources.filter(|resource| resource.kind() == Some("Secret")) {
        for field in ["data", "stringData"] {
            let entries: BTreeMap<String, Value> = secret.field(field).unwrap_or_default();
            for value in entries.values().filter_map(Value::as_str) {
                values
                    .extend(STANDARD.decode(value).ok().and_then(|it| String::from_utf8(it).ok()));
                values.push(value.to_owned());
            }
        }
    }
    values.retain(|value| value.len() >= MIN_LENGTH);
    values.sort_by_key(|value| Reverse(value.len()));
    values
}
