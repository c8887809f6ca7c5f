//! Finds the schema of each resource, and checks the resource against it.

use crossfn_harness::internal::object::{RESOURCE_KEY, annotation, text};
use crossfn_harness::internal::schemas;
use crossfn_kube::schema::{Kind, Reason, Schemas, Violation};
use crossfn_kube::yaml::Document;
use crossfn_kube::{Diagnostic, did_you_mean};
use serde_json::Value;

use super::report::{Checked, Fault, Status};

pub struct Checker {
    schemas: Schemas,
    /// For when Crossplane's own CRD of a Composition is not among the schemas.
    fallback: Schemas,
}

impl Checker {
    pub fn new(definitions: &[Document]) -> Result<Self, Diagnostic> {
        let mut schemas = schemas::of_builtin_inputs()?;
        schemas::add_all(&mut schemas, definitions)?;
        Ok(Self { schemas, fallback: schemas::of_compositions()? })
    }

    /// The results of the inputs of any steps in `document`, and then its own.
    pub fn check(&self, document: &Document) -> Vec<Checked> {
        let inputs = schemas::step_inputs(document).into_iter();
        let inputs = inputs
            .map(|input| self.judge(&input, self.schemas.of(&input.value), Kind::check_input));
        inputs.chain([self.resource(document)]).collect()
    }

    fn resource(&self, document: &Document) -> Checked {
        let object = &document.value;
        let (None, Some(composition)) = (self.schemas.of(object), self.fallback.of(object)) else {
            return self.judge(document, self.schemas.of(object), admit);
        };
        let mut checked = self.judge(document, Some(composition), admit);
        if let Some(legacy) =
            checked.errors.iter_mut().find(|fault| fault.field == "spec.resources")
        {
            legacy.hint = Some("Crossplane v2 has no Resources mode: run `crossfn convert`".into());
        }
        let composes = &object["spec"]["compositeTypeRef"];
        if checked.status == Status::Valid && self.schemas.of(composes).is_none() {
            checked.status = Status::MissingSchema;
            checked.hint = self.nearest_kind(composes).or_else(|| {
                Some(format!("give the XRD of {}, which it composes", composes["kind"]))
            });
        }
        checked
    }

    fn judge(
        &self,
        document: &Document,
        kind: Option<&Kind>,
        check: fn(&Kind, &Value) -> Vec<Violation>,
    ) -> Checked {
        let object = &document.value;
        let violations = kind.map_or_else(|| missing_identity(object), |kind| check(kind, object));
        let mut errors: Vec<_> = violations.into_iter().map(|v| Fault::new(v, document)).collect();
        errors.sort_by_key(|fault| fault.line);
        let status = match (errors.is_empty(), kind) {
            (false, _) => Status::Invalid,
            (true, Some(_)) => Status::Valid,
            (true, None) => Status::MissingSchema,
        };
        let name = match text(object, "/metadata/name") {
            "" => annotation(object, RESOURCE_KEY),
            name => name,
        };
        Checked {
            api_version: text(object, "/apiVersion").to_owned(),
            kind: text(object, "/kind").to_owned(),
            name: name.to_owned(),
            namespace: text(object, "/metadata/namespace").to_owned(),
            file: document.file().to_owned(),
            line: document.line(),
            hint: kind.is_none().then(|| self.nearest_kind(object)).flatten(),
            status,
            errors,
        }
    }

    fn nearest_kind(&self, object: &Value) -> Option<String> {
        let (api_version, name) = (text(object, "/apiVersion"), text(object, "/kind"));
        let siblings = self.schemas.kinds().filter(|kind| kind.api_version == api_version);
        if let Some(name) = did_you_mean(name, siblings.map(|kind| kind.kind.as_str())) {
            return Some(format!("did you mean `kind: {name}`?"));
        }
        let namesakes = self.schemas.kinds().filter(|kind| kind.kind == name);
        let api_version =
            did_you_mean(api_version, namesakes.map(|kind| kind.api_version.as_str()))?;
        Some(format!("did you mean `apiVersion: {api_version}`?"))
    }
}

fn admit(kind: &Kind, object: &Value) -> Vec<Violation> {
    let mut found = kind.admit(&mut object.clone(), None);
    // Crossplane names a composed resource that has no name.
    if text(object, "/metadata/name").is_empty() && !annotation(object, RESOURCE_KEY).is_empty() {
        found
            .retain(|found| found.path != "metadata.name" || !found.detail.starts_with("Required"));
    }
    found
}

fn missing_identity(object: &Value) -> Vec<Violation> {
    let is_missing = |field: &&str| object[field].as_str().is_none_or(str::is_empty);
    let required = |field: &str| Violation {
        path: field.to_owned(),
        reason: Reason::Invalid,
        detail: "Required value".to_owned(),
        hint: Some("each document must be an object with an apiVersion and a kind".to_owned()),
    };
    ["apiVersion", "kind"].into_iter().filter(is_missing).map(required).collect()
}
