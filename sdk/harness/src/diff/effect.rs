//! Compares two states of one XR.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::Immutable;
use super::report::{Effect, ResourceDiff};
use crate::changes::Change;
use crate::object::{EXTERNAL_NAME, annotation, object_at};
use crate::simulate::{Simulation, Verb};
use crate::world::Id;
use crate::world::admission::Problems;

pub(super) fn status_changes(before: &Simulation, after: &Simulation) -> Vec<Change> {
    let status = |simulation: &Simulation| {
        let mut xr = json!({"status": simulation.xr()["status"]});
        object_at(&mut xr, &["status"]).remove("conditions");
        xr
    };
    after.cluster.redactor.changes(&status(before), &status(after))
}

pub(super) fn on_resources(
    before: &Simulation,
    after: &Simulation,
    immutable: &[Immutable],
) -> Vec<ResourceDiff> {
    let (old, new) = (before.cluster.resources(), after.cluster.resources());
    for object in old.values().chain(new.values()) {
        immutable.iter().for_each(|field| field.look_at(object));
    }
    let actions = after.log[before.log.len()..].iter().flat_map(|reconcile| &reconcile.actions);
    let fates: BTreeMap<_, _> = actions
        .filter(|action| matches!(action.verb, Verb::Deleted | Verb::Refused | Verb::Orphaned))
        .map(|action| (&action.resource, action.verb))
        .collect();

    let mut diffs = Vec::new();
    for key in old.keys().chain(new.keys()).collect::<BTreeSet<_>>() {
        let (old, new) = (old.get(key), new.get(key));
        let Some(object) = old.or(new) else { continue };
        let id = Id::of(object);
        let mut diff = ResourceDiff {
            resource: key.clone(),
            object: id.to_string(),
            effect: Effect::Changed,
            destructive: Vec::new(),
            changes: Vec::new(),
        };
        match (old, new, fates.get(key)) {
            (None, ..) => diff.effect = Effect::Created,
            (Some(old), Some(new), None) => {
                let is_xr = after.cluster.passes.contains_key(&id);
                diff.changes = after
                    .cluster
                    .redactor
                    .changes(&as_composed(old, is_xr), &as_composed(new, is_xr));
                diff.destructive = harm(old, new, after, immutable);
            }
            (_, new, fate) => {
                diff.effect = Effect::Deleted;
                let harm = match fate {
                    Some(Verb::Refused) => {
                        "Crossplane tries to delete it, and only a Usage is in the way"
                    }
                    _ if new.is_some() => "it is deleted and made again",
                    Some(Verb::Orphaned) => "it is deleted, and what is behind it is orphaned",
                    _ => "it is deleted",
                };
                diff.destructive.push(harm.to_owned());
            }
        }
        if diff.effect != Effect::Changed
            || !diff.changes.is_empty()
            || !diff.destructive.is_empty()
        {
            diffs.push(diff);
        }
    }
    diffs
}

/// Notes on the changed resources that look like XRs, and whose Composition is not known.
pub(super) fn unopened_xrs(diffs: &[ResourceDiff], after: &Simulation) -> Vec<String> {
    let (cluster, resources) = (&after.cluster, after.cluster.resources());
    let is_unopened = |object: &Value| {
        let (id, spec) = (Id::of(object), &object["spec"]);
        let of_xrs = ["crossplane", "compositionRef", "compositionSelector", "resourceRefs"];
        let looks_like_xr = cluster.definitions.xrd(object).is_some()
            || of_xrs.iter().any(|field| !spec[field].is_null())
            || (id.group == cluster.root.group && spec["forProvider"].is_null());
        looks_like_xr && !cluster.passes.contains_key(&id)
    };
    let changed =
        diffs.iter().filter(|diff| diff.effect == Effect::Changed).map(|diff| &diff.resource);
    changed
        .filter(|key| resources.get(*key).is_some_and(|object| is_unopened(object)))
        .map(|key| {
            format!(
                "{key} looks like an XR; pass --compositions to see what becomes of its resources"
            )
        })
        .collect()
}

/// Why the change of one resource is destructive, if it is.
fn harm(old: &Value, new: &Value, after: &Simulation, immutable: &[Immutable]) -> Vec<String> {
    let (from, to) = (Id::of(old), Id::of(new));
    if !from.has_kind_of(&to) {
        return vec![format!(
            "its kind changes from {} to {}: a new object is made, and the old one is abandoned",
            from.qualified_kind(),
            to.qualified_kind()
        )];
    }
    let mut harms = Vec::new();
    let external_name = annotation(old, EXTERNAL_NAME);
    if !external_name.is_empty() && external_name != annotation(new, EXTERNAL_NAME) {
        harms.push(
            "its external name changes, so the provider loses the resource that exists".to_owned(),
        );
    }
    if let Some(kind) = after.cluster.world.schemas.of(new) {
        let Problems { certain, unchecked } = kind.forbidden_changes(old, new).into();
        harms.extend(certain.iter().map(|rule| format!("its CRD forbids this: {rule}")));
        harms.extend(
            unchecked
                .iter()
                .filter(|_| old["spec"] != new["spec"])
                .map(|rule| format!("its CRD may forbid this: {rule}")),
        );
    }
    let marked = immutable.iter().flat_map(|field| field.changed(old, new));
    harms.extend(marked.map(|path| format!("{path} is marked immutable")));
    harms.iter().map(|harm| after.cluster.redactor.text(harm)).collect()
}

/// An object without what controllers write to it.
fn as_composed(object: &Value, is_xr: bool) -> Value {
    let mut object = object.clone();
    object_at(&mut object, &[]).remove("status");
    // Controllers add these, and a hand-written file lacks them.
    object_at(&mut object, &["metadata"]).remove("finalizers");
    // What comes and goes in a nested XR is listed by its own key.
    for parent in ["/spec", "/spec/crossplane"].into_iter().filter(|_| is_xr) {
        if let Some(Value::Object(fields)) = object.pointer_mut(parent) {
            fields.remove("resourceRefs");
        }
    }
    object
}
