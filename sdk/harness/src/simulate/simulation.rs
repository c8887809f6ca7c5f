//! A simulation that a test can drive step by step.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::sync::Arc;

use crossfn_kube::Diagnostic;
use crossfn_kube::yaml::Document;
use serde_json::Value;

use super::log::{Reconcile, StepResult, Verb};
use super::{
    Cluster, Definitions, Faults, Finding, Order, Problem, StandIn, Teardown, is_ready,
    merge_patch, references,
};
use crate::object::{is_secret, items, text};
use crate::world::admission::{self, Problems};
use crate::world::{Id, Propagation, secret, without_bookkeeping};
use crate::{Error, Result, load};

/// How many reconciles may pass with no record number of resources, high or low.
const PATIENCE: usize = 20;
/// How many reconciles may pass at all before nothing changes.
pub(crate) const MOST_RECONCILES: usize = 300;

const USER: &str = "kubectl-edit";

/// An XR in a small cluster. [`Scenario`](crate::Scenario) makes one.
///
/// A resource is named by its key in the pipeline, by `outer/inner` if a nested XR composes it,
/// or by `Kind/name`, which finds any object. Edits take effect at the next reconcile.
///
/// ```no_run
/// use crossfn_harness::Scenario;
/// use serde_json::json;
///
/// let mut simulation = Scenario::from_folder("example").simulate()?;
/// simulation.patch("vpc", json!({"status": null}))?;
/// simulation.settle()?;
/// assert!(simulation.deleted().is_empty());
/// # Ok::<(), crossfn_harness::Error>(())
/// ```
#[derive(Clone)]
pub struct Simulation {
    pub(crate) cluster: Cluster,
    pub(crate) log: Vec<Reconcile>,
    progress: Progress,
    /// The reconcile since the last edit in which the XR was first called Ready.
    ready_at: Option<usize>,
    /// The resources that were created after that.
    late: BTreeSet<String>,
    /// Why the API server would have refused the XR.
    invalid: Option<Finding>,
    tearing_down: bool,
}

#[derive(Clone)]
enum Progress {
    Moving,
    Settled,
    Endless(Finding),
}

impl Simulation {
    pub(crate) fn new(cluster: Cluster) -> Self {
        let mut simulation = Self {
            cluster,
            log: Vec::new(),
            progress: Progress::Moving,
            ready_at: None,
            late: BTreeSet::new(),
            invalid: None,
            tearing_down: false,
        };
        simulation.validate_xr(None);
        simulation
    }

    /// Gives Crossplane and the providers one turn each. Fails if a pipeline does.
    pub fn reconcile(&mut self) -> Result {
        self.step();
        self.fail_on(&[Problem::Failure])
    }

    /// Reconciles until nothing changes. Fails if that never happens, or if a pipeline still
    /// fails by then.
    pub fn settle(&mut self) -> Result {
        self.run();
        self.fail_on(&[Problem::Failure, Problem::NeverSettles])
    }

    /// Fails if there is any finding, as `crossfn simulate` does.
    pub fn check(&self) -> Result {
        Error::unless_empty(self.findings())
    }

    /// What has gone wrong so far.
    pub fn findings(&self) -> Vec<Finding> {
        let cluster = &self.cluster;
        let mut findings = cluster.standing_findings();
        let is_explained = !findings.is_empty();
        findings.extend(self.invalid.iter().chain(&cluster.incidents).cloned());
        findings.extend(self.ready_early().into_iter().chain(cluster.unchecked_rules()));
        match &self.progress {
            Progress::Moving => {}
            Progress::Endless(finding) => findings.push(finding.clone()),
            Progress::Settled if self.tearing_down => findings.extend(cluster.leftovers()),
            Progress::Settled if is_explained => {}
            Progress::Settled => {
                findings.extend(cluster.never_ready().into_iter().chain(cluster.unused_stand_ins()))
            }
        }
        findings
            .into_iter()
            .map(|finding| finding.map_text(|text| cluster.redactor.text(text)))
            .collect()
    }

    /// Whether the XR's `Ready` condition is True.
    pub fn is_ready(&self) -> bool {
        is_ready(self.xr())
    }

    /// The XR, or null once it is gone.
    pub fn xr(&self) -> &Value {
        self.cluster.world.get(&self.cluster.root).map_or(&Value::Null, |xr| xr)
    }

    /// One of the XR's conditions.
    pub fn condition(&self, kind: &str) -> Option<&Value> {
        items(&self.xr()["status"]["conditions"]).iter().find(|each| each["type"] == kind)
    }

    /// An object as the cluster stores it.
    pub fn resource(&self, name: &str) -> Result<&Value> {
        let id = self.cluster.find(name).map_err(Error)?;
        Ok(self.cluster.world.get(&id).map_or(&Value::Null, |object| object))
    }

    /// The keys of the composed resources that exist.
    pub fn keys(&self) -> Vec<String> {
        self.cluster.existing().into_keys().collect()
    }

    /// The results of the last reconcile.
    pub fn results(&self) -> &[StepResult] {
        self.log.last().map_or(&[], |last| &last.results)
    }

    /// The keys of the resources that the last reconcile held as last applied.
    pub fn held(&self) -> Vec<String> {
        self.cluster.passes.values().flat_map(|pass| &pass.held).cloned().collect()
    }

    /// The order in which resources were created.
    pub fn created(&self) -> Order {
        Order::of_creation(&self.log)
    }

    /// The order in which resources were deleted.
    pub fn deleted(&self) -> Order {
        Order::of_deletion(&self.log)
    }

    /// The data of a legacy XR's connection Secret, or else of the Secrets that the XR composes.
    pub fn connection_details(&self) -> BTreeMap<String, String> {
        let world = &self.cluster.world;
        let own = secret::connection_secret(self.xr()).filter(|id| world.get(id).is_some());
        let ids = own.map_or_else(|| references(self.xr()), |own| vec![own]);
        let secrets = ids.iter().filter_map(|id| world.get(id)).filter(|object| is_secret(object));
        secrets.flat_map(|secret| secret::data(secret)).collect()
    }

    /// Edits the XR, or its claim, with a JSON merge patch.
    pub fn patch_xr(&mut self, patch: Value) -> Result {
        let id = self.cluster.entry_point().clone();
        let old = self.cluster.world.get(&id).cloned();
        let old =
            old.ok_or_else(|| Error(Diagnostic::new(format!("cannot patch {id}: it is gone"))))?;
        self.edit(&id, &patch)?;
        self.validate_xr(Some(&old));
        Ok(())
    }

    /// Edits an object behind Crossplane's back, with a JSON merge patch. A status stays as it is
    /// patched until the object's spec changes.
    pub fn patch(&mut self, name: &str, patch: Value) -> Result {
        let id = self.cluster.find(name).map_err(Error)?;
        self.edit(&id, &patch)
    }

    /// Creates an object, or replaces all but its bookkeeping.
    pub fn apply(&mut self, object: Value) -> Result {
        let object =
            load::require_object(Document::from_value("object", object)).map_err(Error)?.value;
        if text(&object, "/metadata/name").is_empty() {
            return Err(Error(
                Diagnostic::new("the object has no name").with_hint("set metadata.name"),
            ));
        }
        self.disturb();
        self.cluster.redactor.learn_from(&object);
        self.cluster.world.replace(without_bookkeeping(&object), USER);
        Ok(())
    }

    /// Deletes an object behind Crossplane's back. A Usage refuses that, as in a cluster.
    pub fn delete(&mut self, name: &str) -> Result {
        let id = self.cluster.find(name).map_err(Error)?;
        self.disturb();
        self.cluster.world.delete(&id, Propagation::Background).map_err(|usages| {
            let usages = self.cluster.list(&usages);
            Error(Diagnostic::new(format!("cannot delete {name}: it is protected by {usages}")))
        })
    }

    /// Adds an override for the stand-in providers.
    pub fn stand_in(&mut self, stand_in: StandIn) {
        self.disturb();
        self.cluster.add_stand_in(stand_in);
    }

    /// Settles, and then tries each fault on a copy of the cluster.
    pub fn faults(&mut self) -> Result<Faults> {
        if !matches!(self.progress, Progress::Settled) {
            self.run();
        }
        self.fail_on(&[Problem::Failure, Problem::NeverSettles])?;
        Ok(Faults::of(&self.cluster))
    }

    /// Deletes the XR, or its claim, as `kubectl delete` does, and reconciles to the end.
    pub fn teardown(&mut self) -> Result<Teardown> {
        self.teardown_with(Propagation::Background)
    }

    /// As [`Simulation::teardown`], with a choice of propagation. For a claim, its
    /// `compositeDeletePolicy` decides how the XR goes.
    pub fn teardown_with(&mut self, propagation: Propagation) -> Result<Teardown> {
        let start = self.log.len();
        self.delete_xr(propagation).map_err(Error)?;
        self.run();
        Ok(Teardown::of(&self.cluster, &self.log[start..]))
    }

    pub(crate) fn delete_xr(&mut self, propagation: Propagation) -> Result<(), Diagnostic> {
        let id = self.cluster.entry_point().clone();
        self.cluster
            .world
            .get(&id)
            .ok_or_else(|| Diagnostic::new(format!("cannot delete {id}: it is gone")))?;
        self.disturb();
        self.tearing_down = true;
        // A refusal leaves the XR, and is reported with all else that is left.
        let _refused = self.cluster.world.delete(&id, propagation);
        Ok(())
    }

    /// Moves the XR to another revision of its Composition, or to other builds of its functions.
    pub(crate) fn revise(&mut self, definitions: Arc<Definitions>) {
        self.disturb();
        self.cluster.definitions = definitions;
    }

    pub(crate) fn run(&mut self) {
        let count = |cluster: &Cluster| {
            cluster.keys.keys().filter(|id| cluster.world.get(id).is_some()).count()
        };
        let (mut most, mut fewest, mut idle) = (0, usize::MAX, 0);
        for reconciles in 1..=MOST_RECONCILES {
            if !self.step() {
                return;
            }
            let count = count(&self.cluster);
            idle = if (fewest..=most).contains(&count) { idle + 1 } else { 0 };
            (fewest, most) = (fewest.min(count), most.max(count));
            if idle == PATIENCE || reconciles == MOST_RECONCILES {
                self.progress = Progress::Endless(self.cluster.never_settles(reconciles));
                return;
            }
        }
    }

    /// Returns whether anything changed.
    pub(crate) fn step(&mut self) -> bool {
        let (mut reconcile, moved) = self.cluster.reconcile();
        reconcile.number = self.log.len() + 1;
        if self.ready_at.is_some() {
            let created = reconcile.actions.iter().filter(|action| action.verb == Verb::Created);
            // What this simulation has seen before is replaced, not late.
            let earlier = Order::of_creation(&self.log);
            let new = created.filter(|action| !earlier.contains(&action.resource));
            self.late.extend(new.map(|action| action.resource.clone()));
        }
        // A reconcile that does not get through leaves an earlier Ready standing.
        let root = self.cluster.passes.get(&self.cluster.root);
        if reconcile.ready && root.is_some_and(|pass| pass.completed) {
            self.ready_at.get_or_insert(reconcile.number);
        }
        self.log.push(reconcile);
        self.progress = if moved { Progress::Moving } else { Progress::Settled };
        moved
    }

    fn ready_early(&self) -> Option<Finding> {
        let late: Vec<_> = self.late.iter().map(String::as_str).collect();
        let verb = if late.len() == 1 { "exists" } else { "exist" };
        let message = format!("{} is Ready before {} {verb}", self.cluster.root, late.join(", "));
        (!late.is_empty()).then(|| Problem::ReadyEarly.found(message))
    }

    fn edit(&mut self, id: &Id, patch: &Value) -> Result {
        if !patch.is_object() {
            return Err(Error(Diagnostic::new(format!("the patch for {id} is not an object"))));
        }
        self.disturb();
        let schemas = self.cluster.world.schemas.clone();
        self.cluster.world.update(id, USER, |object| {
            merge_patch(object, patch);
            schemas.of(object).inspect(|kind| kind.apply_defaults(object));
        });
        if let Some(object) = self.cluster.world.get(id) {
            self.cluster.redactor.learn_from(object);
        }
        Ok(())
    }

    fn validate_xr(&mut self, old: Option<&Value>) {
        let (world, id) = (&self.cluster.world, self.cluster.entry_point());
        let Some((xr, kind)) = world.get(id).and_then(|xr| Some((xr, world.schemas.of(xr)?)))
        else {
            return;
        };
        let Problems { certain: problems, unchecked } = admission::problems(xr, old, kind);
        let finding = Problem::InvalidXr.found(format!("the API server would refuse {id}"));
        self.invalid = (!problems.is_empty()).then(|| finding.with_details(problems));
        self.cluster.world.unchecked_rules.extend(unchecked);
    }

    /// What follows an edit says nothing about whether the XR was rightly Ready before it.
    fn disturb(&mut self) {
        let early = self.ready_early();
        self.cluster.incidents.extend(early);
        self.late.clear();
        self.ready_at = None;
        self.progress = Progress::Moving;
    }

    fn fail_on(&self, problems: &[Problem]) -> Result {
        let findings = self.findings().into_iter();
        Error::unless_empty(
            findings.filter(|finding| problems.iter().any(|each| finding.is(*each))),
        )
    }
}

/// Leaves out the objects, as some are Secrets.
impl fmt::Debug for Simulation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Simulation")
            .field("reconciles", &self.log.len())
            .field("ready", &self.is_ready())
            .field("keys", &self.keys())
            .field("findings", &self.findings())
            .finish_non_exhaustive()
    }
}
