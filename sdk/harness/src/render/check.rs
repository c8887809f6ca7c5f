//! Checks what a render would write against schemas.

use std::collections::BTreeSet;

use crossfn_kube::Diagnostic;
use crossfn_kube::schema::{Kind, Reason, Schemas, Violation};
use serde_json::Value;

use super::{Rendered, RenderedOperation};
use crate::engine::Outcome;
use crate::object::text;
use crate::redact::Secrets;

pub(super) const RESOURCE_HINT: &str = "correct the step that composes it";

/// What the schemas say of a render.
#[derive(Default)]
pub struct SchemaFindings {
    /// What a cluster would refuse or prune.
    pub errors: Vec<Diagnostic>,
    /// The kinds that have no schema, each as its name and `apiVersion`.
    pub unchecked: BTreeSet<String>,
}

impl Rendered {
    /// Checks the XR's status and each composed resource, in nested XRs too.
    pub fn check_against(&self, schemas: &Schemas) -> SchemaFindings {
        let Outcome::Composed(composed) = &self.reconciled.outcome else {
            return SchemaFindings::default();
        };
        let objects = composed.resources.values().map(|desired| &desired.object);
        let mut check = Check::new(schemas, &self.secrets, objects);
        check.status(&self.input, composed.status.as_ref());
        for (key, desired) in &composed.resources {
            check.resource(key, &desired.object, self.reconciled.observed.get(key));
        }
        let mut findings = check.findings;
        for (key, nested) in &self.nested {
            let SchemaFindings { errors, unchecked } = nested.check_against(schemas);
            let in_nested = |error: Diagnostic| error.context(format_args!("nested XR {key:?}"));
            findings.errors.extend(errors.into_iter().map(in_nested));
            findings.unchecked.extend(unchecked);
        }
        findings
    }
}

impl RenderedOperation {
    /// Checks each resource, which may be only a part of an object that exists.
    pub fn check_against(&self, schemas: &Schemas) -> SchemaFindings {
        let mut check = Check::new(schemas, &self.secrets, self.operated.resources.values());
        for (key, object) in &self.operated.resources {
            check.part(key, object, self.existing.get(key));
        }
        check.findings
    }
}

struct Check<'a> {
    schemas: &'a Schemas,
    secrets: Secrets,
    findings: SchemaFindings,
}

impl<'a> Check<'a> {
    fn new(schemas: &'a Schemas, given: &Secrets, made: impl Iterator<Item = &'a Value>) -> Self {
        let mut secrets = given.clone();
        made.for_each(|object| secrets.add_object(object));
        Self { schemas, secrets, findings: SchemaFindings::default() }
    }

    fn kind_of(&mut self, object: &Value) -> Option<&'a Kind> {
        let kind = self.schemas.of(object);
        if kind.is_none() {
            let (name, api_version) = (text(object, "/kind"), text(object, "/apiVersion"));
            self.findings.unchecked.insert(format!("{name} of {api_version}"));
        }
        kind
    }

    fn status(&mut self, xr: &Value, status: Option<&Value>) {
        let (Some(kind), Some(status)) = (self.kind_of(xr), status) else { return };
        let mut written = xr.clone();
        written["status"] = status.clone();
        for violation in refused_or_pruned(kind, &written, None) {
            let hint = match violation.reason {
                Reason::UnknownField => {
                    "declare the field in the XRD, or a cluster will not store it"
                }
                _ => "a cluster would refuse the whole status for this",
            };
            if violation.is_under("status") {
                self.report("the XR", violation, hint);
            }
        }
    }

    fn resource(&mut self, key: &str, desired: &Value, observed: Option<&Value>) {
        let Some(kind) = self.kind_of(desired) else { return };
        // What others have set counts towards required fields, and rules may forbid a change.
        let mut old = observed.filter(|old| old["apiVersion"] == desired["apiVersion"]).cloned();
        if let Some(old) = &mut old {
            kind.admit(old, None);
        }
        let mut merged = old.clone().unwrap_or_default();
        crossfn::merge(&mut merged, desired.clone());
        let mut found = refused_or_pruned(kind, &merged, old.as_ref());
        found.retain(|violation| !violation.is_under("status"));
        self.report_resource(key, found);
    }

    fn part(&mut self, key: &str, part: &Value, existing: Option<&Value>) {
        let Some(kind) = self.kind_of(part) else { return };
        let mut found = match existing.cloned() {
            Some(mut old) => {
                kind.admit(&mut old, None);
                refused_or_pruned(kind, &kind.merged(&old, part), Some(&old))
            }
            None => [kind.silently_pruned(part), kind.check_part(part)].concat(),
        };
        // An apply must be able to read a status, but does not store it.
        found.retain(|violation| {
            !violation.is_under("status")
                || !matches!(violation.reason, Reason::Invalid | Reason::Rule)
        });
        self.report_resource(key, found);
    }

    fn report_resource(&mut self, key: &str, found: Vec<Violation>) {
        for violation in found {
            self.report(&format!("resource {key:?}"), violation, RESOURCE_HINT);
        }
    }

    fn report(&mut self, subject: &str, mut violation: Violation, hint: &str) {
        // A secret may have been copied into any field, and messages put values in quotes.
        let mut pieces: Value = violation.detail.split('"').collect();
        self.secrets.hide(&mut pieces);
        let pieces = pieces.as_array().into_iter().flatten().filter_map(Value::as_str);
        let mut detail = Value::from(pieces.collect::<Vec<_>>().join("\""));
        self.secrets.hide(&mut detail);
        violation.detail = detail.as_str().unwrap_or_default().to_owned();

        let error = Diagnostic::new(violation.to_string()).context(subject);
        self.findings.errors.push(error.with_hint(violation.hint.as_deref().unwrap_or(hint)));
    }
}

/// What an apply is refused for, and the fields that it loses without a word.
fn refused_or_pruned(kind: &Kind, object: &Value, old: Option<&Value>) -> Vec<Violation> {
    [kind.silently_pruned(object), kind.admit_applied(&mut object.clone(), old)].concat()
}
