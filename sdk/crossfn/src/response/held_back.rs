//! Whether a change to the XR has failed to reach a held resource.
//!
//! The XR's generation alone cannot tell. It matches the conditions again after one reconcile, and
//! Crossplane's own writes to `resourceRefs` raise it too. So the needs condition remembers: its
//! message ends in a digest of the spec, labels and annotations that were last applied in full,
//! or says that they were not.

use serde_json::{Map, Value, json};

use super::Response;
use crate::Resource;
use crate::resource::{EXTERNAL_NAME, short_digest};

const UP_TO_DATE: &str = "up to date with spec ";
const HELD_BACK: &str = "a change to the XR has not reached what is held";

/// The domains under which tools keep their own notes on an XR.
const BOOKKEEPERS: [&str; 6] =
    ["argoproj.io", "crossfn", "crossplane.io", "fluxcd.io", "helm.sh", "kubectl.kubernetes.io"];

impl Response {
    /// For a step that holds a resource. `kind` is the type of its needs condition.
    pub(super) fn has_missed_a_change(&self, kind: Option<&str>) -> bool {
        let Some(xr) = self.request.observed_composite() else { return false };
        let last = kind.and_then(|kind| xr.condition(kind));
        let message = last.as_ref().map_or("", |last| last.message());
        let is_false = |kind| xr.condition(kind).is_some_and(|it| it.status() == "False");
        let is_behind =
            |kind| xr.observed_generation(kind).is_some_and(|it| Some(it) < generation(xr));

        if message.ends_with(HELD_BACK) {
            return true;
        }
        if let Some((_, applied)) = message.rsplit_once(UP_TO_DATE) {
            // A later step's failure records this step's condition, although nothing was applied.
            return spec_digest(xr).is_some_and(|now| now != applied)
                || is_false("Synced") && is_behind("Ready");
        }
        // A failed reconcile wipes the message, but leaves `Ready` as it was.
        let has_no_memory = kind.is_none() || last.is_some_and(|last| last.status() == "Unknown");
        is_behind("Synced") || is_behind("Ready") || has_no_memory && is_false("Ready")
    }

    /// The last clause of the needs condition.
    pub(super) fn memory_clause(&self, is_held_back: bool) -> Option<String> {
        if is_held_back {
            return Some(HELD_BACK.into());
        }
        spec_digest(self.request.observed_composite()?)
            .map(|digest| format!("{UP_TO_DATE}{digest}"))
    }
}

fn generation(xr: &Resource) -> Option<i64> {
    xr.get("metadata.generation").ok()?
}

/// An XR with no generation is from a file, and has no history to remember.
fn spec_digest(xr: &Resource) -> Option<String> {
    generation(xr)?;
    let mut spec: Value = xr.get("spec").ok()?.unwrap_or_default();
    if let Some(fields) = spec.as_object_mut() {
        fields.remove("resourceRefs");
        if let Some(Value::Object(crossplane)) = fields.get_mut("crossplane") {
            crossplane.remove("resourceRefs");
        }
        fields.retain(|name, value| {
            name != "crossplane" || value.as_object().is_none_or(|it| !it.is_empty())
        });
    }
    let mut asked = json!([spec, chosen(xr, "labels"), chosen(xr, "annotations")]);
    asked.sort_all_objects();
    Some(short_digest(asked.to_string()))
}

/// The labels or annotations that may be meant for the XR's resources.
fn chosen(xr: &Resource, part: &str) -> Map<String, Value> {
    let all = xr.field::<Map<String, Value>>(format!("metadata.{part}"));
    let mut all = all.unwrap_or_default();
    all.retain(|key, _| {
        let domain = key.split_once('/').map_or("", |(domain, _)| domain);
        key == EXTERNAL_NAME || !BOOKKEEPERS.iter().any(|tool| domain.ends_with(tool))
    });
    all
}
