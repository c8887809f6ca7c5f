//! Renders an Operation, or the one that a CronOperation or a WatchOperation would create.

use std::collections::BTreeMap;

use crossfn_kube::Diagnostic;
use crossfn_kube::yaml::Document;
use serde_json::{Map, Value, json};

use super::output::{context_document, result_document};
use super::store::MemoryStore;
use super::{Include, NOW, Surroundings, errors, explain, warnings};
use crate::engine::{self, Operated, Pipeline, Step, Store};
use crate::functions::Functions;
use crate::object::{ObjectId, items, set, text};
use crate::redact::Secrets;
use crate::{lint, load};

const API_VERSION: &str = "ops.crossplane.io/v1alpha1";

/// The inputs of an Operation's render.
#[derive(Clone)]
pub struct OperationRender {
    /// An Operation, a CronOperation or a WatchOperation.
    pub operation: Document,
    /// The object that every step is given as the watched resource.
    pub watched: Option<Value>,
    /// Everything else.
    pub surroundings: Surroundings,
}

/// The result of an Operation's render.
pub struct RenderedOperation {
    /// What the Operation did.
    pub operated: Operated,
    /// What a cluster would do that the output does not show.
    pub warnings: Vec<String>,
    context: Map<String, Value>,
    pub(super) secrets: Secrets,
    /// Those of its resources that were given as existing, by key.
    pub(super) existing: BTreeMap<String, Value>,
}

impl OperationRender {
    /// Renders. A pipeline that fails is no error here, so that it can be explained: see `check`.
    pub fn attempt(&self, functions: &Functions) -> Result<RenderedOperation, Diagnostic> {
        let mut operation = self.to_operation()?;
        set(&mut operation, &["metadata", "resourceVersion"], "999");
        if let Some(watched) = &self.watched {
            require_watched(&mut operation, watched);
        }
        let document = Document::from_value(self.operation.file(), operation);
        let Surroundings { objects, schemas, context, timeout } = &self.surroundings;
        let store = MemoryStore::new(objects.iter().chain(&self.watched), schemas);
        let steps = &Step::all_of(&document, "spec.pipeline")?;
        let pipeline = Pipeline { steps, functions, store: &store, context, timeout: *timeout };
        let mut operated = engine::run_operation(document.value, &pipeline, NOW);
        if let Some(error) = &mut operated.failure {
            errors::hide_secrets(error, &store, &operated.steps);
        }

        let mut warnings =
            Vec::from_iter(warnings::of_watch(&self.operation.value, self.watched.as_ref()));
        warnings.extend(warnings::of_steps(&operated.steps, &store));
        warnings.extend(
            operated.resources.iter().flat_map(|(key, object)| lint::resource(key, object)),
        );
        let existing = operated
            .resources
            .iter()
            .filter_map(|(key, object)| Some((key.clone(), store.get(&ObjectId::of(object))?)));
        Ok(RenderedOperation {
            existing: existing.collect(),
            operated,
            warnings,
            context: context.clone(),
            secrets: store.secrets(),
        })
    }

    /// The steps as they are written.
    pub fn steps(&self) -> Result<Vec<Step>, Diagnostic> {
        Step::all_of(&self.operation, self.pipeline_field()?)
    }

    fn pipeline_field(&self) -> Result<&'static str, Diagnostic> {
        let written = &self.operation.value;
        match (text(written, "/apiVersion"), text(written, "/kind")) {
            (API_VERSION, "Operation") => Ok("spec.pipeline"),
            (API_VERSION, "CronOperation" | "WatchOperation") => {
                Ok("spec.operationTemplate.spec.pipeline")
            }
            _ => Err(load::wrong_kind(&self.operation, &format!("an Operation of {API_VERSION}"))),
        }
    }

    fn to_operation(&self) -> Result<Value, Diagnostic> {
        if self.steps()?.is_empty() {
            let error = self.operation.error(self.pipeline_field()?, "the pipeline has no steps");
            return Err(error.with_hint("give it a step with a functionRef"));
        }
        let written = &self.operation.value;
        if written["kind"] == "Operation" {
            return Ok(written.clone());
        }
        let template = &written["spec"]["operationTemplate"];
        let mut operation =
            json!({"apiVersion": API_VERSION, "kind": "Operation", "spec": template["spec"]});
        set(&mut operation, &["metadata"], template["metadata"].clone());
        let name = text(written, "/metadata/name");
        if !name.is_empty() {
            set(&mut operation, &["metadata", "name"], name);
        }
        Ok(operation)
    }
}

fn require_watched(operation: &mut Value, watched: &Value) {
    let mut requirement = ObjectId::of(watched).to_reference();
    requirement["requirementName"] = "ops.crossplane.io/watched-resource".into();
    for step in pipeline_of(operation).into_iter().flatten() {
        let mut required = items(&step["requirements"]["requiredResources"]).to_vec();
        required.push(requirement.clone());
        set(step, &["requirements", "requiredResources"], required);
    }
}

fn pipeline_of(operation: &mut Value) -> Option<&mut Vec<Value>> {
    operation.pointer_mut("/spec/pipeline")?.as_array_mut()
}

impl RenderedOperation {
    /// The pipeline's error, if it failed.
    pub fn check(&self) -> Result<(), Diagnostic> {
        self.operated.failure.clone().map_or(Ok(()), Err)
    }

    /// For each step, its time, its sizes and what it changed, with secrets redacted.
    pub fn explain(&self) -> String {
        explain::steps(&self.operated.steps, &self.context, &self.secrets)
    }

    /// The Operation, the resources that it applies by key, and whatever else is to be included.
    pub fn documents(&self, include: Include) -> Vec<Value> {
        let mut operation = self.operated.operation.clone();
        // `crossplane` passes context through steps of its own, and prints them.
        let step = |name, mode| {
            json!({
                "step": format!("crossplane-render-{name}-context"),
                "functionRef": {"name": "crossplane-render-context"},
                "input": {"mode": mode},
            })
        };
        if let Some(steps) = pipeline_of(&mut operation) {
            steps.splice(..0, (!self.context.is_empty()).then(|| step("inject", "Seed")));
            steps.extend(include.context.then(|| step("extract", "Capture")));
        }
        let mut documents = vec![operation];
        documents.extend(self.operated.resources.values().cloned());
        if include.results {
            documents.extend(self.operated.events.iter().map(result_document));
        }
        if include.context {
            documents.extend(self.operated.context.as_ref().map(context_document));
        }
        documents
    }
}
