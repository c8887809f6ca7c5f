//! Deleting and applying an XR's composed resources.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crossfn::internal::{field_manager, pb};
use serde_json::Value;

use super::composite::{MANAGER, Pass};
use super::log::Verb;
use super::{Cluster, Finding, Problem};
use crate::engine::{Composed, StepTrace};
use crate::object::{
    CLAIM_NAME_LABEL, CLAIM_NAMESPACE_LABEL, COMPOSITE_LABEL, controller, object_at, text,
};
use crate::world::{self, Id, Propagation, Refusal, usage};

const CLUSTER_SCOPED: [&str; 8] = [
    "ClusterRole",
    "ClusterRoleBinding",
    "CustomResourceDefinition",
    "IngressClass",
    "Namespace",
    "PersistentVolume",
    "PriorityClass",
    "StorageClass",
];

/// Why a reconcile stopped before it wrote the XR's status.
pub(super) enum Stop {
    /// Crossplane retries these without a word.
    Conflict(Option<Finding>),
    Error(String),
}

impl Cluster {
    pub(super) fn check_scopes(&self, xr: &Value, composed: &Composed) -> Result<(), Stop> {
        let is_cluster_scoped = |object: &Value| {
            let id = Id::of(object);
            let declared = self.world.schemas.of(object).and_then(|kind| kind.namespaced);
            declared == Some(false)
                || (id.is_built_in() && CLUSTER_SCOPED.contains(&id.kind.as_str()))
                || (usage::is_usage(&id) && id.kind == "ClusterUsage")
        };
        let mut resources =
            composed.resources.iter().filter(|_| !text(xr, "/metadata/namespace").is_empty());
        match resources.find(|(_, desired)| is_cluster_scoped(&desired.object)) {
            Some((key, desired)) => Err(Stop::Error(format!(
                "cannot apply cluster scoped composed resource {key:?} (a {}) for a namespaced composite resource",
                text(&desired.object, "/kind"),
            ))),
            None => Ok(()),
        }
    }

    /// Crossplane deletes in random order and stops at a refusal. Its retries get to the rest.
    pub(super) fn delete_dropped(&mut self, dropped: &BTreeMap<String, Value>) -> Result<(), Stop> {
        let ids: BTreeSet<_> = dropped.values().map(Id::of).collect();
        for object in dropped.values().filter(|object| !world::is_terminating(object)) {
            self.check_dropped_usage(object, &ids);
        }
        let mut stop = None;
        for id in &ids {
            self.world.update(id, MANAGER, |object| {
                for label in [COMPOSITE_LABEL, CLAIM_NAME_LABEL, CLAIM_NAMESPACE_LABEL] {
                    object_at(object, &["metadata", "labels"]).remove(label);
                }
            });
            if let Err(mut usages) = self.world.delete(id, Propagation::Foreground) {
                usages.retain(|usage| !ids.contains(usage));
                let finding = (!usages.is_empty()).then(|| {
                    Problem::ProtectedDrop.found(format!(
                        "the pipeline drops {}, which {} protects: Crossplane applies nothing more, and does not say so",
                        self.name(id),
                        self.list(&usages),
                    ))
                });
                stop = Some(stop.flatten().or(finding));
            }
        }
        self.read_journal();
        stop.map_or(Ok(()), |finding| Err(Stop::Conflict(finding)))
    }

    fn check_dropped_usage(&mut self, object: &Value, dropped: &BTreeSet<Id>) {
        let id = Id::of(object);
        let end = |side| usage::end(object, side).filter(|end| dropped.contains(end));
        if let Some((of, by)) = end("of").zip(end("by")).filter(|_| usage::is_usage(&id)) {
            let (usage, of, by) = (self.name(&id), self.name(&of), self.name(&by));
            self.incidents.push(Problem::UsageDropped.found(format!(
                "the pipeline drops {usage} with both its ends, so {of} can go while {by} still uses it"
            )));
        }
    }

    /// Returns the keys of the resources that failed validation.
    pub(super) fn apply_all(
        &mut self,
        xr: &Value,
        composed: &Composed,
        held: &BTreeSet<String>,
        pass: &mut Pass,
    ) -> Result<Vec<String>, Stop> {
        let prefix = self.keys.get(&Id::of(xr)).map(|key| format!("{key}/")).unwrap_or_default();
        let mut by_id = BTreeMap::new();
        for (key, desired) in &composed.resources {
            let id = Id::of(&desired.object);
            if let Some(other) = by_id.insert(id.clone(), key) {
                let message = format!(
                    "{prefix}{other} and {prefix}{key} are both {id}, so each overwrites the other"
                );
                pass.findings.push(Problem::SameObject.found(message));
                pass.shadowed.push((id, format!("{prefix}{other}")));
            }
        }
        let manager = manager_of(xr);
        let mut unsynced = Vec::new();
        for (key, desired) in &composed.resources {
            let (id, name) = (Id::of(&desired.object), format!("{prefix}{key}"));
            if by_id[&id] != key {
                continue;
            }
            if !desired.ready {
                pass.unready.push(id.clone());
            }
            let previous_key = self.keys.insert(id.clone(), name.clone());
            match self.apply(&id, &desired.object, &manager) {
                Ok(()) if held.contains(key) => {
                    self.note(Verb::Held, &id);
                    pass.held.push(name);
                }
                Ok(()) => {}
                Err(Refusal::Stale) => {
                    let message = format!(
                        "{name} has a stale resourceVersion: Crossplane applies nothing more, and does not say so"
                    );
                    return Err(Stop::Conflict(Some(Problem::Conflict.found(message))));
                }
                Err(Refusal::Malformed(reason)) => {
                    return Err(Stop::Error(format!(
                        "cannot apply composed resource {key:?}: {reason}"
                    )));
                }
                Err(Refusal::Invalid(reason)) => {
                    let reason = self.redactor.text(&reason);
                    pass.findings.push(
                        Problem::Rejected.found(format!("the API server refuses {name}: {reason}")),
                    );
                    if let Some(action) = self.note(Verb::Rejected, &id) {
                        action.reason = Some(reason);
                    }
                    if previous_key.is_none() {
                        self.keys.remove(&id);
                    }
                    unsynced.push(key.clone());
                }
            }
        }
        Ok(unsynced)
    }

    fn apply(&mut self, id: &Id, desired: &Value, manager: &str) -> Result<(), Refusal> {
        let old = self.world.get(id).cloned();
        let ours = |live: &Arc<Value>| {
            controller(live).is_none_or(|owner| Some(owner) == controller(desired))
        };
        if old.as_ref().is_some_and(|live| ours(live) && !world::has_applied(live, manager)) {
            self.world.forget_managers(id);
        }
        self.world.apply(desired, manager)?;
        match (old, self.world.get(id)) {
            (None, _) => {
                self.note(Verb::Created, id);
            }
            (Some(old), Some(new)) if !Arc::ptr_eq(&old, new) => {
                let changes = self.redactor.changes(&old, new);
                if !changes.is_empty()
                    && let Some(action) = self.note(Verb::Changed, id)
                {
                    action.changes = changes;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// The resources that come back as last applied: those that our SDK says it holds, and any that
/// carry a `resourceVersion`.
pub(crate) fn held_keys(steps: &[StepTrace], composed: &Composed) -> BTreeSet<String> {
    let conditions = steps.iter().flat_map(|step| &step.conditions);
    let declared: BTreeSet<_> = conditions
        .flat_map(|each| {
            let (reason, message) = (each.reason.clone(), Some(each.message.clone()));
            crossfn::internal::held_keys(&pb::Condition { reason, message, ..Default::default() })
        })
        .collect();
    let held = composed.resources.iter().filter(|(key, desired)| {
        declared.contains(*key) || desired.object["metadata"]["resourceVersion"].is_string()
    });
    held.map(|(key, _)| key.clone()).collect()
}

pub(super) fn manager_of(xr: &Value) -> String {
    field_manager(text(xr, "/metadata/name"), text(xr, "/kind"), text(xr, "/apiVersion"))
}
