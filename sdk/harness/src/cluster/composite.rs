//! The XR controller: runs the engine, and writes what it asks for as a cluster would.

use std::sync::Arc;

use crossfn_kube::Diagnostic;
use serde_json::Value;

use super::log::StepResult;
use super::record::{cluster_scoped, manager_of};
use super::rest::{Noting, Rest};
use super::world;
use super::{Cluster, Record, Writes, set_condition};
use crate::engine::{Definitions, Event, Failure, Rerun, Selectors, Store, learning_secrets};
use crate::object::{COMPOSITE_LABEL, Id, conditions, is_paused, object_at, set};
use crate::project::composition::Composition;
use crate::project::xrd::Layout;

pub(super) const COMPOSITE_FINALIZER: &str = "composite.apiextensions.crossplane.io";
pub(super) const MANAGER: &str = "crossplane";

/// Keeps a Composition that composes its own kind from going on for ever.
const DEEPEST_NESTING: usize = 16;
/// The same, for one that composes several of its own kind.
const MOST_XRS: usize = 500;
/// An XR that has grown so often, and to so many resources, is taken to grow without end.
const MOST_GROWTHS: usize = 5;
const MOST_RESOURCES: usize = 2000;
const NESTING_HINT: &str = "check whether a Composition composes its own kind without end";

/// What Crossplane knows of one XR after its last reconcile.
#[derive(Clone, Default)]
pub(crate) struct Tracked {
    /// How many XRs are above this one.
    depth: usize,
    /// How many of its reconciles have added resources.
    growths: usize,
    /// What its steps asked for when it last composed.
    selectors: Arc<Selectors>,
    /// What that reconcile read, if all went through and it wrote nothing.
    rest: Option<Arc<Rest>>,
    pub record: Option<Arc<Record>>,
    /// Why there is no record: no pipeline could be run for it.
    pub error: Option<Diagnostic>,
    pub results: Vec<StepResult>,
}

impl Tracked {
    fn count_growth(&mut self, record: &Record) -> Result<(), Diagnostic> {
        let count = record.reconciled.composed().map_or(0, |all| all.resources.len());
        let grows = count > record.reconciled.observed.len();
        self.growths += usize::from(grows);
        if grows && self.growths >= MOST_GROWTHS && count > MOST_RESOURCES {
            let message =
                format!("the pipeline keeps adding resources, and is past {MOST_RESOURCES}");
            let hint =
                "look for a loop over the observed resources that does not skip what it made";
            return Err(Diagnostic::new(message).with_hint(hint));
        }
        Ok(())
    }

    pub fn failure(&self) -> Option<String> {
        let error = self.error.as_ref().map(|error| error.message().to_owned());
        error.or_else(|| self.record.as_ref()?.failure())
    }
}

impl Cluster {
    /// Reconciles an XR, and returns the XRs that it composes.
    pub(super) fn reconcile_composite(&mut self, id: &Id) -> Vec<Id> {
        let rest = self.xrs.get(id).and_then(|xr| xr.rest.as_ref());
        // A life shows every reconcile. A fault is judged only by what gets written.
        if !(self.suffers_fault && rest.is_some_and(|rest| rest.lasts_in(&self.world))) {
            self.take_turn(id);
        }
        let Some(depth) = self.xrs.get(id).map(|xr| xr.depth) else { return Vec::new() };
        let is_composite = |child: &Id| {
            self.world.get(child).is_some_and(|child| self.definitions.project.composes(child))
        };
        let mut nested = self.world.get(id).map(|xr| super::references(xr)).unwrap_or_default();
        nested.retain(is_composite);
        for child in &nested {
            self.xrs
                .entry(child.clone())
                .or_insert_with(|| Tracked { depth: depth + 1, ..Tracked::default() });
        }
        nested
    }

    fn take_turn(&mut self, id: &Id) {
        self.world.update(id, MANAGER, |xr| {
            if !is_paused(xr) && !world::is_terminating(xr) {
                world::add_finalizer(xr, COMPOSITE_FINALIZER);
            }
        });
        let Some(xr) = self.world.get(id).cloned() else { return };
        let last = self.xrs.get(id).cloned().unwrap_or_default();
        let Tracked { depth, growths, selectors, .. } = last;
        let mut tracked = Tracked { depth, growths, selectors, ..Tracked::default() };
        let definitions = Arc::clone(&self.definitions);
        let ran = self
            .composition(&definitions, &xr, depth)
            .and_then(|composition| self.run(&definitions, composition, &xr, &mut tracked));
        if let Err(error) = ran {
            self.world.update(id, MANAGER, |xr| {
                set_condition(xr, "Synced", false, "ReconcileError", error.message())
            });
            tracked.error = Some(error);
        }
        self.log.results.extend(tracked.results.iter().cloned());
        self.log.failures.extend(tracked.failure().map(|failure| self.redactor.text(&failure)));
        self.records.extend(tracked.record.clone());
        self.xrs.insert(id.clone(), tracked);
    }

    /// Whether there are too many XRs to go on. That is then the one failure.
    pub(super) fn gives_up(&mut self) -> bool {
        if self.xrs.len() <= MOST_XRS {
            return false;
        }
        self.xrs
            .values_mut()
            .for_each(|xr| *xr = Tracked { depth: xr.depth, ..Tracked::default() });
        let failure = format!("there are more than {MOST_XRS} XRs, counting nested ones");
        self.log.failures = vec![failure.clone()];
        let root = self.xrs.entry(self.root.clone()).or_default();
        root.error = Some(Diagnostic::new(failure).with_hint(NESTING_HINT));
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
            let reconciled = definitions
                .engine(composition, &xr, &self.world, &Selectors::new())
                .reconcile(Value::clone(&xr));
            let Some(composed) = reconciled.composed() else { continue };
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
    ) -> Result<&'a Arc<Composition>, Diagnostic> {
        if depth > DEEPEST_NESTING {
            return Err(Diagnostic::new(format!(
                "XRs are nested more than {DEEPEST_NESTING} deep"
            ))
            .with_hint(NESTING_HINT));
        }
        if Id::of(xr) == self.root {
            return Ok(&all.composition);
        }
        let selected = Composition::select(&all.project.compositions, xr, all.project.xrd(xr))?;
        selected.ok_or_else(|| Diagnostic::new("no Composition is for this version of the XR"))
    }

    fn run(
        &mut self,
        definitions: &Definitions,
        composition: &Arc<Composition>,
        xr: &Value,
        tracked: &mut Tracked,
    ) -> Result<(), Diagnostic> {
        let id = Id::of(xr);
        let reconcile = |store: &dyn Store| {
            definitions.engine(composition, xr, store, &tracked.selectors).reconcile(xr.clone())
        };
        let (redactor, steps) = (&mut self.redactor, &composition.steps);
        let (store, version) = (Noting::new(&self.world, &id), self.world.version());
        let reconciled = learning_secrets(redactor, steps, &store, Rerun::Any, reconcile);
        let (asked, remembered) = (store.into_asked(), Arc::clone(&tracked.selectors));
        let mut record = Record {
            reconciled,
            key: self.keys.get(&id).cloned(),
            composition: Arc::clone(composition),
            writes: Writes::default(),
        };
        tracked.count_growth(&record)?;
        let mut events = record.reconciled.events.clone();
        let mut next = self.write(definitions, &mut record, &mut events);
        if record.reconciled.composed().is_some() && !record.writes.stopped() {
            let steps = record.reconciled.steps.iter();
            tracked.selectors =
                Arc::new(steps.map(|it| (it.step.clone(), it.asked.clone())).collect());
        }
        tracked.results = StepResult::all_of(&events, &self.redactor);
        let drops_nothing = record.reconciled.composed().is_some_and(|it| it.deleted.is_empty());
        let went_through = drops_nothing && record.completed() && record.writes.refused.is_empty();
        tracked.record = Some(Arc::new(record));
        self.world.update(&id, MANAGER, |live| {
            // The XR may have changed meanwhile, as when a Usage among its resources labels it.
            for field in ["spec", "status"] {
                object_at(live, &[]).extend(object_at(&mut next, &[]).remove_entry(field));
            }
            if let Some(name) = next["metadata"]["labels"].get(COMPOSITE_LABEL) {
                set(live, &["metadata", "labels", COMPOSITE_LABEL], name.clone());
            }
        });
        if went_through && self.world.version() == version && tracked.selectors == remembered {
            tracked.rest = Some(Arc::new(Rest::new(asked, &self.world)));
        }
        Ok(())
    }

    /// Writes what the pipeline asks for, and returns the XR as it is to be afterwards.
    fn write(
        &mut self,
        definitions: &Definitions,
        record: &mut Record,
        events: &mut Vec<Event>,
    ) -> Value {
        let (mut next, mut seen) = (record.reconciled.xr.clone(), record.reconciled.seen.clone());
        let Some(composed) = record.reconciled.composed() else { return next };
        record.writes.refused = cluster_scoped(&self.world, &seen, composed);
        if !record.writes.stopped() {
            record.writes.protected = self.delete_dropped(&composed.deleted);
        }
        if !record.writes.stopped() {
            let layout = Layout::of(definitions.project.xrd(&seen));
            layout.set(&mut seen, "resourceRefs", layout.field(&next, "resourceRefs").clone());
            self.apply_all(record);
        }
        if let Some(message) = record.writes.error() {
            let (failure, none) = (Failure::from(Diagnostic::new(message)), Selectors::new());
            let engine = definitions.engine(&record.composition, &next, &self.world, &none);
            engine.fail(&mut seen, &failure, &[], events);
        }
        // Crossplane retries a conflict without a word.
        if record.writes.stopped() {
            return seen;
        }
        self.finish(record, &mut next, events);
        if let Some(live) = self.world.get(&Id::of(&seen)) {
            // Writing `resourceRefs` has raised the generation by now.
            let generation = live["metadata"]["generation"].as_u64().unwrap_or(1);
            let generation = generation.saturating_add((live["spec"] != next["spec"]).into());
            conditions::observe(&mut next, &["Synced", "Ready"], generation);
        }
        next
    }

    /// Publishes the connection details, and settles what becomes of the status in `next`.
    fn finish(&mut self, record: &mut Record, next: &mut Value, events: &mut Vec<Event>) {
        let (seen, writes) = (&record.reconciled.seen, &mut record.writes);
        let composed = record.reconciled.composed();
        if let Some(secret) = composed.and_then(|composed| composed.connection_secret.as_ref()) {
            self.world.publish_connection(seen, &secret["data"]);
        }
        if let Some(handled) = seen["status"].get("lastHandledReconcileAt") {
            set(next, &["status", "lastHandledReconcileAt"], handled.clone());
        }
        if let Some(message) = writes.unsynced() {
            set_condition(next, "Synced", false, "ReconcileError", &message);
        }
        // The API server gives a status its defaults too.
        self.definitions.project.xrd(seen).inspect(|xrd| xrd.apply_defaults(next));
        if let Some(live) = self.world.get(&Id::of(seen)) {
            writes.check_status(&self.world, live, &next["status"]);
        }
        writes.refused_status.retain(|each| !self.excuses(next, std::slice::from_ref(each)));
        if !writes.refused_status.is_empty() {
            let problems = Vec::from_iter(writes.refused_status.iter().map(ToString::to_string));
            let message = format!("cannot apply the status: {}", problems.join("; "));
            events.push(Event::warning("ComposeResources", message));
            object_at(next, &[]).remove("status");
        }
    }
}
