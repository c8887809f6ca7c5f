//! Snapshots: the XR and its resources, kept in a file.

use std::fs;
use std::path::{Path, PathBuf};

use crossfn_kube::{Diagnostic, yaml};
use serde_json::Value;
use similar::TextDiff;

use crate::Rendered;
use crate::world::without_bookkeeping;

/// Keeps a file's name within what file systems allow.
const LONGEST_SLUG: usize = 60;

pub(super) fn path(suite: &Path, case: &str, step: Option<usize>) -> PathBuf {
    let name = suite.file_stem().unwrap_or_default().to_string_lossy();
    let step = step.map(|index| format!(".step-{}", index + 1)).unwrap_or_default();
    let folder = suite.with_file_name("snapshots").join(name.trim_end_matches(".test"));
    folder.join(format!("{}{step}.yaml", slug(case)))
}

pub(super) fn slug(name: &str) -> String {
    let words: Vec<_> =
        name.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let slug: String = words.join("-").to_lowercase().chars().take(LONGEST_SLUG).collect();
    if slug.is_empty() { "case".to_owned() } else { slug }
}

/// Says how the snapshot differs, if it does. Its layout and comments do not count.
pub(super) fn compare(path: &Path, rendered: &Rendered) -> Option<String> {
    let hint = "hint: if this is right, run `crossfn test --update`";
    let saved = match yaml::read_file(path) {
        Ok(documents) => documents
            .iter()
            .map(|document| rendered.redactor.object(&document.value))
            .collect::<Vec<_>>(),
        Err(_) if !path.exists() => {
            return Some(format!("{} does not exist\n{hint}", path.display()));
        }
        Err(error) => return Some(error.to_string()),
    };
    let (saved, actual) = (yaml::to_stream(&saved), text(rendered));
    (saved != actual).then(|| {
        let diff = TextDiff::from_lines(&saved, &actual);
        format!(
            "differs from {} (- saved, + actual)\n{}{hint}",
            path.display(),
            diff.unified_diff()
        )
    })
}

pub(super) fn write(path: &Path, rendered: &Rendered) -> Result<(), Diagnostic> {
    let folder = path.parent().unwrap_or(path);
    let written = fs::create_dir_all(folder).and_then(|()| fs::write(path, text(rendered)));
    written.map_err(|error| Diagnostic::io("write", path, &error))
}

fn text(rendered: &Rendered) -> String {
    let objects = std::iter::once(&rendered.xr).chain(rendered.resources.values());
    let stable = |object| {
        let mut object = rendered.redactor.object(&without_bookkeeping(object));
        let conditions = object.pointer_mut("/status/conditions").and_then(Value::as_array_mut);
        for condition in conditions.into_iter().flatten().filter_map(Value::as_object_mut) {
            condition.remove("lastTransitionTime");
            condition.remove("observedGeneration");
        }
        object
    };
    yaml::to_stream(&objects.filter(|object| !object.is_null()).map(stable).collect::<Vec<_>>())
}
