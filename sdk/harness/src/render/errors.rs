//! Makes a pipeline's errors fit to show.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use crossfn_kube::Diagnostic;
use crossfn_kube::go::strconv::quote;
use serde_json::Value;

use super::check::RESOURCE_HINT;
use super::store::MemoryStore;
use crate::engine::{self, FATAL_HINT, StepTrace};
use crate::object::{entries, is_secret};
use crate::redact::REDACTED;

/// A shorter secret, such as a port, turns up inside other text by chance.
const SHORTEST_SECRET: usize = 6;

/// Adds `--explain` to the hint of an error that it would shed light on.
pub fn offer_explain(error: Diagnostic) -> Diagnostic {
    match error.hint().filter(|hint| [FATAL_HINT, RESOURCE_HINT].contains(hint)) {
        Some(hint) => {
            let hint = format!("{hint}; --explain shows what each step did");
            error.with_hint(hint)
        }
        None => error,
    }
}

/// Takes out of `error`, which may quote a function, the secrets that steps were given or made.
pub(super) fn hide_secrets(error: &mut Diagnostic, store: &MemoryStore, steps: &[StepTrace]) {
    let mut secrets: BTreeSet<_> = store.objects().flat_map(values_of).collect();
    for state in steps.iter().filter_map(|trace| trace.desired.as_ref()) {
        for resource in state.composite.iter().chain(state.resources.values()) {
            secrets.extend(resource.connection_details.values().map(|detail| detail.to_vec()));
            secrets.extend(engine::decode(resource.resource.as_ref()).iter().flat_map(values_of));
        }
    }
    let long = secrets.iter().filter(|secret| secret.trim_ascii().len() >= SHORTEST_SECRET);
    let mut found: Vec<_> = long.flat_map(|secret| spellings(secret)).collect();
    found.retain(|secret| !secret.is_empty() && error.message().contains(secret));
    if found.is_empty() {
        return;
    }
    // One secret may contain another.
    found.sort_by_key(|secret| Reverse(secret.len()));
    let hide = |text: String, secret: &String| text.replace(secret, REDACTED);
    *error = error.clone().reworded(found.iter().fold(error.message().to_owned(), hide));
}

fn values_of(object: &Value) -> Vec<Vec<u8>> {
    if !is_secret(object) {
        return Vec::new();
    }
    let texts = |field| entries(&object[field]).filter_map(|(_, value)| value.as_str());
    let decoded = texts("data").map(|text| {
        BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")).unwrap_or_else(|_| text.into())
    });
    decoded.chain(texts("stringData").map(Vec::from)).collect()
}

/// As it is, in base64, and as Go's `%q` and JSON write it between quotes.
fn spellings(secret: &[u8]) -> [String; 4] {
    let plain = String::from_utf8_lossy(secret.trim_ascii()).into_owned();
    let inside = |quoted: String| {
        quoted.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or("").to_owned()
    };
    let json = inside(Value::from(plain.as_str()).to_string());
    [plain, BASE64_STANDARD.encode(secret), inside(quote(secret.trim_ascii())), json]
}
