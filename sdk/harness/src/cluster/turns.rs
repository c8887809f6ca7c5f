//! A world with one XR in it, and the controllers that take turns at it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crossfn_kube::Diagnostic;
use serde_json::Value;

use super::Record;
use super::composite::{COMPOSITE_FINALIZER, Tracked};
use super::log::{Action, Reconcile, Verb};
use super::provider::{Policies, Providers, Remarks};
use super::uses::Uses;
use super::world::{self, Happened, World, usage};
use crate::engine::Definitions;
use crate::object::{Id, ObjectId, RESOURCE_KEY, annotation, is_paused, is_ready, items, text};
use crate::project::StandIn;
use crate::project::xrd::Layout;
use crate::report::Redactor;

#[derive(Clone)]
pub(crate) struct Cluster {
    pub world: World,
    pub definitions: Arc<Definitions>,
    pub root: Id,
    pub claim: Option<Id>,
    /// Every resource that was ever composed, with its key after those of the XRs above it.
    pub keys: BTreeMap<Id, String>,
    /// The last reconcile of each XR.
    pub xrs: BTreeMap<Id, Tracked>,
    pub redactor: Redactor,
    /// The reconciles of XRs in the present turn.
    pub records: Vec<Arc<Record>>,
    pub uses: Uses,
    pub(super) providers: Providers,
    /// Providers are then down, or they would put back what the fault took away.
    pub(super) suffers_fault: bool,
    /// What has happened in the present reconcile.
    pub(super) log: Reconcile,
    /// The keys of terminating objects, as another key may take an object over meanwhile.
    leaving: BTreeMap<Id, String>,
    /// The first and last state of each object that changed in the present reconcile.
    pub churn: BTreeMap<Id, Option<Churn>>,
}

type Churn = (Arc<Value>, Arc<Value>);

impl Cluster {
    /// `xr` has been loaded into `world`, and so has `claim`.
    pub fn new(
        world: World,
        definitions: Arc<Definitions>,
        xr: Id,
        claim: Option<Id>,
        redactor: Redactor,
    ) -> Self {
        let mut cluster = Self {
            world,
            definitions,
            root: xr,
            claim,
            keys: BTreeMap::new(),
            xrs: BTreeMap::new(),
            redactor,
            records: Vec::new(),
            uses: Uses::default(),
            providers: Providers::default(),
            suffers_fault: false,
            log: Reconcile::default(),
            leaving: BTreeMap::new(),
            churn: BTreeMap::new(),
        };
        for (key, object) in cluster.resources() {
            cluster.providers.take_over(&object, &cluster.world.kinds);
            cluster.keys.insert(Id::of(&object), key);
        }
        cluster.learn_uses();
        cluster
    }

    /// Keeps every composed resource's status as it is, until its spec changes.
    pub fn accept_statuses(&mut self) {
        self.resources()
            .values()
            .for_each(|object| self.providers.accept(object, &self.world.kinds));
    }

    pub fn stand_ins(&self) -> &[StandIn] {
        &self.providers.stand_ins
    }

    /// What the stand-ins have to tell about each resource that they look after.
    pub fn remarks(&self) -> impl Iterator<Item = (&Id, &Remarks)> {
        let all = self.providers.tracked.iter().filter(|(id, _)| !self.xrs.contains_key(id));
        all.map(|(id, tracking)| (id, &tracking.remarks))
    }

    /// The last reconcile of each XR that had one.
    pub fn last_records(&self) -> impl Iterator<Item = &Record> {
        self.xrs.values().filter_map(|xr| xr.record.as_deref())
    }

    /// The keys of the resources that the last reconciles held as last applied.
    pub fn held(&self) -> Vec<String> {
        let held = |record: &Record| {
            Vec::from_iter(record.reconciled.held().iter().map(|key| record.full_key(key)))
        };
        self.last_records().flat_map(held).collect()
    }

    pub fn add_stand_in(&mut self, stand_in: StandIn) {
        self.providers.add(stand_in, &self.keys);
    }

    /// Gives every controller one turn. Returns what happened, and whether anything did.
    pub fn reconcile(&mut self) -> (Reconcile, bool) {
        self.read_journal();
        self.churn.clear();
        self.records.clear();
        let version = self.world.version();

        self.claim_to_composite();
        let mut pending = vec![self.root.clone()];
        let mut seen = BTreeSet::new();
        while !self.gives_up()
            && let Some(xr) = pending.pop()
        {
            if seen.insert(xr.clone()) {
                pending.extend(self.reconcile_composite(&xr));
            }
            // Nested XRs outlive an owner that is deleted in the background.
            if pending.is_empty() {
                pending.extend(self.xrs.keys().filter(|xr| !seen.contains(*xr)).cloned());
            }
        }
        self.composite_to_claim();
        self.world.reconcile_usages();
        let providers_moved = self.advance_providers();
        self.collect_garbage();
        self.read_journal();
        self.learn_uses();

        let mut log = std::mem::take(&mut self.log);
        log.actions.sort_by(|a, b| (a.verb, &a.resource).cmp(&(b.verb, &b.resource)));
        log.ready = self.world.get(&self.root).is_some_and(|xr| is_ready(xr));
        (log, providers_moved || self.world.version() != version)
    }

    fn advance_providers(&mut self) -> bool {
        let mut moved = false;
        let mut turned_ready = Vec::new();
        for id in self.keys.keys().filter(|_| !self.suffers_fault) {
            if usage::is_usage(id) || self.xrs.contains_key(id) {
                continue;
            }
            let ready = |world: &World| world.get(id).is_some_and(|object| is_ready(object));
            let was_ready = ready(&self.world);
            moved |= self.providers.advance(&mut self.world, &self.keys, id, &mut self.redactor);
            if !was_ready && ready(&self.world) {
                turned_ready.push(id.clone());
            }
        }
        for id in turned_ready {
            self.note(Verb::Ready, &id);
        }
        moved
    }

    /// XRs let go within the same turn, so that only waiting for a provider takes time.
    pub(super) fn collect_garbage(&mut self) {
        loop {
            self.world.collect_garbage();
            let version = self.world.version();
            for xr in self.xrs.keys() {
                let leaves = |xr: &Arc<Value>| world::is_terminating(xr) && !is_paused(xr);
                if self.world.get(xr).is_some_and(leaves) {
                    self.world.update(xr, "crossplane", |xr| {
                        world::remove_finalizer(xr, COMPOSITE_FINALIZER)
                    });
                }
            }
            if self.world.version() == version {
                return;
            }
        }
    }

    /// Moves what the world recorded into the log.
    pub(super) fn read_journal(&mut self) {
        for (id, happened) in self.world.take_journal() {
            match happened {
                Happened::Created => {
                    self.churn.insert(id, None);
                }
                Happened::Changed { old, new } => {
                    if let Some(states) =
                        self.churn.entry(id).or_insert_with(|| Some((old, Arc::clone(&new))))
                    {
                        states.1 = new;
                    }
                }
                Happened::Deleting => {
                    self.note_users_of(&id);
                    if let Some(key) =
                        self.note(Verb::Deleted, &id).map(|action| action.resource.clone())
                    {
                        self.leaving.insert(id, key);
                    }
                }
                Happened::Refused(usages) => {
                    let reason = format!("it is protected by {}", self.list(&usages));
                    if let Some(action) = self.note(Verb::Refused, &id) {
                        action.reason = Some(reason);
                    }
                }
                Happened::Gone(object) => {
                    let key = self.leaving.remove(&id);
                    let verb =
                        if Policies::of(&object).orphan() { Verb::Orphaned } else { Verb::Gone };
                    if let Some((action, key)) = self.note(verb, &id).zip(key) {
                        action.resource = key;
                    }
                    self.xrs.remove(&id);
                    self.churn.insert(id, None);
                }
            }
        }
    }

    /// Logs what happened to an object, if it is a composed resource.
    pub(super) fn note(&mut self, verb: Verb, id: &Id) -> Option<&mut Action> {
        let resource = self.keys.get(id)?.clone();
        let object = id.to_string();
        self.log.actions.push(Action { verb, resource, object, changes: Vec::new(), reason: None });
        self.log.actions.last_mut()
    }

    /// An object's key, or else its `Kind/name`.
    pub fn name(&self, id: &Id) -> String {
        self.keys.get(id).cloned().unwrap_or_else(|| id.to_string())
    }

    pub fn list(&self, ids: &[Id]) -> String {
        ids.iter().map(|id| self.name(id)).collect::<Vec<_>>().join(", ")
    }

    /// The object that a user edits and deletes: the claim, or else the XR.
    pub fn entry_point(&self) -> &Id {
        self.claim.as_ref().unwrap_or(&self.root)
    }

    /// The resources that the XR and the XRs nested in it refer to, by key.
    pub fn resources(&self) -> BTreeMap<String, Arc<Value>> {
        let mut found = BTreeMap::new();
        let mut seen = BTreeSet::from([self.root.clone()]);
        let mut pending: Vec<_> =
            self.world.get(&self.root).map(|xr| (String::new(), xr)).into_iter().collect();
        while let Some((prefix, xr)) = pending.pop() {
            for id in references(xr) {
                if let Some(object) = self.world.get(&id).filter(|_| seen.insert(id)) {
                    let key = format!("{prefix}{}", annotation(object, RESOURCE_KEY));
                    pending.push((format!("{key}/"), object));
                    found.insert(key, Arc::clone(object));
                }
            }
        }
        found
    }

    /// Every composed resource that exists, by key, including those that are on their way out.
    pub fn existing(&self) -> BTreeMap<String, Arc<Value>> {
        let exists =
            |(id, key): (&Id, &String)| Some((key.clone(), Arc::clone(self.world.get(id)?)));
        self.keys.iter().filter_map(exists).chain(self.resources()).collect()
    }

    /// The object that a key or a `Kind/name` names.
    pub fn find(&self, name: &str) -> Result<Id, Diagnostic> {
        let existing = self.existing();
        let composed = existing.get(name).map(|object| Id::of(object));
        composed
            .or_else(|| self.world.find(name).cloned())
            .ok_or_else(|| no_such_resource(name, existing.keys()))
    }
}

/// What an XR's `resourceRefs` name, whether or not it exists.
pub(crate) fn references(xr: &Value) -> Vec<Id> {
    let references =
        [Layout::Legacy, Layout::Modern].map(|layout| layout.field(xr, "resourceRefs"));
    let resolve = |reference| {
        let mut id = Id::from(&ObjectId::referred_to(reference));
        if let Some(namespace) = Some(text(xr, "/metadata/namespace")).filter(|own| !own.is_empty())
        {
            namespace.clone_into(&mut id.namespace);
        }
        id
    };
    references.into_iter().flat_map(items).map(resolve).collect()
}

pub(crate) fn no_such_resource<'a>(
    name: &str,
    keys: impl Iterator<Item = &'a String> + Clone,
) -> Diagnostic {
    let keys = keys.map(String::as_str);
    let hint = match keys.clone().collect::<Vec<_>>().join(", ") {
        all if all.is_empty() => "there are no composed resources".to_owned(),
        all => format!("there are {all}"),
    };
    Diagnostic::new(format!("there is no resource `{name}`")).with_hint(hint).suggest(name, keys)
}
