//! What is wrong with the state that a simulation has come to.

use crossfn::Severity;
use serde_json::Value;

use super::composite::Pass;
use super::{Cluster, Finding, Problem, Simulation, is_ready};
use crate::engine::conditions::{self, Condition};
use crate::world::Id;

/// A function that makes a new name each time would otherwise fill the screen.
const MOST_DETAILS: usize = 10;

impl Cluster {
    /// What the last reconcile of each XR found wrong.
    pub(super) fn standing_findings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (xr, pass) in &self.passes {
            findings.extend(self.failure(xr, pass));
            findings.extend(pass.findings.iter().cloned());
        }
        findings
    }

    fn failure(&self, xr: &Id, pass: &Pass) -> Option<Finding> {
        let finding =
            Problem::Failure.found(format!("{}: {}", self.name(xr), pass.failure.as_ref()?));
        let unfilled = if pass.pipeline_failed { self.unfilled_fields() } else { Vec::new() };
        Some(match &pass.hint {
            _ if !unfilled.is_empty() => finding.with_details(unfilled).with_hint(
                "if the pipeline needs a value that only a real provider gives, set it with a stand-in",
            ),
            Some(hint) => finding.with_hint(hint),
            None => finding,
        })
    }

    /// Says why the XR is not Ready, if it is not.
    pub(super) fn never_ready(&self) -> Option<Finding> {
        self.world.get(&self.root).filter(|xr| !is_ready(xr))?;
        let mut details = Vec::new();
        for (id, pass) in &self.passes {
            let Some(xr) = self.world.get(id).filter(|xr| !is_ready(xr)) else { continue };
            details.extend(self.complaints(id));
            let waits = conditions::all(xr).iter().any(reports_waits);
            for resource in pass.unready.iter().filter(|id| !self.passes.contains_key(id)) {
                let object = self.world.get(resource).map(|object| &**object);
                // The SDK marks what is waited on as not ready, and the wait is the cause.
                if waits && object.is_some_and(is_ready) {
                    continue;
                }
                details.push(format!("{}: {}", self.name(resource), why_unready(resource, object)));
            }
            let warnings =
                pass.results.iter().filter(|result| result.severity() == Severity::Warning);
            details.extend(warnings.map(|warning| warning.message().to_owned()));
        }
        details.extend(self.unfilled_fields());
        Some(
            Problem::NeverReady
                .found(format!("{} never becomes Ready", self.root))
                .with_details(details),
        )
    }

    /// What an XR's conditions say is wrong, with a line for each wait.
    fn complaints(&self, id: &Id) -> Vec<String> {
        let all = self.world.get(id).map(|xr| conditions::all(xr)).unwrap_or_default();
        let telling = all.iter().filter(|condition| {
            condition.status == "False"
                && (!condition.is_system() || condition.reason == "ReconcilePaused")
        });
        let lines = telling.flat_map(|condition| match reports_waits(condition) {
            true => condition.message.split("; ").map(String::from).collect(),
            false => vec![describe(condition)],
        });
        lines.map(|line| format!("{}: {line}", self.name(id))).collect()
    }

    /// Says what the last reconcile still changed.
    pub(super) fn never_settles(&self, reconciles: usize) -> Finding {
        let mut details = Vec::new();
        for (id, states) in &self.churn {
            let name = self.name(id);
            match states {
                None => details.push(format!("{name} comes or goes")),
                Some((old, new)) => {
                    let changes = self.redactor.changes(old, new);
                    details.extend(changes.iter().map(|change| format!("{name}: {change}")));
                }
            }
        }
        details.truncate(MOST_DETAILS);
        let message = format!("{} still changes after {reconciles} reconciles", self.root);
        Problem::NeverSettles.found(message).with_details(details)
    }

    pub(super) fn unchecked_rules(&self) -> Option<Finding> {
        let rules = Vec::from_iter(self.world.unchecked_rules.iter().cloned());
        let finding = Problem::Unchecked.found("some validation rules could not be evaluated");
        (!rules.is_empty()).then(|| finding.with_details(rules))
    }

    /// An override that matches nothing is most likely misspelt, and then tests nothing.
    pub(super) fn unused_stand_ins(&self) -> impl Iterator<Item = Finding> {
        let stand_ins = self.providers.stand_ins.iter();
        let unused = stand_ins
            .filter(|stand_in| !self.keys.iter().any(|(id, key)| stand_in.matches(key, &id.kind)));
        unused.map(|stand_in| {
            Problem::UnusedStandIn
                .found(format!("no composed resource is {}", stand_in.selection()))
        })
    }
}

impl Simulation {
    /// A resource that is held shows no change, although it has stopped following its XR.
    pub(crate) fn newly_held(&self, before: &Self) -> Option<Finding> {
        let (mut held, known) = (self.held(), before.held());
        held.retain(|key| !known.contains(key));
        if held.is_empty() {
            return None;
        }
        let cluster = &self.cluster;
        let details = cluster.passes.keys().flat_map(|id| cluster.complaints(id)).collect();
        let message = format!("the pipeline now holds {} as last applied", held.join(", "));
        let finding = Problem::NewlyHeld.found(message).with_details(details);
        Some(finding.map_text(|text| cluster.redactor.text(text)))
    }
}

fn reports_waits(condition: &Condition) -> bool {
    condition.status == "False" && crossfn::internal::is_reason_of_waits(&condition.reason)
}

fn why_unready(id: &Id, object: Option<&Value>) -> String {
    let Some(object) = object else { return "it does not exist".to_owned() };
    let failed = ["Synced", "Ready"].into_iter().filter_map(|kind| conditions::get(object, kind));
    match failed.into_iter().find(|condition| condition.status != "True") {
        Some(condition) => describe(&condition),
        None if is_ready(object) => {
            "it is Ready, but no step says so: see its readiness checks, or add function-auto-ready"
                .to_owned()
        }
        None => format!("this {} has no Ready condition, and no step marks it ready", id.kind),
    }
}

fn describe(condition: &Condition) -> String {
    let Condition { kind, status, reason, message, .. } = condition;
    let colon = if message.is_empty() { "" } else { ": " };
    format!("{kind} is {status} ({reason}{colon}{message})")
}
