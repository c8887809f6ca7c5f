//! Structural schemas, applied to objects as the API server applies them.

mod defaults;
pub(crate) mod formats;
mod kind;
mod merge;
mod metadata;
pub mod names;
mod node;
mod openapi;
mod parse;
mod prune;
mod rules;
#[cfg(test)]
mod tests;
mod validate;
mod violation;
mod xrd;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde_json::Value;

pub use kind::{Kind, Role};
pub use node::{ListType, Schema, Type};
pub use openapi::openapi_schema;
pub use parse::SchemaError;
pub use violation::{Reason, Violation};

/// The schemas of any number of kinds.
#[derive(Clone, Debug, Default)]
pub struct Schemas {
    by_api_version: BTreeMap<String, BTreeMap<String, Arc<Kind>>>,
}

impl Schemas {
    /// Adds the kinds that a CRD, an XRD, a ManagedResourceDefinition or an OpenAPI v3 document
    /// defines, replacing any of the same name. Returns false for any other document.
    pub fn add(&mut self, document: &Value) -> Result<bool, SchemaError> {
        let kinds = Kind::all_of(document)?;
        let found = !kinds.is_empty();
        for kind in kinds {
            let group = self.by_api_version.entry(kind.api_version.clone()).or_default();
            group.insert(kind.kind.clone(), Arc::new(kind));
        }
        Ok(found)
    }

    /// The kind with exactly this `apiVersion` and name.
    pub fn get(&self, api_version: &str, kind: &str) -> Option<&Kind> {
        self.by_api_version.get(api_version)?.get(kind).map(Arc::as_ref)
    }

    /// The kind of an object.
    pub fn of(&self, object: &Value) -> Option<&Kind> {
        self.get(object["apiVersion"].as_str()?, object["kind"].as_str()?)
    }

    /// Every kind, ordered by `apiVersion` and then by name.
    pub fn kinds(&self) -> impl Iterator<Item = &Kind> {
        self.by_api_version.values().flat_map(BTreeMap::values).map(Arc::as_ref)
    }
}
