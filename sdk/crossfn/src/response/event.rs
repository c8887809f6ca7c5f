//! Results and conditions: what a function tells people.

use super::Response;
use crate::Condition;
use crate::wire::pb;

/// One of a function's results, which Crossplane records as an event.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    severity: Severity,
    message: String,
    reason: Option<String>,
    for_claim: bool,
}

/// How serious a result is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Severity {
    /// Worth knowing.
    Normal,
    /// Worth acting on.
    Warning,
    /// Stops the pipeline. Nothing is applied or deleted.
    Fatal,
}

impl Event {
    /// How serious it is.
    pub fn severity(&self) -> Severity {
        self.severity
    }

    /// What it says.
    pub fn message(&self) -> &str {
        &self.message
    }

    /// Its reason, if it has one of its own.
    pub fn reason(&self) -> Option<&str> {
        self.reason.as_deref()
    }

    /// Adds a reason in one word, such as `QuotaExceeded`.
    pub fn with_reason(&mut self, reason: impl Into<String>) -> &mut Self {
        self.reason = Some(reason.into());
        self
    }

    /// Records it on the claim as well as on the XR.
    pub fn for_claim(&mut self) -> &mut Self {
        self.for_claim = true;
        self
    }

    pub(super) fn to_wire(&self) -> pb::Result {
        let severity = match self.severity {
            Severity::Normal => pb::Severity::Normal,
            Severity::Warning => pb::Severity::Warning,
            Severity::Fatal => pb::Severity::Fatal,
        };
        pb::Result {
            severity: severity.into(),
            message: self.message.clone(),
            reason: self.reason.clone(),
            target: Some(target(self.for_claim)),
        }
    }
}

pub(crate) fn target(for_claim: bool) -> i32 {
    if for_claim { pb::Target::CompositeAndClaim } else { pb::Target::Composite }.into()
}

impl Response {
    /// Adds a normal result. Keep these for changes: a function runs on every reconcile.
    pub fn normal(&mut self, message: impl Into<String>) -> &mut Event {
        self.result(Severity::Normal, message.into())
    }

    /// Adds a warning.
    pub fn warning(&mut self, message: impl Into<String>) -> &mut Event {
        self.result(Severity::Warning, message.into())
    }

    /// Adds a fatal result, which discards every change to desired state.
    ///
    /// Returning `Err` does the same. This also keeps the conditions that you set, and can take
    /// a reason or reach the claim.
    pub fn fatal(&mut self, message: impl Into<String>) -> &mut Event {
        self.result(Severity::Fatal, message.into())
    }

    /// Sets a condition on the XR. A status of `None` is `Unknown`.
    ///
    /// Crossplane never clears a condition, so set it on every call. It ignores the types that it
    /// sets itself: `Ready`, `Synced`, `Healthy`, `UpToDate` and `Responsive`.
    pub fn set_condition(
        &mut self,
        kind: impl Into<String>,
        status: impl Into<Option<bool>>,
        reason: impl Into<String>,
    ) -> &mut Condition {
        push(&mut self.conditions, Condition::new(kind.into(), status.into(), reason.into()))
    }

    /// The results so far, in order.
    pub fn results(&self) -> &[Event] {
        &self.results
    }

    /// The message of the first fatal result.
    pub fn fatal_message(&self) -> Option<&str> {
        self.results.iter().find(|result| result.severity == Severity::Fatal).map(Event::message)
    }

    /// The conditions set so far, in order. The last of a type wins.
    pub fn conditions(&self) -> &[Condition] {
        &self.conditions
    }

    fn result(&mut self, severity: Severity, message: String) -> &mut Event {
        push(&mut self.results, Event { severity, message, reason: None, for_claim: false })
    }
}

fn push<T>(list: &mut Vec<T>, item: T) -> &mut T {
    let index = list.len();
    list.push(item);
    &mut list[index]
}
