//! What a new Composition, or a new build of a function, does to the XRs that exist.

mod effect;
mod fleet;
mod immutable;
mod report;
mod revision;

use std::collections::BTreeSet;
use std::sync::Arc;

use crossfn_kube::Diagnostic;
use serde_json::Value;

use self::fleet::{Fleet, Member};
use self::immutable::Immutable;
pub use self::report::Diff;
use self::report::{Basis, XrDiff};
use crate::inputs::{Input, Inputs, check_inputs};
use crate::object::ObjectId;
use crate::parallel;
use crate::simulate::{Definitions, Installation, Problem, Simulation, references};
use crate::world::Id;

/// A change, and the XRs to try it on.
pub struct Comparison {
    old: Installation,
    new: Arc<Definitions>,
    /// The old Composition with the new functions, for XRs that keep their revision.
    new_functions: Option<Arc<Definitions>>,
    members: Vec<Member>,
    immutable: Vec<Immutable>,
}

impl Comparison {
    /// Of `new`, only the Composition, the nested ones and the functions count. `xrs` may be a dump
    /// that holds the XRs' resources too.
    pub fn new(
        old: &Inputs,
        new: &Inputs,
        xrs: &[Input],
        immutable: &[String],
    ) -> Result<Self, Diagnostic> {
        let (definitions, new) = (old.read_definitions()?, new.read_definitions()?);
        let objects = [Input::objects(xrs)?, Input::objects(&old.observed)?].concat();
        let Fleet { members, others } = Fleet::sort(objects, &definitions)?;
        let old = old.install_with(definitions, others)?;
        // A fault in the old inputs may be what the change is for.
        check_inputs(&old.schemas, &new)?;
        Ok(Self {
            old,
            new: Arc::new(new),
            new_functions: None,
            members,
            immutable: immutable
                .iter()
                .map(|field| Immutable::parse(field))
                .collect::<Result<_, _>>()?,
        })
    }

    /// Says that functions change too, which no update policy keeps from an XR.
    #[must_use]
    pub fn with_new_functions(mut self) -> Self {
        let functions = Arc::clone(&self.new.functions);
        self.new_functions =
            Some(Arc::new(Definitions { functions, ..Definitions::clone(&self.old.definitions) }));
        self
    }

    /// What is worth saying of the inputs.
    pub fn notes(&self) -> Vec<String> {
        self.new.notes()
    }

    /// How many XRs there are.
    pub fn count(&self) -> usize {
        self.members.len()
    }

    /// Tries the change on every XR, in parallel, and calls `finished` after each.
    pub fn run(&self, finished: &(dyn Fn() + Sync)) -> Diff {
        let xrs = parallel::map(&self.members, |member| {
            let mut diff = XrDiff::new(ObjectId::of(&member.xr).to_string());
            if let Err(error) = self.compare(member, &mut diff) {
                diff.error = Some(error.to_string());
            }
            finished();
            diff
        });
        let unseen = self.immutable.iter().filter(|field| !field.was_seen());
        Diff::new(xrs, unseen.map(|field| field.written.clone()).collect())
    }

    fn compare(&self, member: &Member, diff: &mut XrDiff) -> Result<(), Diagnostic> {
        let (xr, _) = self.old.composite(member.xr.clone(), &member.observed)?;
        diff.skipped = revision::uses_another(&xr, &self.old.definitions, &self.new.composition);
        if diff.skipped.is_some() {
            return Ok(());
        }
        let target = match (revision::stays(&xr, &self.new), &self.new_functions) {
            (None, _) => &self.new,
            (Some(_), Some(new_functions)) => new_functions,
            (reason, None) => {
                diff.skipped = reason;
                return Ok(());
            }
        };
        target.composition.check(&xr)?;

        let (before, basis) = self.existing_state(member, &xr)?;
        let mut after = before.clone();
        after.cluster.world.ignores_transition_rules = true;
        after.revise(Arc::clone(target));
        after.run();

        diff.basis = Some(basis);
        diff.status = effect::status_changes(&before, &after);
        diff.resources = effect::on_resources(&before, &after, &self.immutable);
        let known = before.findings();
        diff.findings = after.findings();
        diff.findings.retain(|finding| {
            let was_unready = finding.is(Problem::NeverReady) && !before.is_ready();
            // A new resource is late for an XR that was Ready all along.
            !was_unready
                && !finding.is(Problem::ReadyEarly)
                && !finding.is(Problem::UnusedStandIn)
                && !known.contains(finding)
        });
        Ok(())
    }

    fn existing_state(
        &self,
        member: &Member,
        xr: &Value,
    ) -> Result<(Simulation, Basis), Diagnostic> {
        let mut simulation = self.old.start(member.xr.clone(), member.observed.clone())?;
        let dumped: BTreeSet<_> = member.observed.iter().map(Id::of).collect();
        let basis = match references(xr).iter().all(|id| dumped.contains(id)) {
            _ if simulation.cluster.keys.is_empty() => Basis::Simulated,
            true => Basis::Dump,
            false => Basis::PartialDump,
        };
        if basis != Basis::Simulated {
            simulation.cluster.accept_statuses();
            simulation.cluster.assume_applied();
        }
        if basis != Basis::Dump {
            // Without a stable state to compare with, "no deletion" would mean nothing.
            simulation.settle().map_err(|error| {
                error.0.context("cannot work out what exists, with the old Composition")
            })?;
        }
        Ok((simulation, basis))
    }
}
