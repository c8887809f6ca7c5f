//! The one store in which a render finds observed resources, required ones and Secrets.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crossfn_kube::schema::{self, Schemas};
use crossfn_kube::{Diagnostic, yaml};
use serde_json::Value;

use crate::engine::Store;
use crate::load;
use crate::object::{ObjectId, entries, items, text};
use crate::redact::Secrets;

pub(super) struct MemoryStore<'a> {
    objects: BTreeMap<ObjectId, &'a Value>,
    schemas: &'a SchemaFiles,
}

impl<'a> MemoryStore<'a> {
    pub fn new(objects: impl IntoIterator<Item = &'a Value>, schemas: &'a SchemaFiles) -> Self {
        let mut store = Self { objects: BTreeMap::new(), schemas };
        store.objects.extend(objects.into_iter().map(|object| (ObjectId::of(object), object)));
        store
    }

    pub fn ids(&self) -> impl Iterator<Item = &ObjectId> {
        self.objects.keys()
    }

    pub fn secrets(&self) -> Secrets {
        let mut secrets = Secrets::default();
        self.objects.values().for_each(|object| secrets.add_object(object));
        secrets
    }
}

impl Store for MemoryStore<'_> {
    fn get(&self, id: &ObjectId) -> Option<Value> {
        self.objects.get(id).copied().cloned()
    }

    fn list(&self, api_version: &str, kind: &str) -> Vec<Value> {
        let first =
            ObjectId { api_version: api_version.into(), kind: kind.into(), ..Default::default() };
        let from_first = self.objects.range(first..);
        let of_kind =
            from_first.take_while(|(id, _)| id.api_version == api_version && id.kind == kind);
        of_kind.map(|(_, &object)| object.clone()).collect()
    }

    fn schema(&self, api_version: &str, kind: &str) -> Result<Option<Value>, Diagnostic> {
        let other = || self.schemas.others.get(api_version, kind).map(|kind| kind.openapi.clone());
        Ok(self.schemas.find(api_version, kind)?.or_else(other))
    }
}

/// OpenAPI v3 documents, as an API server publishes them, and schemas for the kinds that they lack.
#[derive(Clone, Default)]
pub struct SchemaFiles {
    documents: Arc<Vec<(PathBuf, Value)>>,
    others: Schemas,
}

impl SchemaFiles {
    /// Reads every `.json` file in a folder and in the folders below it.
    pub fn load(folder: &Path) -> Result<Self, Diagnostic> {
        let mut documents = Vec::new();
        read_json_below(folder, &mut documents)?;
        if documents.is_empty() {
            return Err(Diagnostic::new("there is no .json file in this folder")
                .in_file(folder.display())
                .with_hint("save one with `kubectl get --raw /openapi/v3/apis/GROUP/VERSION`"));
        }
        Ok(Self { documents: Arc::new(documents), others: Schemas::default() })
    }

    /// Whether [`SchemaFiles::load`] takes in `path`, which is somewhere below its folder.
    pub fn reads(path: &Path) -> bool {
        path.is_dir() || is_json(path)
    }

    /// Answers from `others` where no document has the kind.
    pub fn or(self, others: Schemas) -> Self {
        Self { others, ..self }
    }

    /// Looks only in the first document that has any kind of this group and version.
    fn find(&self, api_version: &str, kind: &str) -> Result<Option<Value>, Diagnostic> {
        let wanted = api_version.split_once('/').unwrap_or(("", api_version));
        let mentions = |document: &Value| {
            entries(&document["components"]["schemas"])
                .flat_map(|(_, schema)| items(&schema["x-kubernetes-group-version-kind"]))
                .any(|listed| (text(listed, "/group"), text(listed, "/version")) == wanted)
        };
        let Some((path, document)) = self.documents.iter().find(|(_, document)| mentions(document))
        else {
            return Ok(None);
        };
        schema::openapi_schema(document, api_version, kind).map_err(|error| {
            Diagnostic::new(format!("cannot read the schema of {kind}: {error}"))
                .in_file(path.display())
                .with_hint("save the whole document as the API server gives it")
        })
    }
}

fn is_json(path: &Path) -> bool {
    path.extension().is_some_and(|suffix| suffix == "json")
}

fn read_json_below(folder: &Path, documents: &mut Vec<(PathBuf, Value)>) -> Result<(), Diagnostic> {
    for path in load::folder_entries(folder)? {
        if path.is_dir() && !path.is_symlink() {
            read_json_below(&path, documents)?;
        } else if is_json(&path) {
            let document = yaml::read_value(&path.to_string_lossy(), &yaml::read_bytes(&path)?)?;
            documents.push((path, document.value));
        }
    }
    Ok(())
}
