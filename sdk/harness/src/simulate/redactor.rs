//! Keeps secret values out of reports, also where a pipeline copies them out of a Secret.

use std::sync::Arc;

use serde_json::Value;

use crate::changes::{self, Change};
use crate::engine::Composed;
use crate::redact::{self, SHORTEST_TO_SEARCH_FOR, Secrets};
use crate::world::without_bookkeeping;

/// Keys whose values are also ordinary settings, which hiding everywhere would make unreadable.
const ORDINARY_KEYS: [&str; 11] = [
    "address", "database", "dbname", "endpoint", "engine", "host", "hostname", "port", "region",
    "user", "username",
];

/// How the key of a credential ends, in lower case and without punctuation.
const CREDENTIAL_ENDINGS: [&str; 15] = [
    "accesskey",
    "apikey",
    "credentials",
    "kubeconfig",
    "pass",
    "passphrase",
    "passwd",
    "password",
    "privatekey",
    "pwd",
    "salt",
    "secret",
    "secretkey",
    "tlskey",
    "token",
];

/// Knows the values of the Secrets of a simulation.
#[derive(Clone, Default)]
pub(crate) struct Redactor {
    shared: Arc<Secrets>,
    own: Secrets,
}

impl Redactor {
    /// One whose clones share what it knows of `objects`.
    pub fn of<'a>(objects: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut redactor = Self::default();
        objects.into_iter().for_each(|object| redactor.learn_from(object));
        Self { shared: Arc::new(redactor.own), own: Secrets::default() }
    }

    /// Learns from an object that the user gave.
    pub fn learn_from(&mut self, object: &Value) {
        redact::for_each_value(object, &mut |key, value| self.learn(key, value));
    }

    /// Pipelines also put names, IDs and URLs in Secrets, so here only credentials count.
    pub fn learn_from_desired(&mut self, object: &Value) {
        redact::for_each_value(object, &mut |key, value| self.learn_credential(key, value));
    }

    pub fn learn_from_composed(&mut self, composed: &Composed) {
        composed.resources.values().for_each(|desired| self.learn_from_desired(&desired.object));
        for (key, value) in &composed.connection_details {
            self.learn_credential(key, value);
        }
    }

    fn learn_credential(&mut self, key: &str, value: &[u8]) {
        let letters = key.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
        if CREDENTIAL_ENDINGS.iter().any(|ending| letters.ends_with(ending)) {
            self.learn(key, value);
        }
    }

    pub fn learn(&mut self, key: &str, value: &[u8]) {
        if value.trim_ascii().len() >= SHORTEST_TO_SEARCH_FOR
            && !ORDINARY_KEYS.contains(&key.to_lowercase().as_str())
        {
            self.own.add(value);
        }
    }

    pub fn text(&self, text: &str) -> String {
        redact::replace(text, [self.shared.find(text), self.own.find(text)].concat())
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
            change.path = self.text(&change.path);
            change.old.iter_mut().chain(&mut change.new).for_each(|value| self.scrub(value));
        }
        changes
    }

    fn scrub(&self, value: &mut Value) {
        let shown = |text: &str| self.text(text);
        redact::rewrite(value, &shown, &shown);
    }
}
