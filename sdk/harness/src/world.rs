//! A small API server: what functions can see of a cluster, and the rules by which it changes.

pub(crate) mod admission;
mod deletion;
mod fields;
mod id;
mod ownership;
pub(crate) mod secret;
mod shape;
#[cfg(test)]
mod tests;
pub(crate) mod usage;
mod write;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crossfn_kube::schema::Schemas;
use serde_json::{Value, json};

pub(crate) use self::admission::Refusal;
pub use self::deletion::Propagation;
pub(crate) use self::deletion::{
    add_finalizer, finalizers, remove_finalizer, remove_own_finalizers,
};
pub(crate) use self::id::Id;
pub(crate) use self::ownership::has_applied;
use crate::engine::generated_uid;
use crate::object::{items, object_at, set, text};

/// The time of everything. A clock that moved would keep a simulation from settling.
pub(crate) const NOW: &str = "2024-01-01T00:00:00Z";

type Objects = BTreeMap<Id, Arc<Value>>;

/// Objects that many worlds start from. Each copies only those that it changes.
#[derive(Clone, Default)]
pub(crate) struct Surroundings {
    passive: Arc<Objects>,
    usages: Objects,
}

impl FromIterator<Value> for Surroundings {
    fn from_iter<T: IntoIterator<Item = Value>>(objects: T) -> Self {
        let entries = objects.into_iter().map(|object| (Id::of(&object), Arc::new(stored(object))));
        let (usages, passive) = entries.partition(|(id, _)| usage::is_usage(id));
        Self { passive: Arc::new(passive), usages }
    }
}

/// The objects of a cluster. A clone is cheap, and goes its own way.
#[derive(Clone, Default)]
pub(crate) struct World {
    objects: Objects,
    surroundings: Arc<Objects>,
    /// Those of the surroundings that were deleted.
    hidden: BTreeSet<Id>,
    deleted_uids: BTreeSet<String>,
    version: u64,
    journal: Vec<(Id, Happened)>,
    pub schemas: Arc<Schemas>,
    /// The validation rules that writes got past because they could not be evaluated.
    pub unchecked_rules: BTreeSet<String>,
    /// Lets through changes that a CRD's transition rules forbid, so that a diff can show them.
    pub ignores_transition_rules: bool,
}

/// An entry of the journal.
#[derive(Clone)]
pub(crate) enum Happened {
    Created,
    Changed {
        old: Arc<Value>,
        new: Arc<Value>,
    },
    /// A deletion was accepted.
    Deleting,
    /// A deletion was refused for these Usages.
    Refused(Vec<Id>),
    Gone(Arc<Value>),
}

impl World {
    pub fn new(surroundings: &Surroundings, schemas: Arc<Schemas>) -> Self {
        let Surroundings { passive, usages } = surroundings.clone();
        Self { objects: usages, surroundings: passive, schemas, ..Self::default() }
    }

    /// Adds an object that existed before the simulation began.
    pub fn load(&mut self, object: Value) {
        self.objects.insert(Id::of(&object), Arc::new(stored(object)));
    }

    pub fn get(&self, id: &Id) -> Option<&Arc<Value>> {
        let around = || self.surroundings.get(id).filter(|_| !self.hidden.contains(id));
        self.objects.get(id).or_else(around)
    }

    /// Every object of a kind, in all namespaces.
    pub fn list(&self, api_version: &str, kind: &str) -> Vec<&Value> {
        let first = Id::new(api_version, kind, "", "");
        let of_kind = |id: &&Id| id.has_kind_of(&first);
        let ids: BTreeSet<_> = [&self.objects, &self.surroundings]
            .into_iter()
            .flat_map(|objects| objects.range(&first..).map(|(id, _)| id).take_while(of_kind))
            .collect();
        ids.into_iter().filter_map(|id| self.get(id)).map(Arc::as_ref).collect()
    }

    /// The objects that pass a test, among all but the untouched surroundings.
    pub fn select(&self, test: impl Fn(&Value) -> bool) -> Vec<(Id, Arc<Value>)> {
        let found = self.objects.iter().filter(|(_, object)| test(object));
        found.map(|(id, object)| (id.clone(), Arc::clone(object))).collect()
    }

    /// The first object that displays as `Kind/name`.
    pub fn find(&self, kind_and_name: &str) -> Option<&Id> {
        let (kind, name) = kind_and_name.split_once('/')?;
        let mut ids = self.objects.keys().chain(self.surroundings.keys());
        ids.find(|id| id.kind == kind && id.name == name && self.get(id).is_some())
    }

    /// A number that grows with every write.
    pub fn version(&self) -> u64 {
        self.version
    }

    /// What happened since the last call.
    pub fn take_journal(&mut self) -> Vec<(Id, Happened)> {
        std::mem::take(&mut self.journal)
    }

    /// Removes an object at once, whatever its finalizers and Usages say.
    pub fn remove(&mut self, id: &Id) {
        let Some(object) = self.get(id).cloned() else { return };
        self.objects.remove(id);
        self.hidden.insert(id.clone());
        self.deleted_uids.insert(uid(&object).to_owned());
        self.version += 1;
        self.record(id, Happened::Gone(object));
    }

    fn record(&mut self, id: &Id, happened: Happened) {
        self.journal.push((id.clone(), happened));
    }
}

/// An object from a file, with what the API server would have given it.
fn stored(mut object: Value) -> Value {
    if Id::of(&object).is_secret() {
        secret::fold_string_data(&mut object);
    }
    if uid(&object).is_empty() {
        let uid = generated_uid(&object);
        set(&mut object, &["metadata", "uid"], uid);
    }
    let metadata = object_at(&mut object, &["metadata"]);
    metadata.entry("generation").or_insert(1.into());
    metadata.entry("resourceVersion").or_insert("1".into());
    metadata.entry("creationTimestamp").or_insert(NOW.into());
    object
}

/// An object without the metadata that the API server keeps for itself.
pub(crate) fn without_bookkeeping(object: &Value) -> Value {
    let mut object = object.clone();
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.retain(|name, _| !fields::SERVER_METADATA.contains(&name.as_str()));
    }
    object
}

pub(crate) fn uid(object: &Value) -> &str {
    object["metadata"]["uid"].as_str().unwrap_or_default()
}

pub(crate) fn is_terminating(object: &Value) -> bool {
    object["metadata"]["deletionTimestamp"].is_string()
}

pub(crate) fn owners(object: &Value) -> &[Value] {
    items(&object["metadata"]["ownerReferences"])
}

fn owner_reference(owner: &Value, controller: bool) -> Value {
    let mut reference = json!({
        "apiVersion": owner["apiVersion"],
        "kind": owner["kind"],
        "name": text(owner, "/metadata/name"),
        "uid": uid(owner),
    });
    if controller {
        reference["controller"] = true.into();
        reference["blockOwnerDeletion"] = true.into();
    }
    reference
}
