//! The examples that a package carries for marketplaces to show.

use std::path::Path;

use crossfn_harness::internal::report::{REDACTED, masked, rewrite, take_credentials};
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
    for file in super::yaml_files(&folder, 0)? {
        for document in yaml::read_file(&file)? {
            if document.value["kind"] == "Secret" {
                console::note(format!("a Secret in {} is left out of the package", file.display()));
            } else if ["apiVersion", "kind"]
                .iter()
                .all(|field| document.value.get(field).is_some_and(Value::is_string))
            {
                let mut public = masked(&document.value);
                rewrite(&mut public, &hide_manifest, &str::to_owned);
                take_credentials(&mut public);
                if public != document.value {
                    let file = file.display();
                    console::note(format!("the secrets inside an object in {file} are redacted"));
                }
                objects.push(public);
            }
        }
    }
    Ok((!objects.is_empty()).then(|| yaml::to_stream(&objects)))
}

/// Redacts a string that is a manifest with a Secret's values, as kubectl's annotation may be.
fn hide_manifest(text: &str) -> String {
    let has_values = |manifest: &Value| masked(manifest) != *manifest;
    // A template says where values come from, so it loses only those that are written into it.
    let is_secret = text.contains("Secret")
        && !text.contains("{{")
        && yaml::values(text).unwrap_or_default().iter().any(has_values);
    if is_secret { REDACTED } else { text }.to_owned()
}
