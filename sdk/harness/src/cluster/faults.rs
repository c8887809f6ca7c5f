//! Takes away what a pipeline observes, one thing at a time, to see what it then deletes.

mod catalog;
mod readers;

use std::collections::BTreeSet;

use serde::Serialize;

use self::catalog::Fault;
use self::readers::Readers;
use super::Cluster;
use super::log::{Action, Verb};
use super::provider::loses_its_external;
use super::world::{self, usage};
use crate::object::Id;
use crate::parallel;

/// A loss needs a few reconciles to pass through the status of XRs.
const RECONCILES_PER_FAULT: usize = 10;

/// What followed from one fault.
#[derive(Clone, Debug, Default, Serialize)]
pub struct FaultOutcome {
    /// Such as `vpc loses status.atProvider.id`.
    pub fault: String,
    /// The resources that Crossplane deleted, or tried to.
    pub deleted: BTreeSet<String>,
    /// The resources whose external name it removed or changed.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub renamed: BTreeSet<String>,
    /// The resources that it changed.
    pub changed: Vec<Action>,
    /// Why the pipeline failed, which changes nothing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

/// Tries each fault on a copy of a stable cluster. Returns how many there were, and the outcomes of
/// those that had any effect on resources or made a pipeline fail.
pub(crate) fn try_all(cluster: &Cluster) -> (usize, Vec<FaultOutcome>) {
    let (mut faults, readers) = (catalog::all(cluster), Readers::of(cluster));
    let count = faults.len();
    faults.retain(|(_, fault)| readers.may_notice(fault));
    let mut outcomes = parallel::map(&faults, |(name, fault)| suffer(cluster, name, fault));
    outcomes.retain(|each| {
        !each.deleted.is_empty() || !each.changed.is_empty() || each.failure.is_some()
    });
    (count, outcomes)
}

fn suffer(stable: &Cluster, name: &str, fault: &Fault) -> FaultOutcome {
    let mut cluster = stable.clone();
    cluster.suffers_fault = true;
    fault.inject(&mut cluster.world);
    let mut outcome = FaultOutcome { fault: name.to_owned(), ..FaultOutcome::default() };
    for _ in 0..RECONCILES_PER_FAULT {
        let (log, moved) = cluster.reconcile();
        outcome.failure = outcome.failure.or(log.failures.into_iter().next());
        for action in log.actions {
            match action.verb {
                Verb::Deleted | Verb::Refused => _ = outcome.deleted.insert(action.resource),
                Verb::Changed => outcome.changed.push(action),
                _ => {}
            }
        }
        outcome.renamed.extend(renamed(stable, &cluster));
        if !moved {
            break;
        }
    }
    if let Fault::Deleted(id) = fault {
        let own = goes_with(stable, id);
        outcome.deleted.retain(|key| !own.contains(key));
    }
    outcome
}

/// The resources that the last reconcile left without the external name that they had.
fn renamed<'a>(stable: &'a Cluster, cluster: &'a Cluster) -> impl Iterator<Item = String> {
    cluster.churn.keys().filter_map(|id| {
        let (old, new) = (stable.world.get(id)?, cluster.world.get(id)?);
        let is_lost =
            world::uid(old) == world::uid(new) && loses_its_external(old, new, &stable.world.kinds);
        stable.keys.get(id).filter(|_| is_lost).cloned()
    })
}

/// The keys of what it composes, and of the Usages that have it or any of that at one end.
fn goes_with(cluster: &Cluster, id: &Id) -> BTreeSet<String> {
    let prefix = format!("{}/", cluster.name(id));
    let is_part = |other: &Id| other == id || cluster.name(other).starts_with(&prefix);
    let is_its_usage = |other: &Id| {
        let usage = cluster.world.get(other).filter(|_| usage::is_usage(other));
        ["of", "by"].iter().filter_map(|side| usage::end(usage?, side)).any(|end| is_part(&end))
    };
    let own = cluster.keys.iter().filter(|(other, _)| is_part(other) || is_its_usage(other));
    own.map(|(_, key)| key.clone()).collect()
}
