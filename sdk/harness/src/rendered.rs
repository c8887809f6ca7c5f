//! The outcome of one reconcile, for a test to look at.

use std::collections::BTreeMap;
use std::fmt;

use crossfn_kube::Diagnostic;
use crossfn_kube::schema::Schemas;
use crossfn_kube::yaml::Document;
use serde_json::Value;

use crate::engine::Outcome;
use crate::inputs::{Input, Inputs};
use crate::object::{is_secret, items};
use crate::render::{self, OperationRender, Render, SchemaFiles, Surroundings};
use crate::simulate::{Redactor, Simulation, StepResult, held_keys, is_ready, no_such_resource};
use crate::world::{Id, secret};
use crate::{Error, Result, schemas};

/// What one reconcile asks for. [`Scenario::render`](crate::Scenario::render) makes one.
#[derive(Clone)]
pub struct Rendered {
    pub(crate) xr: Value,
    pub(crate) resources: BTreeMap<String, Value>,
    pub(crate) results: Vec<StepResult>,
    pub(crate) context: Value,
    pub(crate) connection_details: BTreeMap<String, String>,
    pub(crate) held: Vec<String>,
    pub(crate) deleted: Vec<String>,
    /// The keys whose resource changes its kind.
    pub(crate) replaced: Vec<String>,
    pub(crate) failure: Option<String>,
    pub(crate) redactor: Redactor,
}

impl Rendered {
    /// The whole XR, with its new status.
    pub fn xr(&self) -> &Value {
        &self.xr
    }

    /// Whether the XR's `Ready` condition is True.
    pub fn is_ready(&self) -> bool {
        is_ready(&self.xr)
    }

    /// One of the XR's conditions.
    pub fn condition(&self, kind: &str) -> Option<&Value> {
        items(&self.xr["status"]["conditions"]).iter().find(|each| each["type"] == kind)
    }

    /// A desired resource, by its key or as `Kind/name`.
    pub fn resource(&self, name: &str) -> Result<&Value> {
        let by_identity =
            || self.resources.values().find(|object| Id::of(object).to_string() == name);
        let found = self.resources.get(name).or_else(by_identity);
        found.ok_or_else(|| Error(no_such_resource(name, self.resources.keys())))
    }

    /// The keys of the desired resources.
    pub fn keys(&self) -> Vec<String> {
        self.resources.keys().cloned().collect()
    }

    /// The functions' results.
    pub fn results(&self) -> &[StepResult] {
        &self.results
    }

    /// The context that the last step returned, or null.
    pub fn context(&self) -> &Value {
        &self.context
    }

    /// The keys of the observed resources that Crossplane would delete.
    pub fn deleted(&self) -> &[String] {
        &self.deleted
    }

    fn new(xr: Value, redactor: Redactor) -> Self {
        Self {
            xr,
            resources: BTreeMap::new(),
            results: Vec::new(),
            context: Value::Null,
            connection_details: BTreeMap::new(),
            held: Vec::new(),
            deleted: Vec::new(),
            replaced: Vec::new(),
            failure: None,
            redactor,
        }
    }

    pub(crate) fn of_xr(inputs: &Inputs) -> Result<Self, Diagnostic> {
        let (xr, definitions) = (inputs.read_xr()?, inputs.read_definitions()?);
        // An XRD alone gives defaults, and turns no check on.
        let schemas = match inputs.schemas.is_empty() {
            true => Schemas::default(),
            false => inputs.read_schemas(&definitions)?,
        };
        inputs.check_compositions(&schemas, &definitions)?;
        schemas::refuse(schemas::check_object(
            &schemas,
            &Document::from_value("the XR", xr.clone()),
        ))?;
        let mut render = Render::new(xr, definitions.composition);
        render.xrd = definitions.xrd;
        render.library = definitions.library;
        render.observed = Input::objects(&inputs.observed)?;
        render.surroundings = surroundings(inputs, &schemas)?;
        let outcome = render.attempt(&definitions.functions)?;
        schemas::refuse(outcome.check_against(&schemas).errors)?;

        let redactor = Redactor::of(render.surroundings.objects.iter().chain(&render.observed));
        let mut rendered = Self::new(outcome.reconciled.xr.clone(), redactor);
        rendered.add("", &outcome);
        rendered.failure =
            outcome.check().err().map(|error| rendered.redactor.text(&error.to_string()));
        if let Outcome::Composed(composed) = outcome.reconciled.outcome {
            let own = composed.resources.into_values().map(|desired| desired.object);
            let secrets =
                composed.connection_secret.map_or_else(|| own.collect(), |secret| vec![secret]);
            rendered.connection_details =
                secrets.iter().filter(|each| is_secret(each)).flat_map(secret::data).collect();
            rendered.context = composed.context.unwrap_or_default();
        }
        Ok(rendered)
    }

    fn add(&mut self, prefix: &str, outcome: &render::Rendered) {
        if let Outcome::Composed(composed) = &outcome.reconciled.outcome {
            self.redactor.learn_from_composed(composed);
            let name = |key: &String| format!("{prefix}{key}");
            self.resources.extend(
                composed.resources.iter().map(|(key, each)| (name(key), each.object.clone())),
            );
            self.held.extend(held_keys(&outcome.reconciled.steps, composed).iter().map(name));
            self.deleted.extend(composed.deleted.keys().map(name));
            let replaced = outcome.reconciled.observed.iter().filter(|(key, old)| {
                let new = composed.resources.get(*key);
                new.is_some_and(|new| !Id::of(old).has_kind_of(&Id::of(&new.object)))
            });
            self.replaced.extend(replaced.map(|(key, _)| name(key)));
        }
        self.results.extend(StepResult::all_of(&outcome.reconciled.events, &self.redactor));
        for (key, nested) in &outcome.nested {
            self.add(&format!("{prefix}{key}/"), nested);
        }
    }

    pub(crate) fn of_operation(
        inputs: &Inputs,
        operation: &Input,
        watched: Option<&Input>,
    ) -> Result<Self, Diagnostic> {
        let schemas = schemas::load(&inputs.schemas)?;
        let render = OperationRender {
            operation: operation.first("an Operation")?,
            watched: watched
                .map(|watched| watched.first("the watched resource"))
                .transpose()?
                .map(|each| each.value),
            surroundings: surroundings(inputs, &schemas)?,
        };
        schemas::refuse(schemas::check_inputs(&schemas, &render.operation))?;
        let outcome = render.attempt(&inputs.read_functions()?)?;
        schemas::refuse(outcome.check_against(&schemas).errors)?;
        let operated = outcome.operated;
        let mut redactor = Redactor::of(render.surroundings.objects.iter().chain(&render.watched));
        operated.resources.values().for_each(|object| redactor.learn_from_desired(object));
        Ok(Self {
            resources: operated.resources,
            results: StepResult::all_of(&operated.events, &redactor),
            context: operated.context.unwrap_or_default(),
            failure: operated.failure.map(|error| redactor.text(&error.to_string())),
            ..Self::new(operated.operation, redactor)
        })
    }

    /// The state that a simulation has come to, in the same form.
    pub(crate) fn of_simulation(simulation: &Simulation) -> Self {
        let cluster = &simulation.cluster;
        let failures: Vec<_> =
            cluster.passes.values().filter_map(|pass| pass.failure.as_deref()).collect();
        let context = cluster.passes.get(&cluster.root).and_then(|pass| pass.context.clone());
        Self {
            xr: simulation.xr().clone(),
            resources: cluster
                .existing()
                .into_iter()
                .map(|(key, object)| (key, Value::clone(&object)))
                .collect(),
            results: simulation.results().to_vec(),
            context: context.unwrap_or_default(),
            connection_details: simulation.connection_details(),
            held: simulation.held(),
            deleted: Vec::new(),
            replaced: Vec::new(),
            failure: (!failures.is_empty()).then(|| failures.join("\n")),
            redactor: cluster.redactor.clone(),
        }
    }
}

fn surroundings(inputs: &Inputs, schemas: &Schemas) -> Result<Surroundings, Diagnostic> {
    Ok(Surroundings {
        objects: inputs.read_surroundings()?,
        context: inputs.context.clone(),
        timeout: inputs.timeout(),
        schemas: SchemaFiles::default().or(schemas.clone()),
    })
}

/// Leaves out the objects, as some are Secrets.
impl fmt::Debug for Rendered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Rendered")
            .field("keys", &self.keys())
            .field("results", &self.results)
            .finish_non_exhaustive()
    }
}
