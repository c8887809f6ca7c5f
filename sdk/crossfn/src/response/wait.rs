//! Waiting and holding, and the condition that reports them.

use std::fmt;

use super::{DEFAULT_TTL, Key, Response, summarize, verbatim};
use crate::needs::{Source, Unmet};
use crate::{Needs, Result, bail};

const DEFAULT_CONDITION: &str = "NeedsMet";
const WAITING: &str = "Waiting";
const HELD: &str = "Held";
const IS_HELD: &str = " is held, waiting for ";

/// Something that waits for a need. It prints as it does in the XR's condition.
#[derive(Clone, Debug)]
pub struct Wait {
    pub(super) subject: Subject,
    pub(super) held: bool,
    pub(super) unmet: Unmet,
}

#[derive(Clone, Debug)]
pub(super) enum Subject {
    Resource(Key),
    Other(String),
}

impl Wait {
    /// The key of what waits, if that is a resource.
    pub fn key(&self) -> Option<&str> {
        match &self.subject {
            Subject::Resource(key) => Some(key.as_ref()),
            Subject::Other(_) => None,
        }
    }

    /// Whether it exists and is kept as it was, as opposed to waiting to be created.
    pub fn is_held(&self) -> bool {
        self.held
    }
}

impl fmt::Display for Wait {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.subject {
            Subject::Resource(key) => write!(f, "{key:?}")?,
            Subject::Other(subject) => f.write_str(subject)?,
        }
        write!(f, "{}{}", if self.held { IS_HELD } else { " waits for " }, self.unmet.what)
    }
}

pub(super) struct NeedsCondition {
    kind: Option<String>,
    /// Crossplane never clears a condition, so a function that can wait returns it always.
    pub can_wait: bool,
}

impl Default for NeedsCondition {
    fn default() -> Self {
        Self { kind: Some(DEFAULT_CONDITION.into()), can_wait: false }
    }
}

impl Response {
    /// What waits or is held.
    pub fn waiting(&self) -> &[Wait] {
        &self.plan.waits
    }

    /// Renames the condition that says what waits or is held, or with `None` turns it off.
    ///
    /// It is `NeedsMet` by default. Where steps share a type, it shows the last one that waits.
    pub fn set_needs_condition(&mut self, kind: Option<&str>) {
        self.plan.needs_condition = NeedsCondition { kind: kind.map(String::from), can_wait: true };
    }

    /// Runs a closure that has needs. The inner `Err` is the first that is unmet.
    pub(super) fn with_needs<T>(
        &mut self,
        dependant: Option<&Key>,
        build: impl FnOnce(&Needs<'_>) -> Result<T>,
    ) -> Result<Result<T, Unmet>> {
        self.plan.needs_condition.can_wait = true;
        let needs = Needs::new(self);
        let built = build(&needs);
        let used = needs.into_used();
        if let Some(dependant) = dependant {
            self.plan.edges.add(dependant, used);
        }
        built.map(Ok).or_else(|error| error.unmet().cloned().map(Err).ok_or(error))
    }

    pub(super) fn hold_resource(&mut self, key: &Key, unmet: Unmet) -> Result {
        let held = self.keep_as_applied(key.as_ref())?;
        if !held && let Some(desired) = &mut self.desired {
            desired.resources.remove(key.as_ref());
        }
        if self.plan.waiting.insert(key.clone()) {
            self.wait(Subject::Resource(key.clone()), held, unmet);
        }
        Ok(())
    }

    /// Returns whether the resource exists.
    pub(super) fn keep_as_applied(&mut self, key: &str) -> Result<bool> {
        let Some(observed) = self.request.observed(key) else { return Ok(false) };
        let held = verbatim(&observed.held(self.request.observed_composite())?)?;
        self.desired_entry(key).resource = Some(held);
        Ok(true)
    }

    pub(super) fn wait(&mut self, subject: Subject, held: bool, unmet: Unmet) {
        self.plan.needs_condition.can_wait = true;
        self.plan.waits.push(Wait { subject, held, unmet });
    }

    pub(super) fn is_composed(&self, key: &str) -> bool {
        self.plan.composed.contains(key)
            || self.plan.relay.resources.contains(key)
            || self.desired_wire(key).is_some()
    }

    pub(super) fn report_waits(&mut self) -> Result {
        let mut waits = std::mem::take(&mut self.plan.waits);
        for wait in &mut waits {
            match &wait.unmet.source {
                Source::Fetching => {}
                // An Operation runs once, and would count as a success.
                _ if self.request.is_operation() => bail!("{wait}"),
                Source::Resource(key) if !self.is_composed(key.as_ref()) => {
                    wait.unmet.what += ", which nothing composes";
                }
                _ => {}
            }
        }
        self.plan.waits = waits;
        let waits = &self.plan.waits;
        if !waits.is_empty() && self.ttl.is_none_or(|ttl| ttl.is_zero()) {
            self.ttl = Some(DEFAULT_TTL);
        }

        self.set_needs_met();
        Ok(())
    }

    fn set_needs_met(&mut self) {
        let NeedsCondition { kind: Some(kind), can_wait } = &self.plan.needs_condition else {
            return;
        };
        let (kind, waits) = (kind.clone(), &self.plan.waits);
        // What waited may have been in a branch that the function no longer takes.
        let is_stale = || {
            let last = self.request.observed_composite().and_then(|xr| xr.condition(&kind));
            last.is_some_and(|last| last.status() != "True")
        };
        if !waits.is_empty() {
            let reason = if waits.iter().all(Wait::is_held) { HELD } else { WAITING };
            let message = summarize(waits.iter().map(Wait::to_string).collect());
            self.plan.relay.conditions.insert(kind.clone());
            self.set_condition(kind, false, reason).with_message(message).for_claim();
        } else if !self.plan.relay.conditions.contains(&kind) && (*can_wait || is_stale()) {
            self.set_condition(kind, true, "NothingWaiting").for_claim();
        }
    }
}

/// Whether this is the reason of a needs condition that lists waits.
#[cfg(feature = "internal")]
pub fn is_reason_of_waits(reason: &str) -> bool {
    [WAITING, HELD].contains(&reason)
}

/// The keys that a needs condition, of whatever type, names as held.
#[cfg(feature = "internal")]
pub(crate) fn held_keys(condition: &crate::wire::pb::Condition) -> Vec<String> {
    let clauses = condition.message().split("; ").filter(|_| is_reason_of_waits(&condition.reason));
    clauses.filter_map(|clause| serde_json::from_str(clause.split_once(IS_HELD)?.0).ok()).collect()
}
