//! What a working tree would do to the XRs of a real cluster.

mod edit;
mod outcome;
mod reach;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use crossfn_kube::Diagnostic;
use crossfn_kube::yaml::Document;
use serde_json::Value;

use self::outcome::Outcome;
pub(crate) use self::reach::ENVIRONMENT_CONFIG;
use super::report::XrDiff;
use crate::cluster::world::{is_terminating, uid};
use crate::commands::live::{Live, Scene, Seen};
use crate::commands::simulate::Simulation;
use crate::engine::Definitions;
use crate::functions::{FunctionSetup, Functions, Pool, Source};
use crate::object::{Id, ObjectId, controller, text};
use crate::parallel;
use crate::project::Project;
use crate::report::Finding;
use crate::rules::{self, Fact};

/// Most of the time goes to waiting for the cluster, so there are more than a laptop has cores.
const XRS_AT_ONCE: usize = 8;
/// A shorter word would be hidden where it is innocent.
const SHORTEST_HIDDEN_WORD: usize = 8;

/// A working tree, as it would be applied to a cluster.
pub(crate) struct Plan<'a> {
    live: &'a Live<'a>,
    /// Its Compositions, XRDs, Functions and EnvironmentConfigs.
    tree: Project,
    /// Its XRs and claims, by what each may be in the cluster.
    edits: BTreeMap<Id, Vec<&'a Document>>,
    present: Arc<Functions>,
    proposed: Arc<Functions>,
    timeout: Duration,
}

impl<'a> Plan<'a> {
    /// `written` are the tree's XRs and claims.
    pub fn new(
        live: &'a Live<'a>,
        tree: Project,
        written: &[&'a Document],
        (pool, setup): (&Pool, FunctionSetup),
        timeout: Duration,
    ) -> Result<Self, Diagnostic> {
        let mut edits = BTreeMap::<_, Vec<_>>::new();
        for &document in written {
            for id in edit::identities(&document.value, &live.namespace) {
                edits.entry(id).or_default().push(document);
            }
        }

        // What runs in the cluster is an image, and not the source in the tree.
        let installed = live.installed.functions.iter().flatten().cloned();
        let images = installed.clone().map(|manifest| manifest.into_image()).collect();
        let mut as_installed = FunctionSetup { args: BTreeMap::new(), ..setup.clone() };
        as_installed.sources.retain(|_, source| matches!(source, Source::Builtin));
        let present = Functions::new(pool, live.with_flags(as_installed), Some(images))?.into();
        let listed = installed.chain(tree.functions.iter().flatten().cloned()).collect();
        let proposed = Functions::new(pool, live.with_flags(setup), Some(listed))?.into();
        Ok(Self { live, tree, edits, present, proposed, timeout })
    }

    /// Compares every XR that the tree reaches. `counted` is told how many there are, and `finished`
    /// is called after each.
    pub fn run(&self, counted: &dyn Fn(usize), finished: &(dyn Fn() + Sync)) -> Vec<XrDiff> {
        let mut diffs = Vec::new();
        let reach = self.reach(&mut diffs);
        let mut pending = reach.xrs(self, &mut diffs);
        counted(pending.len());
        // A nested XR is compared within the XR above it, as each may change the other.
        while !pending.is_empty() {
            let uids = BTreeSet::from_iter(pending.iter().map(|xr| uid(xr)));
            let is_below =
                |xr: &&Value| controller(xr).is_some_and(|by| uids.contains(text(by, "/uid")));
            let (mut below, mut outermost): (Vec<&Value>, Vec<&Value>) =
                pending.into_iter().partition(is_below);
            if outermost.is_empty() {
                outermost = std::mem::take(&mut below);
            }
            let mut covered = BTreeSet::new();
            for (diff, nested) in parallel::map_on(XRS_AT_ONCE, &outermost, |xr| {
                let compared = self.compare(xr);
                finished();
                compared
            }) {
                diffs.push(diff);
                covered.extend(nested);
            }
            below.extract_if(.., |xr| covered.contains(&Id::of(xr))).for_each(|_| finished());
            pending = below;
        }
        diffs
    }

    /// The XR's part of the plan, and the XRs that it answers for.
    fn compare(&self, xr: &Value) -> (XrDiff, Vec<Id>) {
        let mut diff = XrDiff::new(ObjectId::of(xr).to_string());
        if is_terminating(xr) {
            diff.skipped = Some("it is being deleted, so no pipeline runs for it".to_owned());
            return (diff, Vec::new());
        }
        let compared = Scene::read(self.live, xr.clone()).and_then(|mut scene| {
            // One reconcile shows most of what is required, and costs far less than a comparison.
            scene.complete(self.live, |scene, seen| {
                let present = scene.present(self.live, &self.present, self.timeout)?;
                scene.start(present).map(|mut simulation| seen.step(&mut simulation))
            })?;
            let outcome = scene.complete(self.live, |scene, seen| self.simulate(scene, seen))?;
            let covered = outcome.xrs();
            outcome.explain(&scene, &mut diff).map(|()| covered)
        });
        match compared {
            Ok(covered) => (diff, covered),
            Err(error) => (not_answered(ObjectId::of(xr).to_string(), &error), Vec::new()),
        }
    }

    fn simulate(&self, scene: &Scene, seen: &mut Seen) -> Result<Outcome, Diagnostic> {
        let present = scene.present(self.live, &self.present, self.timeout)?;
        let existing = scene.start(present.clone())?;
        let mut drifted = existing.clone();
        drifted.life.cluster.world.ignores_transition_rules = true;
        seen.run(&mut drifted);
        let (first_new, unavailable) = (seen.records.len(), seen.unavailable(0));
        let mut steps = seen.records.iter().flat_map(|record| &record.composition.steps);
        let in_image = steps.find(|step| step.template_folder().is_some()).map(|step| {
            Diagnostic::new(format!("the templates of step {:?} are in an image", step.name))
        });

        let mut after = existing.clone();
        let next = Definitions { functions: Arc::clone(&self.proposed), ..present };
        let mut notes = self.apply(&mut after, next)?;
        after.life.cluster.world.ignores_transition_rules = true;
        seen.run(&mut after);
        seen.unavailable(first_new).map_or(Ok(()), Err)?;
        notes.extend(self.kinds_to_come(&after)?);
        // A new resource is late for an XR that was Ready all along.
        after.life.late.clear();

        // Even a Secret that was read does not give the value that it had when it was copied.
        let unexplained = scene.has_secrets().then(|| scene.unexplained(Some(seen)));
        let unexplained = unexplained.unwrap_or_default();
        let words = unexplained.words.iter().filter(|word| word.len() >= SHORTEST_HIDDEN_WORD);
        for secret in words.chain(&unexplained.values).chain(&scene.credentials()) {
            for side in [&mut drifted, &mut after] {
                side.life.cluster.redactor.learn_real(secret.as_bytes());
            }
        }
        let paused = scene.objects().filter(|each| scene.is_paused_xr(each, &self.live.installed));
        notes.extend(
            paused.map(|each| {
                format!("a paused {} is compared as if it were not", Id::of(each).kind)
            }),
        );
        Ok(Outcome { existing, drifted, after, unavailable: unavailable.or(in_image), notes })
    }

    /// A note for each composed kind that only the tree defines. One that nothing does is an error.
    fn kinds_to_come(&self, after: &Simulation) -> Result<BTreeSet<String>, Diagnostic> {
        let mut notes = BTreeSet::new();
        for (key, object) in after.life.cluster.resources() {
            if self.live.serves(&object)? {
                continue;
            }
            let kind = format!("{} of {}", text(&object, "/kind"), text(&object, "/apiVersion"));
            if self.tree.xrd(&object).is_none() && self.tree.kinds.schemas.of(&object).is_none() {
                let problem = format!("{key:?} is a {kind}, which the cluster does not serve");
                return Err(Diagnostic::new(problem)
                    .with_hint("correct its apiVersion and kind, or install what defines it"));
            }
            notes.insert(format!("the cluster does not serve {kind} yet"));
        }
        Ok(notes)
    }
}

/// The entry for what cannot be planned, which fails the run.
pub(crate) fn not_answered(name: String, error: &Diagnostic) -> XrDiff {
    let said = rules::of_tree(&Fact::NotCompared { xr: &name, why: error.message() }).into_iter();
    let hinted = said.map(|entry| error.hint().into_iter().fold(entry, Finding::with_hint));
    let mut diff = XrDiff::new(name);
    diff.take(hinted.collect());
    diff.error = Some(error.clone().context("not answered").to_string());
    diff
}
