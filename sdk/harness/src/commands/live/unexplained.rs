//! Finds the copies of secrets in a cluster's objects, without knowing the secrets.
//!
//! A pipeline makes what it writes from its Composition, the XR, what it requires, what providers
//! report, and Secrets. So if it wrote a word that is in none of the others, that word may come
//! from a Secret, however the pipeline changed it.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{Scene, Seen};
use crate::engine::decode;
use crate::object::{entries, is_secret, items, text};
use crate::report::{FEWEST_SECRET_DIGITS, credentials};

/// A shorter text may be part of a field's name, or of an innocent value, by chance.
pub(super) const UNMISTAKABLE: usize = 12;

/// Crossplane fills these itself, with names and with words of its own.
const MACHINERY: [&str; 18] = [
    "/apiVersion",
    "/kind",
    "/metadata/finalizers",
    "/metadata/generateName",
    "/metadata/name",
    "/metadata/namespace",
    "/metadata/ownerReferences",
    "/metadata/annotations/crossplane.io/composition-resource-name",
    "/metadata/labels/crossplane.io/composite",
    "/spec/claimRef",
    "/spec/compositionRef",
    "/spec/compositionRevisionRef",
    "/spec/crossplane",
    "/spec/resourceRef",
    "/spec/resourceRefs",
    "/status/claimConditionTypes",
    "/status/conditions",
    "/status/connectionDetails",
];

/// What may be secret.
#[derive(Default)]
pub(crate) struct Unexplained {
    /// The strings and numbers that a pipeline wrote and that have such a word.
    pub values: BTreeSet<String>,
    pub words: BTreeSet<String>,
}

impl Scene {
    /// `seen` is a run that had no real Secret, so all that its pipelines returned is explained.
    /// A word that a provider reports is explained where the whole of that value was copied. Before
    /// any run it is explained everywhere, so that the run can show which parts are taken.
    pub fn unexplained(&self, seen: Option<&Seen>) -> Unexplained {
        let mut public = words_in(self.outside.values().filter(|each| !is_secret(each)));
        let states = seen.iter().flat_map(|seen| &seen.records).filter_map(|record| {
            record.reconciled.steps.iter().rev().find_map(|step| step.desired.as_ref())
        });
        for resource in
            states.flat_map(|state| state.composite.iter().chain(state.resources.values()))
        {
            public.extend(words_in(&decode(resource.resource.as_ref())));
        }
        let (mut written, mut reports) = (BTreeSet::new(), BTreeMap::<_, BTreeSet<_>>::new());
        let objects = self.objects().filter(|each| !is_secret(each));
        let objects = Vec::from_iter(objects.map(|object| (object, Sorted::of(object))));
        for (object, sorted) in &objects {
            // A provider repeats a spec in the status, and a claim repeats its XR's status.
            let is_claim =
                self.snapshot.claim.as_ref().is_some_and(|claim| std::ptr::eq(claim, *object));
            let repeated = BTreeSet::from_iter(sorted.written.iter().flat_map(|text| words(text)));
            for report in sorted.reported.iter().map(|report| &**report).filter(|_| !is_claim) {
                for word in words(report).filter(|word| !repeated.contains(word)) {
                    reports.entry(word).or_default().insert(report);
                }
            }
            public.extend(sorted.given.iter().flat_map(|text| words(text)).map(String::from));
            written.extend(sorted.written.iter().map(|text| &**text));
        }
        let is_public = |word: &str, value: &str| {
            let mut reports = reports.get(word).into_iter().flatten();
            public.contains(word)
                || reports.any(|report| seen.is_none() || value.contains(report))
                || self.kinds.values().any(|kind| kind.words.contains(word))
        };
        let mut found = Unexplained::default();
        for value in written {
            let unknown = Vec::from_iter(words(value).filter(|word| !is_public(word, value)));
            found.values.extend((!unknown.is_empty()).then(|| value.to_owned()));
            found.words.extend(unknown.into_iter().map(String::from));
        }
        found
    }

    /// The credentials that stand outside Secrets, in its objects or in their Compositions.
    pub fn credentials(&self) -> BTreeSet<String> {
        let objects = self.objects().chain(self.outside.values());
        let mut found =
            BTreeSet::from_iter(objects.flat_map(|it| credentials::take(&mut it.clone())));
        found.extend(self.kinds.values().flat_map(|kind| kind.credentials.iter().cloned()));
        found
    }
}

/// The strings and numbers of one object, by where they come from.
#[derive(Default)]
struct Sorted<'a> {
    /// From a pipeline.
    written: Vec<Cow<'a, str>>,
    /// From the object's controller, which may have copied what the pipeline wrote.
    reported: Vec<Cow<'a, str>>,
    /// From a user, or from Crossplane's own bookkeeping.
    given: Vec<Cow<'a, str>>,
}

impl<'a> Sorted<'a> {
    fn of(object: &'a Value) -> Self {
        let mut sorted = Self::default();
        sorted.add(object, "", &owners(object));
        sorted
    }

    /// `owners` are the parts of `managedFields` that give `value` to a pipeline. An empty one
    /// stands for all that is below it.
    fn add(&mut self, value: &'a Value, path: &str, owners: &[&Value]) {
        let owners = if MACHINERY.contains(&path) { &[] } else { owners };
        let is_report = path.starts_with("/status") || path.starts_with("/metadata/annotations");
        let list = match owners {
            [_, ..] => &mut self.written,
            [] if is_report => &mut self.reported,
            [] => &mut self.given,
        };
        match value {
            _ if path == "/metadata/managedFields" => {}
            Value::String(text) => list.push(text.into()),
            Value::Number(number) => {
                let digits = Some(number.to_string());
                list.extend(digits.filter(|it| it.len() >= FEWEST_SECRET_DIGITS).map(Cow::from));
            }
            Value::Array(items) => {
                let whole = Vec::from_iter(owners.first().map(|_| &Value::Null));
                items.iter().for_each(|item| self.add(item, path, &whole));
            }
            Value::Object(fields) => {
                for (name, field) in fields {
                    if !owners.is_empty() && looks_random(name) {
                        self.written.push(name.into());
                    }
                    let key = format!("f:{name}");
                    let below = owners.iter().filter_map(|&owner| match entries(owner).next() {
                        None => Some(owner),
                        Some(_) => owner.get(&key),
                    });
                    self.add(field, &format!("{path}/{name}"), &Vec::from_iter(below));
                }
            }
            Value::Null | Value::Bool(_) => {}
        }
    }
}

/// The names of fields are the pipeline's own words, unless one looks like a token or a hash.
fn looks_random(name: &str) -> bool {
    words(name)
        .any(|word| word.len() >= UNMISTAKABLE && word.contains(|c: char| c.is_ascii_digit()))
}

/// The sets of fields that Crossplane wrote for a pipeline. With no record, it may be any of them.
fn owners(object: &Value) -> Vec<&Value> {
    let managers = items(&object["metadata"]["managedFields"]);
    let is_pipeline = |entry: &&Value| {
        let manager = text(entry, "/manager");
        manager == "crossplane" || manager.starts_with("apiextensions.crossplane.io/compos")
    };
    match managers {
        [] => vec![&Value::Null],
        _ => managers.iter().filter(is_pipeline).map(|entry| &entry["fieldsV1"]).collect(),
    }
}

pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty())
}

/// The words of all keys, strings and numbers.
pub(super) fn words_in<'a>(values: impl IntoIterator<Item = &'a Value>) -> BTreeSet<String> {
    let leaves = crate::engine::leaves(values);
    leaves.iter().flat_map(|leaf| words(leaf)).map(String::from).collect()
}
