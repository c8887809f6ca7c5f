//! What a new Composition, or a new build of a function, does to the XRs that exist.

mod baseline;
mod effect;
mod fleet;
mod immutable;
mod report;
mod revision;

use std::sync::Arc;

use crossfn_kube::Diagnostic;

use self::fleet::{Fleet, Member, Stranger};
use self::immutable::Immutable;
pub use self::report::Diff;
use self::report::XrDiff;
use crate::inputs::{Input, Inputs};
use crate::object::ObjectId;
use crate::parallel;
use crate::simulate::{Definitions, Installation, Problem};
use crate::world::is_terminating;

/// A change, and the XRs to try it on.
pub struct Comparison {
    old: Installation,
    new: Arc<Definitions>,
    /// The old Composition with the new functions, for XRs that keep their revision.
    new_functions: Option<Arc<Definitions>>,
    members: Vec<Member>,
    strangers: Vec<Stranger>,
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
        let Fleet { members, strangers, others } = Fleet::sort(objects, &definitions)?;
        let installation = old.install_with(definitions, others)?;
        // A fault in the old inputs may be what the change is for.
        old.check_compositions(&installation.schemas, &new)?;
        Ok(Self {
            old: installation,
            new: Arc::new(new),
            new_functions: None,
            members,
            strangers,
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
        let mut xrs = parallel::map(&self.members, |member| {
            let mut diff = XrDiff::new(ObjectId::of(&member.xr).to_string());
            if let Err(error) = self.compare(member, &mut diff) {
                diff.error = Some(error.to_string());
            }
            finished();
            diff
        });
        for Stranger { name, reason } in &self.strangers {
            let mut diff = XrDiff::new(name.clone());
            (diff.skipped, diff.is_foreign) = (Some(reason.clone()), true);
            xrs.push(diff);
        }
        let any_compared = xrs.iter().any(|xr| xr.skipped.is_none());
        let unseen = self.immutable.iter().filter(|field| any_compared && !field.was_seen());
        Diff::new(xrs, unseen.map(|field| field.written.clone()).collect())
    }

    fn compare(&self, member: &Member, diff: &mut XrDiff) -> Result<(), Diagnostic> {
        let (xr, _) = self.old.composite(member.xr.clone(), &member.observed)?;
        diff.skipped = revision::uses_another(&xr, &self.old.definitions, &self.new.composition);
        if diff.skipped.is_some() {
            diff.is_foreign = true;
            return Ok(());
        }
        if is_terminating(&xr) || is_terminating(&member.xr) {
            diff.skipped = Some("it is being deleted, so no pipeline runs for it".to_owned());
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

        let before = baseline::existing_state(&self.old, member, &xr, diff)?;
        let mut after = before.clone();
        after.cluster.world.ignores_transition_rules = true;
        after.revise(Arc::clone(target));
        after.run();

        diff.status = effect::status_changes(&before, &after);
        diff.resources = effect::on_resources(&before, &after, &self.immutable);
        diff.notes.extend(effect::unopened_xrs(&diff.resources, &after));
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
        diff.findings.extend(after.newly_held(&before));
        Ok(())
    }
}
