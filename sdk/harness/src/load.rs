//! Reads users' files.

use std::path::{Path, PathBuf};

use crossfn_kube::Diagnostic;
use crossfn_kube::yaml::{self, Document};
use serde_json::Value;

use crate::functions::FunctionManifest;
use crate::object::{ObjectId, controller, group, is_secret, set, text};

/// The `apiVersion` of the Result and Context documents that render prints.
pub const RENDER_API_VERSION: &str = "render.crossplane.io/v1beta1";

/// The objects in a file, or in the YAML files directly inside a folder, in order of name.
pub fn documents(path: &Path) -> Result<Vec<Document>, Diagnostic> {
    let mut documents = Vec::new();
    for file in yaml_files(path)? {
        for document in yaml::read_file(&file)? {
            documents.push(require_object(document)?);
        }
    }
    Ok(documents)
}

/// As [`documents`], without their places.
pub fn objects(path: &Path) -> Result<Vec<Value>, Diagnostic> {
    Ok(documents(path)?.into_iter().map(|document| document.value).collect())
}

/// The first object in a file, which should be `expected`, such as "an XR".
pub fn first(path: &Path, expected: &str) -> Result<Document, Diagnostic> {
    let document = yaml::read_file(path)?.into_iter().next().ok_or_else(|| {
        Diagnostic::new(format!("expected {expected}, but the file holds no object"))
            .in_file(path.display())
            .with_hint("check that the file is saved and not commented out")
    })?;
    require_object(document)
}

/// The XR or claim in a file.
pub fn composite(path: &Path) -> Result<Value, Diagnostic> {
    require_composite(first(path, "an XR")?)
}

/// Refuses a document that cannot be an XR or a claim.
pub fn require_composite(document: Document) -> Result<Value, Diagnostic> {
    let id = ObjectId::of(&document.value);
    let is_definition = matches!(
        (group(&id.api_version), id.kind.as_str()),
        ("apiextensions.crossplane.io", "Composition" | "CompositeResourceDefinition")
            | ("pkg.crossplane.io", "Function")
            | ("ops.crossplane.io", _)
    );
    if is_definition {
        return Err(wrong_kind(&document, "an XR"));
    }
    if id.name.is_empty() {
        let error = document.error("metadata.name", "the XR has no name, or one that is not text");
        return Err(error.with_hint("composed resources are named after it, so set metadata.name"));
    }
    Ok(document.value)
}

/// The Functions in a file or folder.
pub fn function_manifests(path: &Path) -> Result<Vec<FunctionManifest>, Diagnostic> {
    documents(path)?.iter().map(FunctionManifest::new).collect()
}

/// The Secrets in a file or folder.
pub fn credentials(path: &Path) -> Result<Vec<Value>, Diagnostic> {
    let secrets = documents(path)?.into_iter().map(|document| match is_secret(&document.value) {
        true => Ok(document.value),
        false => Err(wrong_kind(&document, "a Secret").with_hint("pass other objects with -e")),
    });
    secrets.collect()
}

/// The composed resources in render's own output or in a dump of a cluster. An XR without a UID
/// takes the one by which they know it.
pub fn observed(mut objects: Vec<Value>, xr: &mut Value) -> Vec<Value> {
    let id = ObjectId::of(xr);
    objects
        .retain(|object| object["apiVersion"] != RENDER_API_VERSION && ObjectId::of(object) != id);
    if text(xr, "/metadata/uid").is_empty() {
        let owners = objects.iter().filter_map(controller).filter(|owner| is_owner(owner, &id));
        if let Some(uid) = owners.map(|owner| text(owner, "/uid")).find(|uid| !uid.is_empty()) {
            set(xr, &["metadata", "uid"], uid);
        }
    }
    objects
}

/// Whether an owner reference has the `apiVersion`, kind and name of `id`.
pub fn is_owner(owner: &Value, id: &ObjectId) -> bool {
    owner["apiVersion"] == id.api_version && owner["kind"] == id.kind && owner["name"] == id.name
}

/// The error for a document that is not `expected`, with a guess at how it got there.
pub fn wrong_kind(document: &Document, expected: &str) -> Diagnostic {
    let id = ObjectId::of(&document.value);
    let hint = match id.kind.as_str() {
        "CompositeResourceDefinition" => "pass an XRD with --xrd",
        "Operation" | "CronOperation" | "WatchOperation" => {
            "render it with `crossfn operation render OPERATION [FUNCTIONS]`"
        }
        "Provider" | "Configuration" | "DeploymentRuntimeConfig" => "move it to another file",
        _ => "are the arguments swapped? The order is XR, Composition, Functions",
    };
    let message = format!("expected {expected}, but found {id} of {}", id.api_version);
    document.error("kind", message).with_hint(hint)
}

/// Refuses a document that lacks what every Kubernetes object has.
pub fn require_object(document: Document) -> Result<Document, Diagnostic> {
    let hint = "each document must be a Kubernetes object, with an apiVersion and a kind";
    if !document.value.is_object() {
        return Err(document.error("", "this document is not an object").with_hint(hint));
    }
    if text(&document.value, "/kind").is_empty() {
        return Err(document.error("kind", "this object has no kind").with_hint(hint));
    }
    Ok(document)
}

/// Everything directly inside a folder, in order of name.
pub fn folder_entries(folder: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    let mut paths = std::fs::read_dir(folder)
        .and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>, _>>())
        .map_err(|error| Diagnostic::io("list", folder, &error))?;
    paths.sort();
    Ok(paths)
}

fn yaml_files(path: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = folder_entries(path)?;
    files.retain(|file| {
        file.extension().is_some_and(|suffix| suffix == "yaml" || suffix == "yml") && !file.is_dir()
    });
    if files.is_empty() {
        return Err(Diagnostic::new("this folder has no .yaml or .yml file")
            .in_file(path.display())
            .with_hint("folders inside it are not searched"));
    }
    Ok(files)
}
