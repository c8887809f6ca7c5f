//! What the API server refuses to store.

use std::fmt;

use crossfn_kube::schema::{Kind, Reason, Role, Violation};
use serde_json::Value;

use crate::object::object_at;

/// Why a write did not happen.
#[derive(Debug, PartialEq)]
pub(crate) enum Refusal {
    /// The write was based on an old `resourceVersion`.
    Stale,
    /// It has an undeclared field or a wrong type, so it could not even be merged.
    Malformed(String),
    /// The result failed validation.
    Invalid(String),
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stale => f.write_str("the object has been modified"),
            Self::Malformed(reason) | Self::Invalid(reason) => f.write_str(reason),
        }
    }
}

/// What a schema has against an object.
pub(crate) struct Problems {
    pub certain: Vec<String>,
    /// The rules that could not be evaluated, which a cluster may or may not find broken.
    pub unchecked: Vec<String>,
}

impl From<Vec<Violation>> for Problems {
    fn from(violations: Vec<Violation>) -> Self {
        let texts = |unchecked| {
            let chosen =
                violations.iter().filter(|each| (each.reason == Reason::Unchecked) == unchecked);
            chosen.map(Violation::to_string).collect()
        };
        Self { certain: texts(false), unchecked: texts(true) }
    }
}

/// Checks what is about to be applied.
pub(super) fn check_config(config: &Value, kind: Option<&Kind>) -> Result<(), Refusal> {
    for field in ["apiVersion", "kind"] {
        if config[field].as_str().is_none_or(str::is_empty) {
            return Err(Refusal::Malformed(format!("it has no {field}")));
        }
    }
    let violations = kind.map(|kind| kind.check_apply(config)).unwrap_or_default();
    refuse(Problems::from(violations).certain, Refusal::Malformed)
}

/// Gives the result of an apply its defaults, and validates it. Returns the rules that could not
/// be evaluated.
pub(super) fn admit(
    object: &mut Value,
    old: Option<&Value>,
    kind: &Kind,
) -> Result<Vec<String>, Refusal> {
    // Only the status subresource writes the status, so an apply is not judged by it.
    let status = object_at(object, &[]).remove_entry("status");
    let violations = match kind.role {
        Role::BuiltIn => kind.admit(object, old),
        _ => kind.admit_applied(object, old),
    };
    object_at(object, &[]).extend(status);
    let Problems { certain, unchecked } = violations.into();
    refuse(certain, Refusal::Invalid).map(|()| unchecked)
}

/// Why a user could not create `object`, or turn `old` into it.
pub(crate) fn problems(object: &Value, old: Option<&Value>, kind: &Kind) -> Problems {
    let mut violations = kind.admit(&mut object.clone(), old);
    violations.retain(|violation| !violation.is_under("status"));
    violations.into()
}

/// Why Crossplane could not give `xr` this status.
pub(crate) fn status_problems(xr: &Value, status: &Value, kind: &Kind) -> Problems {
    let mut written = xr.clone();
    written["status"] = status.clone();
    null_emptied(&xr["status"], &mut written["status"]);
    let mut violations = kind.admit_applied(&mut written, Some(xr));
    violations.retain(|violation| violation.is_under("status"));
    violations.into()
}

/// Applying `{}` over an object whose fields were all ours leaves null.
fn null_emptied(old: &Value, new: &mut Value) {
    let (Some(before), Some(after)) = (old.as_object(), new.as_object_mut()) else { return };
    if after.is_empty() && !before.is_empty() {
        *new = Value::Null;
    } else {
        after.iter_mut().for_each(|(name, field)| null_emptied(&old[name], field));
    }
}

fn refuse(problems: Vec<String>, refusal: fn(String) -> Refusal) -> Result<(), Refusal> {
    if problems.is_empty() { Ok(()) } else { Err(refusal(problems.join("; "))) }
}
