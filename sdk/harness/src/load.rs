//! Reads users' files.

use std::path::{Path, PathBuf};

use crossfn_kube::yaml::{self, Document};
use crossfn_kube::{Diagnostic, did_you_mean};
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
    first_of(yaml::read_file(path)?, path, expected)
}

/// As [`first`], for a file that has been read. It may be a pipe, which cannot be read again.
pub fn first_of(
    documents: Vec<Document>,
    path: &Path,
    expected: &str,
) -> Result<Document, Diagnostic> {
    let document = documents.into_iter().next().ok_or_else(|| {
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

/// The Secrets in a file or folder. Errors give a place and never what is written there, since a
/// file that is no manifest may be a password from its first byte.
pub fn credentials(path: &Path) -> Result<Vec<Value>, Diagnostic> {
    let mut secrets = Vec::new();
    for file in yaml_files(path)? {
        let documents = yaml::read_file(&file).map_err(|error| match error.line() {
            Some(_) => error.reworded("this is not valid YAML or JSON"),
            None => error,
        })?;
        for document in documents {
            if !is_secret(&document.value) {
                return Err(document.error("", "").reworded("expected a Secret").with_hint(
                    "write `apiVersion: v1`, `kind: Secret` and base64 `data`; \
                     pass other objects with -e",
                ));
            }
            secrets.push(document.value);
        }
    }
    Ok(secrets)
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

/// The error for a document that is not `expected`, with a guess at how it got there. The second
/// word of `expected` is the kind, as in "a Function of pkg.crossplane.io/v1".
pub fn wrong_kind(document: &Document, expected: &str) -> Diagnostic {
    let id = ObjectId::of(&document.value);
    let message = format!("expected {expected}, but found {id} of {}", id.api_version);
    let error = document.error("kind", message);
    let wanted = expected.split(' ').nth(1).unwrap_or_default();
    let kinds: &[&str] = match wanted {
        "XR" => &[],
        "Operation" => &["Operation", "CronOperation", "WatchOperation"],
        _ => &[wanted],
    };
    if kinds.contains(&id.kind.as_str()) {
        return error.with_hint("correct its apiVersion");
    }
    if let Some(meant) = did_you_mean(&id.kind, kinds.iter().copied()) {
        return error.with_hint(format!("did you mean `kind: {meant}`?"));
    }
    error.with_hint(match id.kind.as_str() {
        _ if wanted == "Operation" => {
            "the arguments are an Operation, CronOperation or WatchOperation, then Functions"
        }
        "CompositeResourceDefinition" => "pass an XRD with --xrd",
        "Provider" | "Configuration" | "DeploymentRuntimeConfig" => "move it to another file",
        _ if wanted == "Function" => "are the arguments swapped? The Functions come last",
        "Operation" | "CronOperation" | "WatchOperation" => {
            "render it with `crossfn operation render OPERATION [FUNCTIONS]`"
        }
        _ => "are the arguments swapped? The order is XR, Composition, Functions",
    })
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

/// Whether [`documents`] of `folder` takes in `path`.
pub fn reads(folder: &Path, path: &Path) -> bool {
    path.parent() == Some(folder) && is_yaml_file(path)
}

fn is_yaml_file(path: &Path) -> bool {
    path.extension().is_some_and(|suffix| suffix == "yaml" || suffix == "yml") && !path.is_dir()
}

fn yaml_files(path: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    if !path.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let mut files = folder_entries(path)?;
    files.retain(|file| is_yaml_file(file));
    if files.is_empty() {
        return Err(Diagnostic::new("this folder has no .yaml or .yml file")
            .in_file(path.display())
            .with_hint("folders inside it are not searched"));
    }
    Ok(files)
}
