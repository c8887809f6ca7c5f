//! Compares two states of one XR.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::report::{Effect, ResourceDiff};
use crate::cluster::Verb;
use crate::commands::simulate::Simulation;
use crate::object::changes::Change;
use crate::object::{Id, object_at};
use crate::project::Immutable;
use crate::report::{Finding, Report};
use crate::rules::unfilled::is_unopened_xr;
use crate::rules::{self, Changed};

pub(super) fn status_changes(before: &Simulation, after: &Simulation) -> Vec<Change> {
    let status = |simulation: &Simulation| {
        let mut xr = json!({"status": simulation.xr()["status"]});
        object_at(&mut xr, &["status"]).remove("conditions");
        xr
    };
    after.life.cluster.redactor.changes(&status(before), &status(after))
}

/// What the rules say of `after` and did not say of `known`. An XR that was not Ready `before`
/// need not become so.
pub(super) fn news(before: &Simulation, known: &Simulation, after: &Simulation) -> Vec<Finding> {
    let new = after.report().new_since(&known.report()).into_iter();
    new.filter(|entry| before.is_ready() || !rules::never_ready::RULE.made(entry)).collect()
}

/// What differs, and what the rules say of that. `since` is where the change begins in the log.
pub(super) fn on_resources(
    before: &Simulation,
    after: &Simulation,
    since: usize,
    immutable: &[Immutable],
) -> (Vec<ResourceDiff>, Report) {
    let (before, after) = (&before.life, &after.life);
    let (old, new) = (before.cluster.resources(), after.cluster.resources());
    for object in old.values().chain(new.values()) {
        immutable.iter().for_each(|field| field.look_at(object));
    }
    let actions = after.log[since..].iter().flat_map(|reconcile| &reconcile.actions);
    let fates: BTreeMap<_, _> = actions
        .filter(|action| matches!(action.verb, Verb::Deleted | Verb::Refused | Verb::Orphaned))
        .map(|action| (&action.resource, action.verb))
        .collect();
    let keys: BTreeSet<_> = old.keys().chain(new.keys()).collect();
    let resources = &Vec::from_iter(keys.into_iter().map(|key| Changed {
        key,
        old: old.get(key).map(|object| &**object),
        new: new.get(key).map(|object| &**object),
        fate: fates.get(key).copied(),
    }));
    let redactor = &after.cluster.redactor;
    let report =
        rules::of_change(&rules::Change { before, after, resources, immutable }).redacted(redactor);
    let mut harms = BTreeMap::<_, Vec<_>>::new();
    for (key, harm) in
        report.findings.iter().filter_map(|it| it.resource.clone().zip(it.harm.clone()))
    {
        harms.entry(key).or_default().push(harm);
    }
    let diffs = resources.iter().filter_map(|each| {
        let id = Id::of(each.old.or(each.new)?);
        let (effect, changes) = match (each.old, each.new, each.fate) {
            (None, ..) => (Effect::Created, Vec::new()),
            (Some(old), Some(new), None) => {
                let is_xr = after.cluster.xrs.contains_key(&id);
                (
                    Effect::Changed,
                    redactor.changes(&as_composed(old, is_xr), &as_composed(new, is_xr)),
                )
            }
            _ => (Effect::Deleted, Vec::new()),
        };
        let destructive = harms.remove(&redactor.text(each.key)).unwrap_or_default();
        let differs = effect != Effect::Changed || !changes.is_empty() || !destructive.is_empty();
        differs.then(|| ResourceDiff {
            resource: each.key.to_owned(),
            object: id.to_string(),
            effect,
            destructive,
            changes,
        })
    });
    (diffs.collect(), report)
}

/// Notes on the changed resources that look like XRs, and whose Composition is not known.
pub(super) fn unopened_xrs(diffs: &[ResourceDiff], after: &Simulation) -> Vec<String> {
    let (cluster, resources) = (&after.life.cluster, after.life.cluster.resources());
    let changed =
        diffs.iter().filter(|diff| diff.effect == Effect::Changed).map(|diff| &diff.resource);
    changed
        .filter(|key| resources.get(*key).is_some_and(|object| is_unopened_xr(cluster, object)))
        .map(|key| {
            format!(
                "{key} looks like an XR; pass --compositions to see what becomes of its resources"
            )
        })
        .collect()
}

/// An object without what controllers write to it.
pub(super) fn as_composed(object: &Value, is_xr: bool) -> Value {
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
