//! Moves a simulated XR from one state of a repository to another.

use std::collections::BTreeMap;
use std::sync::Arc;

use crossfn_kube::Diagnostic;
use crossfn_kube::yaml::Document;
use serde_json::{Map, Value};

use super::effect;
use super::report::{Basis, Diff, XrDiff};
use crate::cluster::Course;
use crate::commands::simulate::{Simulation, XrNames};
use crate::engine::{Definitions, claim};
use crate::object::{Id, entries, merge_patch};
use crate::project::Project;
use crate::project::revision::stays;
use crate::report::Report;
use crate::rules;

/// `written` is the XR or claim that `before` began with, and `edited` is what it is to be.
pub(crate) fn compare(
    before: &Simulation,
    mut new: Definitions,
    written: &Value,
    edited: &Document,
) -> Result<(Diff, Simulation), Diagnostic> {
    let old = Arc::clone(&before.life.cluster.definitions);
    let mut diff = XrDiff::new(before.life.cluster.entry_point().to_string());
    diff.basis = Some(Basis::Simulated);
    if let Some(reason) = stays(before.xr(), new.xrd.as_deref(), &new.composition)
        && new.composition.document().value != old.composition.document().value
    {
        diff.notes
            .push(format!("{reason}, so it changes only once it is moved to the new revision"));
    }
    if *written != edited.value {
        diff.notes.push(format!("with the edit of {}", edited.file()));
    }
    new.xrd =
        new.xrd.filter(|xrd| xrd.defines(&new.composition.object["spec"]["compositeTypeRef"]));
    let (old_xr, old_claim) = claim::resolve(written.clone(), old.xrd.as_deref(), &[])?;
    let (new_xr, new_claim) = claim::resolve(edited.value.clone(), new.xrd.as_deref(), &[])?;
    new.composition.check(&new_xr)?;

    let mut edits = Vec::from_iter(old_claim.zip(new_claim));
    edits.push((old_xr, new_xr));
    edits.extend(nested_defaults(before, &old.project, &new.project));
    let mut after = before.clone();
    after.life.cluster.world.ignores_transition_rules = true;
    replace_objects(&mut after, &old.project, &new.project);
    after.revise(Arc::new(new));
    for (from, to) in edits {
        let world = &mut after.life.cluster.world;
        if let Some(mut live) = world.get(&Id::of(&from)).map(|live| Value::clone(live)) {
            merge_patch(&mut live, &patch_between(&from, &to));
            world.load(live);
        }
    }
    after.run();
    // A new resource is late for an XR that was Ready all along.
    after.life.late.clear();

    let since = before.life.log.len();
    let (mut resources, mut harms) = effect::on_resources(before, &after, since, &[]);
    if before.life.course != Course::Settled {
        // What never settles goes on changing, with no help from the change.
        let mut unchanged = before.clone();
        unchanged.run();
        let (anyway, known) = effect::on_resources(before, &unchanged, since, &[]);
        let moves = |key: &String, effect| {
            anyway.iter().any(|it| it.resource == *key && it.effect == effect)
        };
        resources.retain(|each| !moves(&each.resource, each.effect));
        let is_known = |it: &crate::Finding| {
            known.entries().any(|k| (k.kind, &k.resource) == (it.kind, &it.resource))
        };
        harms = harms.into_iter().filter(|entry| !is_known(entry)).collect();
    }
    (diff.resources, diff.status) = (resources, effect::status_changes(before, &after));
    diff.claims = rules::claims(&before.life, &after.life);
    let mut news = effect::news(before, before, &after);
    // The examples and the stand-ins are judged with the working tree's own cases.
    let is_judged = [&rules::invalid_xr::RULE, &rules::unused_stand_in::RULE];
    news.retain(|entry| !is_judged.iter().any(|rule| rule.made(entry)));
    let names = XrNames::of(&after.life.cluster);
    diff.take(news.into_iter().map(|entry| names.mark(entry)).chain(harms).collect());
    Ok((Diff::new(vec![diff], Vec::new(), Report::default()), after))
}

/// Each nested XR as it is composed, with the defaults of its old XRD and with those of its new one.
fn nested_defaults(simulation: &Simulation, old: &Project, new: &Project) -> Vec<(Value, Value)> {
    let records = simulation.life.cluster.last_records();
    let composed = records.filter_map(|record| record.reconciled.composed());
    let objects = composed.flat_map(|all| all.resources.values()).map(|desired| &desired.object);
    let defaulted = |project: &Project, object: &Value| {
        let mut object = object.clone();
        project.xrd(&object)?.apply_defaults(&mut object);
        Some(object)
    };
    objects.filter_map(|object| defaulted(old, object).zip(defaulted(new, object))).collect()
}

fn replace_objects(simulation: &mut Simulation, old: &Project, new: &Project) {
    let cluster = &simulation.life.cluster;
    let is_xrs = |id: &Id| {
        cluster.keys.contains_key(id) || *id == cluster.root || id == cluster.entry_point()
    };
    let [old, new] = [old, new].map(|project| {
        let all = project.objects.iter().map(|each| (Id::of(&each.value), &each.value));
        BTreeMap::from_iter(all.filter(|(id, _)| !is_xrs(id)))
    });
    for id in old.keys().filter(|id| !new.contains_key(id)) {
        simulation.life.cluster.world.remove(id);
    }
    for (_, object) in new.iter().filter(|(id, object)| old.get(id) != Some(object)) {
        simulation.life.replace(object);
    }
}

/// The JSON merge patch that makes one object of another.
fn patch_between(from: &Value, to: &Value) -> Value {
    if !from.is_object() || !to.is_object() {
        return to.clone();
    }
    let gone = entries(from).filter(|(name, _)| to.get(name).is_none());
    let changed = entries(to).filter(|(name, value)| from[name] != **value);
    let changed = changed.map(|(name, value)| (name.clone(), patch_between(&from[name], value)));
    Map::from_iter(gone.map(|(name, _)| (name.clone(), Value::Null)).chain(changed)).into()
}
