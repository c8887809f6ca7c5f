//! Runs one case.

use std::path::PathBuf;
use std::sync::Arc;

use crossfn_kube::Diagnostic;

use super::expect::{Checker, Mismatch};
use super::format::{Cascade, Case, Expect, Mode, Step};
use super::sources::Sources;
use super::{Runner, Suite, snapshot};
use crate::composition::Composition;
use crate::inputs::{Input, Inputs};
use crate::simulate::{Definitions, Order, Simulation};
use crate::world::Id;
use crate::{Propagation, Rendered};

/// Returns the failures, and the snapshots that were written.
pub(super) fn run(runner: &Runner, suite: &Suite, index: usize) -> (Vec<String>, Vec<PathBuf>) {
    let mut run = Run {
        runner,
        sources: Sources { suite, case: index },
        case: &suite.file.cases[index],
        field: format!("cases[{index}]"),
        step: None,
        failures: Vec::new(),
        updated: Vec::new(),
    };
    if let Err(error) = run.all() {
        run.failures.push(error.to_string());
    }
    (run.failures, run.updated)
}

struct Run<'a> {
    runner: &'a Runner,
    sources: Sources<'a>,
    case: &'a Case,
    /// Where the case, or the step under way, is in the suite.
    field: String,
    step: Option<usize>,
    failures: Vec<String>,
    updated: Vec<PathBuf>,
}

impl Run<'_> {
    fn all(&mut self) -> Result<(), Diagnostic> {
        if self.case.expectations().all(|expect| *expect == Expect::default()) {
            return Err(self
                .error("", "this case expects nothing")
                .with_hint("add `expect: {ready: true}`, for one"));
        }
        let inputs = self.sources.inputs(self.runner)?;
        let operation = self.sources.one("operation", None)?;
        match (self.case.mode, operation) {
            (None | Some(Mode::Simulate), None) => self.simulate(&inputs),
            (Some(Mode::Simulate), Some(_)) => Err(self
                .error("mode", "an Operation cannot be simulated")
                .with_hint("write `mode: render`")),
            (_, operation) => self.render(&inputs, operation.as_ref()),
        }
    }

    fn render(&mut self, inputs: &Inputs, operation: Option<&Input>) -> Result<(), Diagnostic> {
        let Case { expect, steps, reconciles, patch_xr, inputs: own, .. } = self.case;
        let only_simulated = [
            ("steps", !steps.is_empty()),
            ("reconciles", reconciles.is_some()),
            ("inputs.standIns", own.stand_ins.is_some()),
            ("expect.creationOrder", !expect.creation_order.is_empty()),
            ("expect.deletionOrder", !expect.deletion_order.is_empty()),
            ("expect.findings", expect.findings.is_some()),
            ("expect.survivesFaults", expect.survives_faults.is_some()),
            ("patchXR", patch_xr.is_some() && operation.is_some()),
        ];
        if let Some((field, _)) = only_simulated.iter().find(|(_, given)| *given) {
            return Err(self
                .error(field, "a render cannot do this")
                .with_hint("remove it, or simulate an XR"));
        }
        let rendered = match operation {
            Some(operation) => Rendered::of_operation(
                inputs,
                operation,
                self.sources.one("watched", None)?.as_ref(),
            )?,
            None => Rendered::of_xr(inputs)?,
        };
        let mut checker = Checker::new(expect, &rendered, None);
        checker.state();
        checker.deletions(&rendered.deleted, &[]);
        self.report(checker.mismatches, expect, &rendered)
    }

    fn simulate(&mut self, inputs: &Inputs) -> Result<(), Diagnostic> {
        let case = self.case;
        let mut simulation = inputs.start()?;
        let mut progress = Progress::default();
        self.advance(&mut simulation, case.reconciles, &case.expect, &mut progress)?;
        for (index, step) in case.steps.iter().enumerate() {
            if !self.failures.is_empty() {
                break;
            }
            self.field = format!("cases[{}].steps[{index}]", self.sources.case);
            self.step = Some(index);
            self.act(&mut simulation, step, &mut progress)?;
            self.advance(&mut simulation, step.reconciles, &step.expect, &mut progress)?;
        }
        Ok(())
    }

    fn act(
        &self,
        simulation: &mut Simulation,
        step: &Step,
        progress: &mut Progress,
    ) -> Result<(), Diagnostic> {
        let at = |field: &'static str| move |error: Diagnostic| self.place(field, &error);
        if let Some(patch) = &step.patch_xr {
            simulation
                .patch_xr(patch.clone().into())
                .map_err(|error| error.0)
                .map_err(at("patchXR"))?;
        }
        if let Some(patch) = &step.patch {
            let patched = simulation.patch(&patch.resource, patch.with.clone().into());
            patched.map_err(|error| error.0).map_err(at("patch.resource"))?;
        }
        for object in Input::objects(&self.sources.at(&format!("{}.apply", self.field)))? {
            simulation.apply(object).map_err(|error| error.0).map_err(at("apply"))?;
        }
        if let Some(name) = &step.delete {
            let id = simulation.cluster.find(name).map_err(at("delete"))?;
            progress.deleted_by_hand.push(simulation.cluster.name(&id));
            // That a Usage refuses it is something to test.
            let _refused = simulation.delete(name);
        }
        for stand_in in step.stand_ins.iter().flatten() {
            simulation.stand_in(stand_in.clone());
        }
        for input in self.sources.at(&format!("{}.composition", self.field)) {
            let composition = Composition::new(input.first("a Composition")?)?;
            composition.check(simulation.xr())?;
            let definitions = Definitions::clone(&simulation.cluster.definitions);
            simulation.revise(Arc::new(Definitions { composition, ..definitions }));
        }
        if let Some(cascade) = step.delete_xr {
            let propagation = match cascade {
                Cascade::Background => Propagation::Background,
                Cascade::Foreground => Propagation::Foreground,
            };
            simulation.delete_xr(propagation).map_err(at("deleteXR"))?;
            progress.tearing_down = true;
        }
        Ok(())
    }

    fn advance(
        &mut self,
        simulation: &mut Simulation,
        reconciles: Option<usize>,
        expect: &Expect,
        progress: &mut Progress,
    ) -> Result<(), Diagnostic> {
        let (start, before) = (simulation.log.len(), simulation.cluster.resources());
        match reconciles {
            None => simulation.run(),
            Some(count) => (0..count).for_each(|_| _ = simulation.step()),
        }
        let deletions = Order::of_deletion(&simulation.log[start..]);
        let deleted: Vec<_> = deletions.keys().map(str::to_owned).collect();
        let mut rendered = Rendered::of_simulation(simulation);
        for (key, new) in simulation.cluster.resources() {
            if before.get(&key).is_some_and(|old| !Id::of(old).has_kind_of(&Id::of(&new))) {
                rendered.replaced.push(key);
            }
        }
        progress.named_findings.extend(expect.findings.iter().flatten().cloned());

        let mut checker = Checker::new(expect, &rendered, Some(simulation));
        checker.state();
        checker.deletions(
            &deleted,
            if progress.tearing_down { &deleted } else { &progress.deleted_by_hand },
        );
        checker.order("creationOrder", &expect.creation_order, &simulation.created());
        let exists = |key: &str| rendered.resources.contains_key(key);
        let order = simulation.deleted().without_undone(start, exists);
        checker.order("deletionOrder", &expect.deletion_order, &order);
        checker.findings(simulation, &progress.named_findings);
        if start < simulation.log.len() {
            progress.deleted_by_hand.clear();
        }
        self.report(checker.mismatches, expect, &rendered)
    }

    fn report(
        &mut self,
        mut mismatches: Vec<Mismatch>,
        expect: &Expect,
        rendered: &Rendered,
    ) -> Result<(), Diagnostic> {
        // A case that has failed already must not leave its state behind as the right one.
        if expect.snapshot && mismatches.is_empty() {
            let path = snapshot::path(&self.sources.suite.path, &self.case.name, self.step);
            match snapshot::compare(&path, rendered) {
                None => {}
                Some(_) if self.runner.update => {
                    snapshot::write(&path, rendered)?;
                    self.updated.push(path);
                }
                Some(difference) => {
                    mismatches.push(Mismatch { field: "snapshot".to_owned(), message: difference })
                }
            }
        }
        let document = &self.sources.suite.document;
        let name = self.step.and_then(|index| self.case.steps[index].name.as_ref());
        let step = name.map(|name| format!("{name}: ")).unwrap_or_default();
        for Mismatch { field, message } in mismatches {
            let line = document.line_of(&format!("{}.expect.{field}", self.field)).unwrap_or(1);
            let message = rendered.redactor.text(&message);
            self.failures.push(format!("{}:{line}: {step}{field}: {message}", document.file()));
        }
        Ok(())
    }

    fn error(&self, field: &str, message: &str) -> Diagnostic {
        let field = [&self.field, field].join(".");
        self.sources.suite.document.error(field.trim_end_matches('.'), message)
    }

    /// An error of the simulation, at the field that caused it.
    fn place(&self, field: &str, error: &Diagnostic) -> Diagnostic {
        self.error(field, error.message())
            .with_hint(error.hint().unwrap_or("see what the earlier steps leave"))
    }
}

/// What earlier steps have allowed.
#[derive(Default)]
struct Progress {
    tearing_down: bool,
    deleted_by_hand: Vec<String>,
    named_findings: Vec<String>,
}
