//! What a cluster would do, or refuse, that the rendered objects do not show.

use std::collections::{BTreeMap, BTreeSet};

use crossfn::internal::pb;
use serde_json::{Value, json};

use super::store::MemoryStore;
use crate::engine::{self, Composed, Outcome, Reconciled, StepTrace};
use crate::lint;
use crate::object::{ObjectId, RESOURCE_KEY, annotation, entries, group, label, text};
use crate::xrd::Layout;

const LARGEST_RESPONSE: usize = 4 << 20;

pub(super) fn of_observed(observed: &[Value]) -> Vec<String> {
    let nameless = observed.iter().filter(|object| text(object, "/metadata/name").is_empty());
    let warning = |object| {
        let (key, kind) = (annotation(object, RESOURCE_KEY), text(object, "/kind"));
        format!("observed resource {key:?} ({kind}) is ignored: give it a metadata.name")
    };
    nameless.map(warning).collect()
}

/// Why a cluster would not start this run of a WatchOperation, if it would not.
pub(super) fn of_watch(operation: &Value, watched: Option<&Value>) -> Option<String> {
    if operation["kind"] != "WatchOperation" {
        return None;
    }
    let Some(watched) = watched else {
        return Some("the WatchOperation's steps get no watched resource: pass one with -w".into());
    };
    let (watch, id) = (&operation["spec"]["watch"], ObjectId::of(watched));
    let [api_version, kind, namespace] =
        ["/apiVersion", "/kind", "/namespace"].map(|field| text(watch, field));
    let scope = if api_version != id.api_version || kind != id.kind {
        format!("{kind} of {api_version}")
    } else if !namespace.is_empty() && namespace != id.namespace {
        format!("the namespace {namespace}")
    } else {
        let mut labels = entries(&watch["matchLabels"]);
        let (key, value) = labels.find(|(key, value)| *value != label(watched, key))?;
        format!("objects with the label {key}: {value}")
    };
    Some(format!(
        "{id} of {} would not start the WatchOperation, which watches only {scope}",
        id.api_version
    ))
}

pub(super) fn of_composite(
    reconciled: &Reconciled,
    layout: Layout,
    store: &MemoryStore,
) -> Vec<String> {
    let mut warnings = of_steps(&reconciled.steps, store);
    let Outcome::Composed(composed) = &reconciled.outcome else { return warnings };
    for (key, object) in &composed.deleted {
        let id = ObjectId::of(object);
        warnings.push(format!("resource {key:?}, {id}, would be deleted: no step returned it"));
    }
    if layout == Layout::Modern && !composed.connection_details.is_empty() {
        let keys: Vec<_> = composed.connection_details.keys().map(String::as_str).collect();
        warnings.push(format!(
            "a v2 XR discards its connection details ({}): compose a Secret, or pass --xrd if \
             this is a legacy XR",
            keys.join(", "),
        ));
    }
    warnings.extend(shared_names(composed));
    warnings.extend(lint::fields("the XR", &json!({"status": composed.status})));
    for (key, desired) in &composed.resources {
        warnings.extend(lint::resource(key, &desired.object));
        warnings.extend(desired.discarded.iter().map(|part| {
            format!("resource {key:?} loses all its {part}, as the value of one is not a string")
        }));
    }
    warnings
}

pub(super) fn of_steps(steps: &[StepTrace], store: &MemoryStore) -> Vec<String> {
    let mut warnings = Vec::new();
    for trace in steps {
        let step = &trace.step;
        let largest = trace.calls.iter().map(|call| call.response_bytes).max().unwrap_or_default();
        if largest > LARGEST_RESPONSE {
            warnings.push(format!(
                "step {step:?} returned {largest} bytes, and Crossplane rejects a response past 4 MiB"
            ));
        }
        for (name, selector) in &trace.unmatched {
            warnings.extend(other_version(selector, store).map(|version| {
                let wanted = engine::describe_selector(selector);
                format!(
                    "step {step:?}: requirement {name:?}, {wanted}, matches only an object given \
                     as {version}; a cluster converts between versions, and render does not"
                )
            }));
        }
    }
    warnings
}

/// Another version of the selector's kind in which it would find something.
fn other_version<'a>(selector: &pb::ResourceSelector, store: &'a MemoryStore) -> Option<&'a str> {
    let of_kind = store.ids().filter(|id| {
        id.kind == selector.kind && group(&id.api_version) == group(&selector.api_version)
    });
    let versions: BTreeSet<_> = of_kind.map(|id| id.api_version.as_str()).collect();
    versions.into_iter().find(|&version| {
        let selector = pb::ResourceSelector { api_version: version.into(), ..selector.clone() };
        !engine::select(&selector, store).is_empty()
    })
}

fn shared_names(composed: &Composed) -> impl Iterator<Item = String> {
    let mut keys = BTreeMap::new();
    composed.resources.iter().filter_map(move |(key, desired)| {
        let id = ObjectId::of(&desired.object);
        let earlier = keys.insert(id.clone(), key)?;
        Some(format!(
            "resources {earlier:?} and {key:?} are both {id}, so one overwrites the other"
        ))
    })
}
