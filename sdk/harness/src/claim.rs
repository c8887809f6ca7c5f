//! What moves between a claim and its XR.

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::engine::conditions::{self, Condition};
use crate::object::{
    CLAIM_NAME_LABEL, CLAIM_NAMESPACE_LABEL, EXTERNAL_NAME, ObjectId, annotation, entries, items,
    object_at, set, text,
};
use crate::xrd::Xrd;

/// The fields of a claim's spec that are its own.
const CLAIM_ONLY: [&str; 3] =
    ["resourceRef", "writeConnectionSecretToRef", "compositeDeletePolicy"];

/// The fields of an XR's spec that Crossplane fills in, and that a claim without them leaves be.
const FILLED_IN: [&str; 6] = [
    "compositionRef",
    "compositionRevisionRef",
    "compositionRevisionSelector",
    "compositionUpdatePolicy",
    "resourceRefs",
    "writeConnectionSecretToRef",
];

/// The XR for a claim: a new one, or `existing` brought up to date.
pub fn to_composite(claim: &Value, xrd: &Xrd, existing: Option<&Value>) -> Value {
    let mut id = ObjectId::of(claim);
    if id.namespace.is_empty() {
        id.namespace = "default".into();
    }
    let mut xr = existing.cloned().unwrap_or_else(|| {
        let name = match text(claim, "/spec/resourceRef/name") {
            "" => generated_name(&id),
            name => name.into(),
        };
        let kind = &xrd.object["spec"]["names"]["kind"];
        json!({"apiVersion": id.api_version, "kind": kind, "metadata": {"name": name}})
    });

    let external_name = annotation(&xr, EXTERNAL_NAME).to_owned();
    for part in ["labels", "annotations"] {
        for (key, value) in entries(&claim["metadata"][part]).filter(|(key, _)| !is_reserved(key)) {
            set(&mut xr, &["metadata", part, key], value.clone());
        }
    }
    if !external_name.is_empty() {
        set(&mut xr, &["metadata", "annotations", EXTERNAL_NAME], external_name);
    }
    set(&mut xr, &["metadata", "labels", CLAIM_NAME_LABEL], id.name.as_str());
    set(&mut xr, &["metadata", "labels", CLAIM_NAMESPACE_LABEL], id.namespace.as_str());

    let manual = xr["spec"]["compositionUpdatePolicy"] == "Manual";
    let spec = object_at(&mut xr, &["spec"]);
    spec.retain(|field, _| FILLED_IN.contains(&field.as_str()));
    for (field, value) in entries(&claim["spec"]) {
        let moves = match field.as_str() {
            "compositionRevisionRef" => manual,
            "compositionRef" => !is_enforced(xrd),
            field => !CLAIM_ONLY.contains(&field),
        };
        if moves {
            spec.insert(field.clone(), value.clone());
        }
    }
    spec.insert("claimRef".into(), id.to_reference());
    xr
}

/// Copies to a claim what its XR has to tell it.
pub fn update_claim(claim: &mut Value, xr: &Value, xrd: &Xrd, now: &str) {
    set(claim, &["spec", "resourceRef"], ObjectId::of(xr).to_reference());
    match annotation(xr, EXTERNAL_NAME) {
        "" => {}
        name => set(claim, &["metadata", "annotations", EXTERNAL_NAME], name),
    }
    for (field, overrides) in [
        ("compositionRef", is_enforced(xrd) || claim["spec"]["compositionRef"].is_null()),
        ("compositionRevisionSelector", claim["spec"]["compositionRevisionSelector"].is_null()),
        ("compositionRevisionRef", xr["spec"]["compositionUpdatePolicy"] == "Automatic"),
    ] {
        if overrides && !xr["spec"][field].is_null() {
            set(claim, &["spec", field], xr["spec"][field].clone());
        }
    }

    let status = object_at(claim, &["status"]);
    status.retain(|field, _| field == "conditions" || field == "connectionDetails");
    for (field, value) in entries(&xr["status"]) {
        if !["conditions", "connectionDetails", "claimConditionTypes"].contains(&field.as_str()) {
            status.insert(field.clone(), value.clone());
        }
    }
    conditions::set(claim, Condition::new("Synced", "True", "ReconcileSuccess"), now);
    for kind in items(&xr["status"]["claimConditionTypes"]).iter().filter_map(Value::as_str) {
        if let Some(condition) = conditions::get(xr, kind) {
            conditions::set(claim, condition, now);
        }
    }
    let ready = if conditions::get(xr, "Ready").is_some_and(|ready| ready.status == "True") {
        Condition::new("Ready", "True", "Available")
    } else {
        Condition::new("Ready", "False", "Waiting")
            .with_message("Claim is waiting for composite resource to become Ready")
    };
    conditions::set(claim, ready, now);
}

fn is_enforced(xrd: &Xrd) -> bool {
    !xrd.object["spec"]["enforcedCompositionRef"].is_null()
}

fn is_reserved(key: &str) -> bool {
    let domain = key.split_once('/').map_or(key, |(domain, _)| domain);
    domain.ends_with("kubernetes.io") || domain.ends_with("k8s.io")
}

/// A name of the form that Kubernetes generates, but the same for a claim every time.
fn generated_name(claim: &ObjectId) -> String {
    const ALPHABET: &[u8] = b"bcdfghjklmnpqrstvwxz2456789";
    const LONGEST_PREFIX: usize = 58;
    let hash = Sha256::digest(format!("{}/{}", claim.namespace, claim.name));
    let suffix =
        hash[..5].iter().map(|&byte| char::from(ALPHABET[usize::from(byte) % ALPHABET.len()]));
    claim.name.chars().chain(['-']).take(LONGEST_PREFIX).chain(suffix).collect()
}
