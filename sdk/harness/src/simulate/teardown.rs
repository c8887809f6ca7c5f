//! What deleting an XR does.

use serde::Serialize;
use serde_json::Value;

use super::log::{Reconcile, Verb};
use super::{Cluster, Finding, Order, Problem, is_paused};
use crate::world::{self, Id, usage};
use crate::{Error, Result};

/// How an XR's deletion went.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Teardown {
    pub(crate) reconciles: Vec<Reconcile>,
    deletion_order: Order,
    orphaned: Vec<String>,
    findings: Vec<Finding>,
}

impl Teardown {
    /// The order in which the composed resources went.
    pub fn deleted(&self) -> &Order {
        &self.deletion_order
    }

    /// The keys of the managed resources whose policy leaves them in the cloud.
    pub fn orphaned(&self) -> &[String] {
        &self.orphaned
    }

    /// One finding for each object that is stuck or left.
    pub fn findings(&self) -> &[Finding] {
        &self.findings
    }

    /// Fails if anything is stuck or left in the cluster.
    pub fn check(&self) -> Result {
        Error::unless_empty(&self.findings)
    }

    pub(super) fn of(cluster: &Cluster, reconciles: &[Reconcile]) -> Self {
        let actions = reconciles.iter().flat_map(|reconcile| &reconcile.actions);
        let orphaned = actions.filter(|action| action.verb == Verb::Orphaned);
        Self {
            deletion_order: Order::of_deletion(reconciles),
            orphaned: orphaned.map(|action| action.resource.clone()).collect(),
            findings: cluster.leftovers(),
            reconciles: reconciles.to_vec(),
        }
    }
}

impl Cluster {
    /// What remains of an XR that should be gone.
    pub(super) fn leftovers(&self) -> Vec<Finding> {
        let ids = self.claim.iter().chain([&self.root]).chain(self.keys.keys());
        let finding = |id| {
            let why = self.why_it_stays(id, self.world.get(id)?);
            Some(Problem::Stuck.found(format!("{} {why}", self.name(id))))
        };
        ids.filter_map(finding).collect()
    }

    fn why_it_stays(&self, id: &Id, object: &Value) -> String {
        let usages = self.world.usages_of(id);
        let user = usage::end(object, "by")
            .filter(|by| usage::is_usage(id) && self.world.get(by).is_some());
        if let Some(user) = user {
            format!("waits for {} to go", self.name(&user))
        } else if world::is_terminating(object) && is_paused(object) {
            "is paused, so its deletion never ends".to_owned()
        } else if world::is_terminating(object) {
            let finalizers: Vec<_> =
                world::finalizers(object).iter().filter_map(Value::as_str).collect();
            format!("is never done deleting: it keeps the finalizer {}", finalizers.join(", "))
        } else if usages.is_empty() {
            "is left, as its owner stays".to_owned()
        } else {
            format!("cannot be deleted: it is protected by {}", self.list(&usages))
        }
    }
}
