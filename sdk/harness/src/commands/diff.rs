//! What a new Composition, or a new build of a function, does to the XRs that exist.

mod baseline;
mod effect;
mod fleet;
mod lives;

pub(crate) mod plan;
mod report;
mod revision;
pub(crate) mod trees;

use std::sync::Arc;

use crossfn_kube::Diagnostic;
use serde_json::Value;

use self::baseline::Baseline;
use self::fleet::{Fleet, Member, Unmatched};
pub use self::report::Diff;
pub(crate) use self::report::{Effect, XrDiff};
use super::inputs::Inputs;
use crate::cluster::Installation;
use crate::cluster::world::is_terminating;
use crate::engine::Definitions;
use crate::object::ObjectId;
use crate::parallel;
use crate::project::composition::Composition;
use crate::project::revision::stays;
use crate::project::{Immutable, Input, Reader, Walk};
use crate::report::Report;
use crate::rules::{self, Revisions, Setup};

/// A change, and the XRs to try it on.
pub struct Comparison {
    old: Installation,
    new: Arc<Definitions>,
    /// The old Composition with the new functions, for XRs that keep their revision.
    new_functions: Option<Arc<Definitions>>,
    members: Vec<Member>,
    unmatched: Vec<Unmatched>,
    immutable: Vec<Immutable>,
    /// What the rules say of the two sides, whatever the XR.
    report: Report,
    compares_lives: bool,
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
        let mut reader = Reader::new(&old.files);
        let dumped = reader.all(xrs, Walk::MANIFESTS)?;
        let before = old.definitions(reader, Composition::with_own_templates)?;
        let mut reader = Reader::new(&new.files);
        dumped.iter().for_each(|document| reader.take(document));
        let after = new.definitions(reader, Composition::with_own_templates)?;
        let mut report = rules::of_setup(&Setup::of(&after, None));
        // A mistake in the old inputs may be what the change is for, so only their notes count.
        let of_old = rules::of_setup(&Setup::of(&before, None)).into_iter();
        report.extend(of_old.filter(|entry| rules::unread::RULE.made(entry)));
        let objects = dumped
            .into_iter()
            .map(|document| document.value)
            .chain(before.project.observed_objects());
        let immutable =
            immutable.iter().map(|field| Immutable::parse(field)).collect::<Result<_, _>>()?;
        let mut comparison = Self::between(before, after, objects.collect(), immutable)?;
        comparison.report.extend(report);
        Ok(comparison)
    }

    /// `objects` are XRs or claims, with whatever exists of their resources.
    pub(crate) fn between(
        old: Definitions,
        new: Definitions,
        objects: Vec<Value>,
        immutable: Vec<Immutable>,
    ) -> Result<Self, Diagnostic> {
        let Fleet { members, unmatched, others } = Fleet::sort(objects, &old)?;
        let report = rules::of_revisions(&Revisions { old: &old, new: &new });
        let old = Installation::new(old, others);
        Ok(Self {
            old,
            new: Arc::new(new),
            new_functions: None,
            members,
            unmatched,
            immutable,
            report,
            compares_lives: false,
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

    /// Also creates each XR anew on both sides, and compares every reconcile of that life.
    #[must_use]
    pub fn with_lives(self) -> Self {
        Self { compares_lives: true, ..self }
    }

    /// How many XRs there are.
    pub fn count(&self) -> usize {
        self.members.len()
    }

    /// Tries the change on every XR, in parallel, and calls `finished` after each.
    pub fn run(&self, finished: &(dyn Fn() + Sync)) -> Diff {
        let mut xrs = parallel::map(&self.members, |member| {
            let mut diff = XrDiff::new(ObjectId::of(&member.xr).to_string());
            diff.claims = rules::standing_claims(&member.observed);
            if let Err(error) = self.compare(member, &mut diff) {
                diff.error = Some(error.to_string());
            }
            finished();
            diff
        });
        for Unmatched { name, reason } in &self.unmatched {
            let mut diff = XrDiff::new(name.clone());
            (diff.skipped, diff.is_foreign) = (Some(reason.clone()), true);
            xrs.push(diff);
        }
        let any_compared = xrs.iter().any(|xr| xr.skipped.is_none());
        let unseen = self.immutable.iter().filter(|field| any_compared && !field.was_seen());
        Diff::new(xrs, unseen.map(|field| field.written.clone()).collect(), self.report.clone())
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
        if self.compares_lives {
            diff.life = lives::compare(&self.old, &self.new, &member.xr)?;
        }
        let stays = stays(&xr, self.new.xrd.as_deref(), &self.new.composition);
        let target = match (stays, &self.new_functions) {
            (None, _) => &self.new,
            (Some(_), Some(new_functions)) => new_functions,
            (reason, None) => {
                diff.skipped = reason;
                return Ok(());
            }
        };
        target.composition.check(&xr)?;

        let Baseline { existing, under_old } = Baseline::of(&self.old, member, &xr, diff)?;
        let before = under_old.as_ref().unwrap_or(&existing);
        let mut after = existing.clone();
        after.life.cluster.world.ignores_transition_rules = true;
        after.revise(Arc::clone(target));
        after.run();
        // A new resource is late for an XR that was Ready all along.
        after.life.late.clear();

        let since = existing.life.log.len();
        diff.status = effect::status_changes(before, &after);
        let (mut resources, mut harms) =
            effect::on_resources(before, &after, since, &self.immutable);
        if under_old.is_some() {
            (diff.drift, _) = effect::on_resources(&existing, before, since, &[]);
        }
        // If OLD destroys here what the cluster has kept, its inputs are off, and NEW is not excused.
        if diff.drift.iter().any(|each| !each.destructive.is_empty()) && !self.changes_nothing() {
            let (real, real_harms) =
                effect::on_resources(&existing, &after, since, &self.immutable);
            for harmed in real.into_iter().filter(|each| !each.destructive.is_empty()) {
                resources.retain(|each| each.resource != harmed.resource);
                resources.push(harmed);
            }
            harms.extend(real_harms);
        }
        diff.notes.extend(effect::unopened_xrs(&resources, &after));
        diff.resources = resources;
        diff.claims = rules::claims(&before.life, &after.life);
        diff.take(effect::news(before, before, &after).into_iter().chain(harms).collect());
        Ok(())
    }

    /// Whether both sides have the same pipelines, XRDs and functions.
    fn changes_nothing(&self) -> bool {
        let essence = |side: &Definitions| {
            let compositions = side.project.compositions.iter().chain([&side.composition]);
            let steps = compositions.flat_map(|each| &each.steps);
            let steps =
                Vec::from_iter(steps.map(|step| (step.function.clone(), step.input.clone())));
            let xrds = Vec::from_iter(side.project.xrds.iter().map(|xrd| xrd.object.clone()));
            let objects =
                Vec::from_iter(side.project.objects.iter().map(|each| each.value.clone()));
            (side.composition.object.clone(), steps, xrds, objects)
        };
        self.new_functions.is_none() && essence(&self.old.definitions) == essence(&self.new)
    }
}
