//! The examples that a package carries for marketplaces to show.

use std::path::Path;

use crossfn_kube::{Diagnostic, yaml};
use serde_json::Value;

use crate::console;

/// The Kubernetes objects in `example/` as one stream. A package is public, so Secrets stay out.
pub fn load(dir: &Path) -> Result<Option<String>, Diagnostic> {
    let folder = dir.join("example");
    if !folder.is_dir() {
        return Ok(None);
    }
    let mut objects = Vec::new();
    for file in super::yaml_files(&folder)? {
        for document in yaml::read_file(&file)? {
            if document.value["kind"] == "Secret" {
                console::note(format!("a Secret in {} is left out of the package", file.display()));
            } else if ["apiVersion", "kind"]
                .iter()
                .all(|field| document.value.get(field).is_some_and(Value::is_string))
            {
                objects.push(document.value);
            }
        }
    }
    Ok((!objects.is_empty()).then(|| yaml::to_stream(&objects)))
}
