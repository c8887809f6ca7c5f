//! All that `crossfn simulate` has to tell.

use serde::Serialize;

use super::{FaultOutcome, Faults, Finding, Node, Order, Reconcile, Simulation, Teardown};
use crate::world::Propagation;

/// A simulation from start to end.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// What is worth saying of the inputs.
    #[serde(skip)]
    pub notes: Vec<String>,
    /// Whether the XR was Ready once nothing changed.
    pub ready: bool,
    /// The reconciles until then.
    pub reconciles: Vec<Reconcile>,
    /// When each resource was created.
    pub creation_order: Order,
    /// The XR and its resources.
    pub tree: Node,
    /// What was wrong by then.
    pub findings: Vec<Finding>,
    /// Absent if they were not asked for, or if there was no stable state to try them on.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub faults: Option<Faults>,
    /// How the XR's deletion went.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub teardown: Option<Teardown>,
}

impl Report {
    /// Reconciles until nothing changes, and then tries faults and deletes the XR, if asked to.
    pub fn of(mut simulation: Simulation, faults: bool, delete: Option<Propagation>) -> Self {
        simulation.run();
        let mut notes = simulation.cluster.definitions.notes();
        // Otherwise a finding lists them.
        if simulation.is_ready() {
            let unfilled = simulation.cluster.unfilled_fields().into_iter();
            notes.extend(unfilled.map(|line| {
                format!("{line}; what waits for it is not simulated until a stand-in sets it")
            }));
        }
        Self {
            notes,
            ready: simulation.is_ready(),
            reconciles: simulation.log.clone(),
            creation_order: simulation.created(),
            tree: simulation.cluster.tree(),
            findings: simulation.findings(),
            faults: faults.then(|| simulation.faults().ok()).flatten(),
            teardown: delete.and_then(|propagation| simulation.teardown_with(propagation).ok()),
        }
    }

    /// The faults that had any effect.
    pub fn fault_outcomes(&self) -> &[FaultOutcome] {
        self.faults.as_ref().map_or(&[], |faults| &faults.outcomes)
    }

    /// The reconciles of the teardown.
    pub fn teardown_reconciles(&self) -> &[Reconcile] {
        self.teardown.as_ref().map_or(&[], |teardown| &teardown.reconciles)
    }

    /// The findings of every part.
    pub fn all_findings(&self) -> impl Iterator<Item = &Finding> {
        let of_faults = self.faults.iter().flat_map(Faults::findings);
        self.findings
            .iter()
            .chain(of_faults)
            .chain(self.teardown.iter().flat_map(Teardown::findings))
    }
}
