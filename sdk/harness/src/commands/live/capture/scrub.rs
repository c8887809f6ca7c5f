//! Takes the secrets out of what was read from a cluster.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::commands::live::unexplained::{UNMISTAKABLE, Unexplained};
use crate::commands::live::{Scene, Seen, placeholder};
use crate::engine::leaves;
use crate::object::secret::REDACTED;
use crate::object::{is_secret, object_at, text};
use crate::report::credentials::{self, NUMBER, REPLACEMENT};
use crate::report::{FEWEST_SECRET_DIGITS, Redactor, rewrite};

/// Knows what is or may be secret in one scene.
pub(super) struct Scrubber {
    known: Redactor,
    unexplained: Unexplained,
    /// What says which object is meant. A Secret may hold such a text too, as `default`.
    structure: BTreeSet<String>,
}

impl Scrubber {
    /// `seen` is a run that had no real secret.
    pub fn new(scene: &Scene, seen: Option<&Seen>) -> Self {
        let unexplained = scene.unexplained(seen);
        let (mut known, mut structure) =
            (Redactor::default(), BTreeSet::from([NUMBER.to_string()]));
        let long = unexplained.values.iter().filter(|value| value.len() >= UNMISTAKABLE);
        long.for_each(|value| known.learn_real(value.as_bytes()));
        for object in scene.objects().chain(scene.outside.values()) {
            let parts = ["/apiVersion", "/kind", "/metadata/namespace"];
            structure.extend(parts.map(|part| text(object, part).to_owned()));
            // A Secret that a simulation made has no real value, but one inside another object has.
            if !(scene.has_placeholders && is_secret(object)) {
                known.learn_from(object);
            }
        }
        scene.credentials().iter().for_each(|value| known.learn_real(value.as_bytes()));
        Self { known, unexplained, structure }
    }

    /// A copy of the scene with no secret, and the number of values outside Secrets that it lost.
    pub fn scene(&self, scene: &Scene) -> (Scene, usize) {
        let mut clean = scene.clone();
        let (snapshot, mut replaced) = (&mut clean.snapshot, 0);
        let own = snapshot.composed.iter_mut().chain([&mut snapshot.xr]).chain(&mut snapshot.claim);
        for object in own.chain(clean.outside.values_mut()) {
            placeholder::replace_values(object);
            forget_messages(object);
            let placeholders =
                is_secret(object).then(|| object_at(object, &[]).remove_entry("data"));
            let before = leaves([&*object]);
            credentials::take(object);
            self.replace_numbers(object);
            rewrite(object, &|text| self.string(text), &|key| self.key(key));
            replaced += before.difference(&leaves([&*object])).count();
            object_at(object, &[]).extend(placeholders.flatten());
        }
        (clean, replaced)
    }

    /// A definition without the secrets that its author wrote into it. Where the place does not
    /// show one, only long ones are looked for, as it must still run.
    pub fn definition(&self, definition: &Value) -> Value {
        let mut clean = definition.clone();
        credentials::take(&mut clean);
        self.replace_numbers(&mut clean);
        let string = |text: &str| {
            let words = text.split_inclusive(|c: char| c.is_whitespace() || c == '"' || c == '\'');
            String::from_iter(words.map(|word| {
                let clean = self.without_known(word);
                let is_long = word.len() + REPLACEMENT.len() >= clean.len() + UNMISTAKABLE;
                if is_long && !self.structure.contains(word.trim()) { clean } else { word.into() }
            }))
        };
        rewrite(&mut clean, &string, &str::to_owned);
        placeholder::replace_values(&mut clean);
        clean
    }

    /// A number stays a number, so that its schema still takes it.
    fn replace_numbers(&self, value: &mut Value) {
        match value {
            Value::Number(number) => {
                let digits = number.to_string();
                if digits.len() >= FEWEST_SECRET_DIGITS && self.string(&digits) != digits {
                    *value = NUMBER.into();
                }
            }
            Value::Array(items) => items.iter_mut().for_each(|item| self.replace_numbers(item)),
            Value::Object(fields) => fields.values_mut().for_each(|it| self.replace_numbers(it)),
            _ => {}
        }
    }

    fn string(&self, text: &str) -> String {
        if self.structure.contains(text) {
            text.to_owned()
        } else if self.unexplained.values.contains(text) || self.known.is_real(text.as_bytes()) {
            REPLACEMENT.to_owned()
        } else {
            self.without_words(&self.without_known(text), 1)
        }
    }

    fn key(&self, key: &str) -> String {
        // The keys of `managedFields` hold the values that tell the items of a list apart.
        match key.starts_with("k:") || key.starts_with("v:") {
            true => self.string(key),
            false if key.len() < UNMISTAKABLE => key.to_owned(),
            false => self.without_words(&self.without_known(key), UNMISTAKABLE),
        }
    }

    fn without_known(&self, text: &str) -> String {
        self.known.text(text).replace(REDACTED, REPLACEMENT)
    }

    fn without_words(&self, text: &str, shortest: usize) -> String {
        let parts = text.split_inclusive(|c: char| !c.is_alphanumeric()).flat_map(|part| {
            let word = part.trim_end_matches(|c: char| !c.is_alphanumeric());
            let is_secret = word.len() >= shortest && self.unexplained.words.contains(word);
            [if is_secret { REPLACEMENT } else { word }, &part[word.len()..]]
        });
        String::from_iter(parts)
    }
}

/// A function's message may quote a Secret. The next reconcile gives an XR its messages again.
fn forget_messages(object: &mut Value) {
    let spec = &object["spec"];
    let of_xrs = ["crossplane", "compositionRef", "resourceRef", "resourceRefs"];
    if of_xrs.iter().all(|field| spec[field].is_null()) {
        return;
    }
    let conditions = object.pointer_mut("/status/conditions").and_then(Value::as_array_mut);
    for condition in conditions.into_iter().flatten().filter_map(Value::as_object_mut) {
        condition.remove("message");
    }
}
