//! Keeps secret values out of reports, also where a pipeline copies them out of a Secret.

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;

use crate::changes::{self, Change};
use crate::object::{RESOURCE_KEY, annotation};
use crate::redact::{self, REDACTED};
use crate::world::{Id, secret, without_bookkeeping};

/// Keys whose values are also ordinary settings, which hiding everywhere would make unreadable.
const ORDINARY_KEYS: [&str; 11] = [
    "address", "database", "dbname", "endpoint", "engine", "host", "hostname", "port", "region",
    "user", "username",
];

/// A shorter value would be found in unrelated text.
const SHORTEST_SECRET: usize = 6;

/// Knows the values of the Secrets that enter a simulation from outside the pipeline.
#[derive(Clone, Default)]
pub(crate) struct Redactor {
    shared: Arc<BTreeSet<String>>,
    own: BTreeSet<String>,
}

impl Redactor {
    /// One whose clones share what it knows of `objects`.
    pub fn of<'a>(objects: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut redactor = Self::default();
        objects.into_iter().for_each(|object| redactor.learn_from(object));
        Self { shared: Arc::new(redactor.own), own: BTreeSet::new() }
    }

    pub fn learn_from(&mut self, object: &Value) {
        if Id::of(object).is_secret() && annotation(object, RESOURCE_KEY).is_empty() {
            secret::data(object).iter().for_each(|(key, value)| self.learn(key, value));
        }
    }

    pub fn learn(&mut self, key: &str, value: &str) {
        if value.trim().len() >= SHORTEST_SECRET
            && !ORDINARY_KEYS.contains(&key.to_lowercase().as_str())
        {
            let quoted = Value::from(value.trim()).to_string();
            let escaped = quoted[1..quoted.len() - 1].to_owned();
            self.own.extend([value.trim().to_owned(), escaped, secret::encode(value)]);
        }
    }

    pub fn text(&self, text: &str) -> String {
        let all = self.shared.iter().chain(&self.own);
        let mut found: Vec<_> = all.filter(|secret| text.contains(*secret)).collect();
        // One secret may contain another.
        found.sort_by_key(|secret| std::cmp::Reverse(secret.len()));
        found.into_iter().fold(text.to_owned(), |text, secret| text.replace(secret, REDACTED))
    }

    /// An object, or any other value, as it may be shown.
    pub fn object(&self, object: &Value) -> Value {
        let mut shown = redact::object(object);
        self.scrub(&mut shown);
        shown
    }

    /// How an object changed, apart from the API server's bookkeeping.
    pub fn changes(&self, old: &Value, new: &Value) -> Vec<Change> {
        let mut changes = changes::between(&without_bookkeeping(old), &without_bookkeeping(new));
        for change in &mut changes {
            change.old.iter_mut().chain(&mut change.new).for_each(|value| self.scrub(value));
        }
        changes
    }

    fn scrub(&self, value: &mut Value) {
        match value {
            Value::String(text) => *text = self.text(text),
            Value::Array(items) => items.iter_mut().for_each(|item| self.scrub(item)),
            Value::Object(fields) => fields.values_mut().for_each(|field| self.scrub(field)),
            _ => {}
        }
    }
}
