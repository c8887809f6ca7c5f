//! What the engine reads in place of an API server.

use std::collections::{BTreeMap, BTreeSet};

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use crossfn_kube::{Diagnostic, did_you_mean};
use serde_json::Value;

use crate::object::{ObjectId, entries, text};

/// The objects and schemas that exist.
pub trait Store {
    /// One object.
    fn get(&self, id: &ObjectId) -> Option<Value>;

    /// Every object of a kind, in any order.
    fn list(&self, api_version: &str, kind: &str) -> Vec<Value>;

    /// The OpenAPI schema of a kind, with its references inlined.
    fn schema(&self, api_version: &str, kind: &str) -> Result<Option<Value>, Diagnostic>;
}

/// A store in which the XR is as the reconcile has updated it so far.
pub(super) struct WithComposite<'a> {
    pub store: &'a dyn Store,
    pub xr: &'a Value,
}

impl Store for WithComposite<'_> {
    fn get(&self, id: &ObjectId) -> Option<Value> {
        if *id == ObjectId::of(self.xr) { Some(self.xr.clone()) } else { self.store.get(id) }
    }

    fn list(&self, api_version: &str, kind: &str) -> Vec<Value> {
        let mut objects = self.store.list(api_version, kind);
        let id = ObjectId::of(self.xr);
        if id.api_version == api_version && id.kind == kind {
            objects.retain(|object| ObjectId::of(object) != id);
            objects.push(self.xr.clone());
        }
        objects
    }

    fn schema(&self, api_version: &str, kind: &str) -> Result<Option<Value>, Diagnostic> {
        self.store.schema(api_version, kind)
    }
}

/// The decoded `data` of a Secret.
pub(super) fn secret_data(secret: &Value) -> Result<BTreeMap<String, Bytes>, Diagnostic> {
    let decode = |(key, value): (&String, &Value)| {
        let bytes = match value {
            Value::Null => Some(Vec::new()),
            Value::String(text) => BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")).ok(),
            _ => None,
        };
        let bytes = bytes.ok_or_else(|| {
            Diagnostic::new(format!("key {key:?} of {} is not base64", ObjectId::of(secret)))
                .with_hint("encode each value under a Secret's `data` with `base64`")
        })?;
        Ok((key.clone(), bytes.into()))
    };
    entries(&secret["data"]).map(decode).collect()
}

/// What to do about a credential's Secret that is not in `store`, where one like it may be.
pub(super) fn missing_secret_hint(store: &dyn Store, wanted: &ObjectId) -> String {
    let given = ["v1", ""].into_iter().flat_map(|version| store.list(version, "Secret"));
    let given: BTreeSet<_> = given.map(|secret| ObjectId::of(&secret)).collect();
    let neighbours = given.iter().filter(|id| id.namespace == wanted.namespace);
    let misspelt = did_you_mean(&wanted.name, neighbours.map(|id| id.name.as_str()));
    match (given.iter().find(|id| id.name == wanted.name), misspelt) {
        (Some(id), _) if id.api_version.is_empty() => format!("give {id} `apiVersion: v1`"),
        (Some(id), _) if id.namespace.is_empty() => {
            format!("{id} has no namespace: give it `namespace: {}`", wanted.namespace)
        }
        (Some(id), _) => format!("there is {id}: make its namespace and the secretRef's agree"),
        (None, Some(name)) => format!("did you mean `{name}`?"),
        (None, None) => "pass that Secret with --function-credentials".into(),
    }
}

/// The Secret to which `object` writes its connection details, if it names one.
pub(crate) fn connection_secret_id(object: &Value) -> Option<ObjectId> {
    let reference = object["spec"].get("writeConnectionSecretToRef").filter(|r| r.is_object())?;
    let namespace = match text(object, "/metadata/namespace") {
        "" => text(reference, "/namespace"),
        own => own,
    };
    Some(ObjectId::secret(namespace, text(reference, "/name")))
}

/// The connection details that `object` has published.
pub(super) fn connection_details(
    store: &dyn Store,
    object: &Value,
) -> Result<BTreeMap<String, Bytes>, Diagnostic> {
    let secret = connection_secret_id(object).and_then(|id| store.get(&id));
    secret.map_or_else(|| Ok(BTreeMap::new()), |secret| secret_data(&secret))
}
