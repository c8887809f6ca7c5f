//! Keeps secret values out of reports, also where a pipeline copies them out of a Secret.

use std::sync::Arc;

use serde_json::Value;

use super::secrets::{self, SHORTEST_TO_SEARCH_FOR, Secrets};
use crate::object::changes::{self, Change};
use crate::object::secret::{REDACTED, for_each_value, masked};
use crate::object::without_bookkeeping;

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

/// How the key of an identifier ends. Pipelines put those in Secrets too.
const IDENTIFIER_ENDINGS: [&str; 9] =
    ["name", "id", "arn", "endpoint", "host", "address", "port", "region", "bucket"];

/// A shorter line of a secret, such as `kind: Config`, is likely to be boilerplate.
const SHORTEST_TELLING_LINE: usize = 32;

/// Knows the secret values of a run.
#[derive(Clone, Default)]
pub(crate) struct Redactor {
    /// The real ones that every clone shares.
    shared: Arc<Secrets>,
    /// Those that the user gave, and what a pipeline derived from them.
    real: Secrets,
    /// Those that a pipeline or a stand-in made up.
    made: Secrets,
}

impl Redactor {
    /// One whose clones share what it knows of `objects`.
    pub fn of<'a>(objects: impl IntoIterator<Item = &'a Value>) -> Self {
        let mut redactor = Self::default();
        objects.into_iter().for_each(|object| redactor.learn_from(object));
        Self { shared: Arc::new(redactor.real), ..Self::default() }
    }

    /// Learns from an object that the user gave.
    pub fn learn_from(&mut self, object: &Value) {
        for_each_value(object, &mut |key, value| {
            if !is_ordinary_key(key) {
                self.learn_real(value);
            }
        });
    }

    /// Learns a real secret, or a value that depends on one.
    pub fn learn_real(&mut self, value: &[u8]) {
        add(&mut self.real, value);
    }

    /// Learns a value that a stand-in publishes.
    pub fn learn(&mut self, key: &str, value: &[u8]) {
        let is_marker = value == b"<no value>";
        if value.trim_ascii().len() >= SHORTEST_TO_SEARCH_FOR && !is_ordinary_key(key) && !is_marker
        {
            add(&mut self.made, value);
        }
    }

    /// Learns a value that a pipeline put in a Secret, unless it is an identifier or `is_public`.
    pub fn learn_made(&mut self, key: &str, value: &[u8], is_public: impl FnOnce() -> bool) {
        let letters = key.to_lowercase().replace(|c: char| !c.is_alphabetic(), "");
        let ends = |endings: &[&str]| endings.iter().any(|ending| letters.ends_with(ending));
        if ends(&CREDENTIAL_ENDINGS) || !(ends(&IDENTIFIER_ENDINGS) || is_public()) {
            self.learn(key, value);
        }
    }

    pub fn is_real(&self, value: &[u8]) -> bool {
        self.shared.contains(value) || self.real.contains(value)
    }

    pub fn text(&self, text: &str) -> String {
        let found = [&self.shared, &self.real, &self.made].map(|secrets| secrets.find(text));
        secrets::replace_parts(text, found.concat(), REDACTED)
    }

    /// An object, or any other value, as it may be shown.
    pub fn object(&self, object: &Value) -> Value {
        let mut shown = masked(object);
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
        let string = |text: &str| match self.is_real(text.as_bytes()) {
            true => REDACTED.to_owned(),
            false => self.text(text),
        };
        secrets::rewrite(value, &string, &|key| self.text(key));
    }
}

pub(super) fn is_ordinary_key(key: &str) -> bool {
    ORDINARY_KEYS.contains(&key.to_lowercase().as_str())
}

/// Adds a value, and the parts of it that are secret by themselves.
fn add(secrets: &mut Secrets, value: &[u8]) {
    secrets.add(value);
    let text = String::from_utf8_lossy(value);
    for line in text.lines().map(str::trim) {
        let is_boilerplate = line.starts_with("-----") || line.contains(' ');
        if line.len() >= SHORTEST_TELLING_LINE && !is_boilerplate {
            secrets.add(line.as_bytes());
        }
        let login = line.split_once("://").and_then(|(_, rest)| rest.rsplit_once('@'));
        let password = login.and_then(|(login, _)| login.split_once(':'));
        if let Some((_, password)) = password.filter(|(_, it)| it.len() >= SHORTEST_TO_SEARCH_FOR) {
            secrets.add(password.as_bytes());
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn copies_of_a_given_secret_are_hidden() {
        let given = json!({"kind": "Secret", "data": {"a": "aHVudGVyMg==", "b": "NDI="}});
        let shown =
            Redactor::of([&given]).object(&json!(["me:hunter2@", "aHVudGVyMg==", "42", "1420"]));
        assert_eq!(shown, json!(["me:<redacted>@", REDACTED, REDACTED, "1420"]));
    }

    #[test]
    fn a_key_is_hidden_and_no_field_is_lost() {
        let given = json!({"kind": "Secret", "stringData": {"a": "hunter2", "b": "hunter3"}});
        let shown = Redactor::of([&given]).object(&json!({"hunter2": 1, "hunter3": 2, "size": 3}));
        assert_eq!(shown, json!({"<redacted>": 1, "<redacted> (2)": 2, "size": 3}));
    }

    #[test]
    fn of_what_a_pipeline_makes_only_identifiers_and_public_values_are_shown() {
        let mut redactor = Redactor::default();
        redactor.learn_made("dsn", b"pg://me:made-up@db", || false);
        redactor.learn_made("bucketName", b"shop-assets", || false);
        redactor.learn_made("tier", b"premium", || true);
        redactor.learn_made("token", b"in-the-xr", || true);
        let shown = redactor.text("pg://me:made-up@db made-up shop-assets premium in-the-xr");
        assert_eq!(shown, "<redacted> <redacted> shop-assets premium <redacted>");
    }
}
