//! Tells what a change does to one XR from what would happen anyway.

use crossfn_kube::Diagnostic;
use serde_json::Value;

use crate::cluster::Course;
use crate::commands::diff::effect;
use crate::commands::diff::report::{Basis, Effect, ResourceDiff, XrDiff};
use crate::commands::live::{PLACEHOLDER, Scene};
use crate::commands::simulate::Simulation;
use crate::object::Id;
use crate::object::changes::Change;
use crate::object::conditions::name_list;
use crate::object::secret::REDACTED;
use crate::report::Report;
use crate::rules::{self, Fact};

const READ_SECRETS: &str = "pass --read-secrets, as the pipeline needs more than placeholders";

/// Three states of one XR.
pub(super) struct Outcome {
    /// As the cluster has it.
    pub existing: Simulation,
    /// As its present revision would leave it.
    pub drifted: Simulation,
    /// As the tree would leave it.
    pub after: Simulation,
    /// Why the present revision cannot run here, if it cannot.
    pub unavailable: Option<Diagnostic>,
    pub notes: Vec<String>,
}

impl Outcome {
    /// The XRs that were reconciled, on either side.
    pub fn xrs(&self) -> Vec<Id> {
        let sides = [&self.drifted, &self.after].into_iter();
        sides.flat_map(|side| side.life.cluster.xrs.keys()).cloned().collect()
    }

    pub fn explain(self, scene: &Scene, diff: &mut XrDiff) -> Result<(), Diagnostic> {
        let (mut drift, _) = effect::on_resources(&self.existing, &self.drifted, 0, &[]);
        let deleted = drift.iter().filter(|each| each.effect == Effect::Deleted);
        let lost = Vec::from_iter(deleted.map(|each| &*each.resource));
        self.doubt(scene, &lost).map_or(Ok(()), Err)?;

        let Self { existing, drifted, after, unavailable, mut notes } = self;
        let (old_failure, new_failure) = (failure(&drifted), failure(&after));
        // Drift never excuses a deletion, and what cannot run shows no drift.
        let shows_drift = unavailable.is_none() && old_failure.is_none() && lost.is_empty();
        notes.extend(match (unavailable, &old_failure, &new_failure) {
            (Some(why), ..) => Some(format!("drift is not shown apart: {}", why.message())),
            (None, Some(old), Some(new)) if old == new => {
                Some(format!("it fails now, and still would: {new}"))
            }
            (None, Some(_), None) => Some("it fails now, and would no longer".into()),
            (None, None, _) if !shows_drift => {
                Some(format!("its present revision would delete {} too", name_list(lost)))
            }
            _ => None,
        });
        let before = if shows_drift { &drifted } else { &existing };
        let (mut resources, harms) = effect::on_resources(before, &after, 0, &[]);
        diff.status = effect::status_changes(before, &after);
        let mut assumed = Report::default();
        if scene.has_placeholders {
            let note =
                Diagnostic::new("no Secret was read, so both sides got the same placeholders")
                    .with_hint("--read-secrets shows what depends on their values");
            assumed = rules::of_tree(&Fact::NotChecked(&note));
            drop_placeholders(if shows_drift { &mut drift } else { &mut resources });
            diff.status.retain(|change| shows_drift || !is_to_a_placeholder(change));
        }
        diff.claims = rules::claims(&before.life, &after.life);
        diff.basis = Some(Basis::Dump);
        (diff.resources, diff.notes) = (resources, notes);
        diff.drift = if shows_drift { drift } else { Vec::new() };
        let news = effect::news(before, &drifted, &after).into_iter();
        diff.take(news.chain(harms).chain(assumed).collect());
        Ok(())
    }

    /// Why the simulation cannot be trusted: something is wrong here that is not in the cluster.
    /// `lost` is what the present revision deletes.
    fn doubt(&self, scene: &Scene, lost: &[&str]) -> Option<Diagnostic> {
        let unknown = scene.unknown_secrets();
        let problem = match failure(&self.drifted) {
            _ if !unknown.is_empty() => {
                format!(
                    "cannot tell what becomes of {}",
                    name_list(unknown.iter().map(String::as_str))
                )
            }
            _ if self.unavailable.is_some() => return None,
            Some(failure) if !scene.is_failing() => {
                format!("its present revision fails here, but not in the cluster: {failure}")
            }
            None if scene.has_placeholders => {
                let after = self.after.life.cluster.resources();
                let lost =
                    Vec::from_iter(lost.iter().copied().filter(|key| !after.contains_key(*key)));
                lost.first()?;
                format!("with placeholders, its present revision deletes {}", name_list(lost))
            }
            _ => return None,
        };
        Some(Diagnostic::new(problem).with_hint(match scene.has_placeholders {
            true => READ_SECRETS,
            false => "`crossfn capture` saves it for a closer look",
        }))
    }
}

/// Why it comes to no rest, or fails when it has.
fn failure(simulation: &Simulation) -> Option<String> {
    let life = &simulation.life;
    let last = life.log.last().and_then(|last| last.failures.first());
    let endless = || (life.course != Course::Settled).then(|| "it never settles".to_owned());
    last.map(|failure| life.cluster.redactor.text(failure)).or_else(endless)
}

/// A real value differs from a placeholder, and that is no change.
fn drop_placeholders(resources: &mut Vec<ResourceDiff>) {
    resources.retain_mut(|each| {
        each.changes.retain(|change| !is_to_a_placeholder(change));
        each.effect != Effect::Changed || !each.changes.is_empty() || !each.destructive.is_empty()
    });
}

fn is_to_a_placeholder(change: &Change) -> bool {
    let new = change.old.as_ref().and(change.new.as_ref()).map(Value::to_string);
    new.is_some_and(|text| text.contains(REDACTED) || text.contains(PLACEHOLDER))
}
