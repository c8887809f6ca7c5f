//! The XR controller: runs the engine, and writes what it asks for as a cluster would.

use std::collections::BTreeSet;
use std::sync::Arc;

use crossfn_kube::Diagnostic;
use serde_json::{Value, json};

use super::composed::{Stop, held_keys, manager_of};
use super::log::StepResult;
use super::{Cluster, Definitions, Finding, Problem, is_paused, set_condition};
use crate::composition::Composition;
use crate::engine::{Composed, Engine, Event, Failure, Outcome, Reconciled, conditions};
use crate::object::{COMPOSITE_LABEL, object_at, set};
use crate::world::admission::{self, Problems};
use crate::world::{self, Id, NOW, World};
use crate::xrd::Layout;

pub(super) const COMPOSITE_FINALIZER: &str = "composite.apiextensions.crossplane.io";
pub(super) const MANAGER: &str = "crossplane";

/// Keeps a Composition that composes its own kind from going on for ever.
const DEEPEST_NESTING: usize = 16;
/// The same, for one that composes several of its own kind.
const MOST_XRS: usize = 500;
const NESTING_HINT: &str = "check whether a Composition composes its own kind without end";

/// What the last reconcile of one XR left to be known.
#[derive(Clone, Default)]
pub(crate) struct Pass {
    /// How many XRs are above this one.
    depth: usize,
    /// Whether it got as far as writing the XR's status.
    pub completed: bool,
    pub results: Vec<StepResult>,
    pub failure: Option<String>,
    /// What to do about the failure.
    pub hint: Option<String>,
    /// Whether the failure came before anything was applied, from running the pipeline.
    pub pipeline_failed: bool,
    /// The keys that name an object which a later key names too.
    pub shadowed: Vec<(Id, String)>,
    /// What is wrong for as long as nothing changes.
    pub findings: Vec<Finding>,
    pub held: Vec<String>,
    /// The resources that the pipeline did not call ready.
    pub unready: Vec<Id>,
    /// The objects that its requirements found.
    pub required: BTreeSet<Id>,
    pub context: Option<Value>,
}

impl Cluster {
    /// Reconciles an XR, and returns the XRs that it composes.
    pub(super) fn reconcile_composite(&mut self, id: &Id) -> Vec<Id> {
        self.world.update(id, MANAGER, |xr| {
            if !is_paused(xr) && !world::is_terminating(xr) {
                world::add_finalizer(xr, COMPOSITE_FINALIZER);
            }
        });
        let Some(xr) = self.world.get(id).cloned() else { return Vec::new() };
        let depth = self.passes.get(id).map_or(0, |last| last.depth);
        let definitions = Arc::clone(&self.definitions);
        let mut pass = match self.composition(&definitions, &xr, depth) {
            Ok(composition) => self.run(&definitions, composition, &xr),
            Err(error) => {
                let message = error.message().to_owned();
                self.world.update(id, MANAGER, |xr| {
                    set_condition(xr, "Synced", false, "ReconcileError", &message)
                });
                let hint = error.hint().map(str::to_owned);
                Pass { failure: Some(message), hint, ..Pass::default() }
            }
        };
        pass.depth = depth;
        pass.failure = pass.failure.map(|failure| self.redactor.text(&failure));
        self.log.results.extend(pass.results.iter().cloned());
        self.log.failures.extend(pass.failure.clone());
        self.passes.insert(id.clone(), pass);

        let is_composite =
            |child: &Id| self.world.get(child).is_some_and(|child| definitions.composes(child));
        let mut nested = self.world.get(id).map(|xr| super::references(xr)).unwrap_or_default();
        nested.retain(is_composite);
        for child in &nested {
            self.passes
                .entry(child.clone())
                .or_insert_with(|| Pass { depth: depth + 1, ..Pass::default() });
        }
        nested
    }

    /// Whether there are too many XRs to go on. That is then the one failure.
    pub(super) fn gives_up(&mut self) -> bool {
        if self.passes.len() <= MOST_XRS {
            return false;
        }
        self.passes
            .values_mut()
            .for_each(|pass| *pass = Pass { depth: pass.depth, ..Pass::default() });
        let failure = format!("there are more than {MOST_XRS} XRs, counting nested ones");
        self.log.failures = vec![failure.clone()];
        let root = self.passes.entry(self.root.clone()).or_default();
        (root.failure, root.hint) = (Some(failure), Some(NESTING_HINT.to_owned()));
        true
    }

    /// Takes what the pipeline returns now to be what Crossplane last applied, for resources that
    /// were saved without `managedFields`.
    pub fn assume_applied(&mut self) {
        let definitions = Arc::clone(&self.definitions);
        for xr in
            self.world.get(&self.root).cloned().into_iter().chain(self.resources().into_values())
        {
            let Ok(composition) = self.composition(&definitions, &xr, 0) else { continue };
            let reconciled =
                engine(&definitions, composition, &self.world, &xr).reconcile(Value::clone(&xr));
            let Outcome::Composed(composed) = reconciled.outcome else { continue };
            for desired in composed.resources.values() {
                self.world.assume_applied(&desired.object, &manager_of(&xr));
            }
        }
    }

    fn composition<'a>(
        &self,
        all: &'a Definitions,
        xr: &Value,
        depth: usize,
    ) -> Result<&'a Composition, Diagnostic> {
        if depth > DEEPEST_NESTING {
            return Err(Diagnostic::new(format!(
                "XRs are nested more than {DEEPEST_NESTING} deep"
            ))
            .with_hint(NESTING_HINT));
        }
        if Id::of(xr) == self.root {
            return Ok(&all.composition);
        }
        let selected = Composition::select(&all.library.compositions, xr, all.xrd(xr))?;
        selected.ok_or_else(|| Diagnostic::new("no Composition is for this version of the XR"))
    }

    fn run(&mut self, definitions: &Definitions, composition: &Composition, xr: &Value) -> Pass {
        let reconciled = engine(definitions, composition, &self.world, xr).reconcile(xr.clone());
        let Reconciled { xr: mut next, seen, mut events, steps, outcome, .. } = reconciled;
        let required = steps.iter().flat_map(|step| &step.found).map(Id::from).collect();
        let mut pass = Pass { required, ..Pass::default() };
        match outcome {
            Outcome::Paused | Outcome::Deleting => {}
            Outcome::Failed(failure) => {
                pass.failure = Some(failure.error.message().to_owned());
                pass.hint = failure.error.hint().map(str::to_owned);
                pass.pipeline_failed = true;
            }
            Outcome::Composed(composed) => {
                self.redactor.learn_from_composed(&composed);
                let references =
                    Layout::of(definitions.xrd(xr)).field(&next, "resourceRefs").clone();
                let mut stopped = seen.clone();
                let written = self.check_scopes(xr, &composed).and_then(|()| {
                    self.delete_dropped(&composed.deleted)?;
                    Layout::of(definitions.xrd(xr)).set(&mut stopped, "resourceRefs", references);
                    self.apply_all(xr, &composed, &held_keys(&steps, &composed), &mut pass)
                });
                match written {
                    Ok(unsynced) => {
                        self.finish(&seen, &mut next, &composed, &unsynced, &mut pass, &mut events)
                    }
                    Err(Stop::Conflict(finding)) => {
                        pass.findings.extend(finding);
                        next = stopped;
                    }
                    Err(Stop::Error(message)) => {
                        let failure = Failure::from(Diagnostic::new(&message));
                        engine(definitions, composition, &self.world, xr).fail(
                            &mut stopped,
                            &failure,
                            &[],
                            &mut events,
                        );
                        pass.failure = Some(message);
                        next = stopped;
                    }
                }
                pass.context = composed.context;
            }
        }
        pass.results = StepResult::all_of(&events, &self.redactor);
        self.world.update(&Id::of(xr), MANAGER, |live| {
            // The XR may have changed meanwhile, as when a Usage among its resources labels it.
            for field in ["spec", "status"] {
                object_at(live, &[]).extend(object_at(&mut next, &[]).remove_entry(field));
            }
            if let Some(name) = next["metadata"]["labels"].get(COMPOSITE_LABEL) {
                set(live, &["metadata", "labels", COMPOSITE_LABEL], name.clone());
            }
        });
        pass
    }

    /// Publishes the connection details, and settles what becomes of the status in `next`.
    fn finish(
        &mut self,
        seen: &Value,
        next: &mut Value,
        composed: &Composed,
        unsynced: &[String],
        pass: &mut Pass,
        events: &mut Vec<Event>,
    ) {
        if let Some(secret) = &composed.connection_secret {
            self.world.publish_connection(seen, &secret["data"]);
        }
        if let Some(handled) = seen["status"].get("lastHandledReconcileAt") {
            set(next, &["status", "lastHandledReconcileAt"], handled.clone());
        }
        if !unsynced.is_empty() {
            let keys = conditions::name_list(unsynced.iter().map(String::as_str));
            set_condition(
                next,
                "Synced",
                false,
                "ReconcileError",
                &format!("Unsynced resources: {keys}"),
            );
        }
        pass.completed = true;
        let id = Id::of(seen);
        let Some((live, kind)) = self.world.get(&id).zip(self.world.schemas.of(seen)) else {
            return;
        };
        for field in kind.silently_pruned(&json!({"status": next["status"]})) {
            let message = format!("the XRD prunes {} of {}", field.path, self.name(&id));
            pass.findings.push(Problem::StatusRejected.found(message));
        }
        if live["status"] == next["status"] {
            return;
        }
        let Problems { certain: problems, unchecked } =
            admission::status_problems(live, &next["status"], kind);
        self.world.unchecked_rules.extend(unchecked);
        if !problems.is_empty() {
            events.push(Event::warning(
                "ComposeResources",
                format!("cannot apply the status: {}", problems.join("; ")),
            ));
            let message = format!(
                "the XRD refuses the status of {}, so all of it freezes, conditions too",
                self.name(&id)
            );
            pass.findings.push(Problem::StatusRejected.found(message).with_details(problems));
            pass.completed = false;
            object_at(next, &[]).remove("status");
        }
    }
}

fn engine<'a>(
    definitions: &'a Definitions,
    composition: &'a Composition,
    world: &'a World,
    xr: &Value,
) -> Engine<'a> {
    Engine {
        composition,
        xrd: definitions.xrd(xr),
        functions: &definitions.functions,
        store: world,
        context: &definitions.context,
        now: NOW,
        timeout: definitions.timeout,
    }
}
