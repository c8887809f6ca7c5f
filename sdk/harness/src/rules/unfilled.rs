//! The status fields that a Composition reads and that no stand-in fills.

use std::collections::{BTreeMap, BTreeSet};

use crossfn_kube::trace::{Extent, Path, Place, Subject};

use serde_json::Value;

use super::Reconcile;
use super::undeclared::undeclared;
use crate::cluster::Cluster;
use crate::cluster::world::secret::connection_secret;
use crate::object::Id;
use crate::object::conditions::{self, name_list};
use crate::project::Controller;
use crate::report::Finding;

/// How many copies a field is followed back through.
const MOST_COPIES: usize = 32;

/// One line for each. What waits for such a field is never composed.
pub(crate) fn unfilled_fields(cluster: &Cluster) -> Vec<String> {
    unfilled(cluster).into_iter().map(|entry| entry.message).collect()
}

/// The same as entries that point at the first read of each.
pub(super) fn unfilled(cluster: &Cluster) -> Vec<Finding> {
    let reconciles = cluster.last_records().map(|record| Reconcile::in_cluster(cluster, record));
    reconciles.flat_map(|it| [of_reconcile(&it), in_copies(&it)]).flatten().collect()
}

/// The fields that are missed in a copy of a resource's status, such as one in the XR's own.
fn in_copies(reconcile: &Reconcile) -> Vec<Finding> {
    let mut entries = BTreeMap::new();
    for (index, trace) in reconcile.traces() {
        for read in trace.reads.iter().filter(|read| read.extent == Extent::Absent) {
            let origin = reconcile.copied_from(&read.field, MOST_COPIES);
            let Some(((key, path), place)) = origin.zip(read.place.as_ref()) else { continue };
            let message = format!("the Composition reads {path}, which {key} does not have");
            let entry = Finding::new(&message).in_field(&path.to_string());
            entries.entry(message).or_insert_with(|| reconcile.about_place(index, place, entry));
        }
    }
    entries.into_values().collect()
}

fn of_reconcile(reconcile: &Reconcile) -> Vec<Finding> {
    let mut absent = BTreeMap::<(bool, Path), (usize, &Place, BTreeSet<String>)>::new();
    for (index, trace) in reconcile.traces() {
        let is_template = trace.rendering.is_some();
        let reads = trace.reads.iter().filter_map(|read| {
            let (key, path, is_detail) = match read.field.split()? {
                (Subject::Observed(key), path) if path.keys().first()? == "status" => {
                    (key, path, false)
                }
                (Subject::ObservedDetails(key), path) if is_template => (key, path, true),
                _ => return None,
            };
            Some((read, key, (is_detail, path), read.place.as_ref()?))
        });
        let (missed, found): (Vec<_>, Vec<_>) = reads.partition(|it| it.0.extent == Extent::Absent);
        let found = BTreeSet::from_iter(found.iter().map(|(.., path, place)| (path, *place)));
        for (read, key, path, place) in &missed {
            // A loop over resources may try a field on each, and find it on some.
            let is_tried = is_template && found.contains(&(path, place));
            if path.1.keys().len() > usize::from(!path.0)
                && !is_tried
                && reconcile.stand_in_lacks(&read.field)
            {
                let entry = absent.entry(path.clone()).or_insert((index, place, BTreeSet::new()));
                entry.2.insert(reconcile.full_key(key));
            }
        }
    }
    let entries = absent.into_iter().map(|((is_detail, path), (index, place, keys))| {
        let verb = if keys.len() == 1 { "does" } else { "do" };
        let names = name_list(keys.iter().map(String::as_str));
        let noun = if is_detail { "the connection detail " } else { "" };
        let message = format!("the Composition reads {noun}{path}, which {names} {verb} not have");
        let entry = Finding::new(message).in_field(&path.to_string());
        reconcile.about_place(index, place, entry)
    });
    entries.collect()
}

impl Reconcile<'_> {
    /// The resource with this key, if a stand-in looks after it and has given all that it will.
    pub fn finished_by_stand_in(&self, key: &str) -> Option<&Value> {
        let (cluster, object) = (self.cluster?, self.observed(key)?);
        let is_stalled = |kind| conditions::get(object, kind).is_some_and(|it| it.status != "True");
        let is_finished = self.project.kinds.controller(object) != Controller::Nobody
            // A nested XR's status is its own pipeline's doing.
            && !cluster.xrs.contains_key(&Id::of(object))
            && !["Synced", "Ready"].into_iter().any(is_stalled);
        is_finished.then_some(object)
    }

    /// The key of the resource and the field of its status that a stand-in left out, if this absent
    /// field lies in a copy of the object around that one.
    fn copied_from(&self, field: &Path, copies_left: usize) -> Option<(String, Path)> {
        let (cluster, copies_left) = (self.cluster?, copies_left.checked_sub(1)?);
        let target = match field.split()? {
            (Subject::ObservedXr, path) => Subject::DesiredXr.path().join(path.keys()),
            (Subject::Environment, _) => field.clone(),
            (Subject::Observed(key), path) => {
                let record = cluster.xrs.get(&Id::of(self.observed(key)?))?.record.as_ref()?;
                let inside = Subject::ObservedXr.path().join(path.keys());
                return Reconcile::in_cluster(cluster, record).copied_from(&inside, copies_left);
            }
            _ => return None,
        };
        let (_, write) = self.writer_of(&target)?;
        let [source] = &write.sources[..] else { return None };
        let source = source.clone().join(target.keys().get(write.field.keys().len()..)?);
        match source.split()? {
            (Subject::Observed(key), path) if self.stand_in_lacks(&source) => {
                Some((self.full_key(key), path))
            }
            _ => self.copied_from(&source, copies_left),
        }
    }

    /// Whether a real controller may give this absent field of a resource, where a stand-in did not.
    pub fn stand_in_lacks(&self, field: &Path) -> bool {
        match field.split() {
            Some((Subject::Observed(key), path)) => {
                self.finished_by_stand_in(key).is_some_and(|it| {
                    let is_condition = path.starts_with(&Path::parse("status.conditions"));
                    path.keys().first().is_some_and(|section| section == "status")
                        && !is_condition
                        && undeclared(self.project.kinds.schema(it), &path).is_none()
                })
            }
            Some((Subject::ObservedDetails(key), _)) => {
                self.finished_by_stand_in(key).and_then(connection_secret).is_some()
            }
            _ => false,
        }
    }
}

/// Whether an object looks like an XR, and its Composition is not known.
pub(crate) fn is_unopened_xr(cluster: &Cluster, object: &Value) -> bool {
    let (id, spec) = (Id::of(object), &object["spec"]);
    let of_xrs = ["crossplane", "compositionRef", "compositionSelector", "resourceRefs"];
    let looks_like_xr = cluster.definitions.project.xrd(object).is_some()
        || of_xrs.iter().any(|field| !spec[field].is_null())
        || (spec["forProvider"].is_null()
            && (id.group == cluster.root.group || id.kind.starts_with('X')));
    looks_like_xr && !cluster.xrs.contains_key(&id)
}
