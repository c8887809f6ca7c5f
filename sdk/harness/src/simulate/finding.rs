//! What a simulation finds wrong.

use std::fmt;

use serde::Serialize;

/// Something that would go wrong in a cluster, often silently.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    kind: &'static str,
    message: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    details: Vec<String>,
    hint: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Problem {
    Failure,
    NeverReady,
    NeverSettles,
    ReadyEarly,
    InvalidXr,
    Rejected,
    StatusRejected,
    Unchecked,
    SameObject,
    Conflict,
    ProtectedDrop,
    UsageDropped,
    UnusedStandIn,
    FaultDeletes,
    Stuck,
    NewlyHeld,
}

impl Problem {
    fn name_and_hint(self) -> (&'static str, &'static str) {
        match self {
            Self::Failure => ("failure", "correct the step or the resource that the message names"),
            Self::NeverReady => (
                "never-ready",
                "a stand-in fills only status.atProvider.id and arn, unless it has the CRD or an override",
            ),
            Self::NeverSettles => (
                "never-settles",
                "derive times and random values from what is observed, so that they stay the same",
            ),
            Self::ReadyEarly => {
                ("ready-early", "mark the XR not ready while a resource is left out")
            }
            Self::InvalidXr => ("invalid-xr", "make the XR and its XRD agree"),
            Self::Rejected => ("rejected", "make the resource and its CRD agree"),
            Self::StatusRejected => (
                "status-rejected",
                "declare each status field in the XRD, and leave out nulls and empty objects",
            ),
            Self::Unchecked => ("unchecked", "try these objects on an API server"),
            Self::SameObject => ("same-object", "give each resource its own metadata.name"),
            Self::Conflict => ("conflict", "return the observed metadata.resourceVersion, or none"),
            Self::ProtectedDrop => ("protected-drop", "drop the Usage before what it protects"),
            Self::UsageDropped => {
                ("usage-dropped", "drop `by` first, the Usage once `by` is gone, and then `of`")
            }
            Self::UnusedStandIn => ("unused-stand-in", "check the key or kind that it names"),
            Self::FaultDeletes => (
                "fault-deletes",
                "keep returning a resource that exists, even while what it needs is missing",
            ),
            Self::NewlyHeld => {
                ("newly-held", "check what it waits for; until then no change reaches it")
            }
            Self::Stuck => ("stuck", "a cluster would need someone to step in"),
        }
    }

    pub fn found(self, message: impl Into<String>) -> Finding {
        let (kind, hint) = self.name_and_hint();
        Finding { kind, message: message.into(), details: Vec::new(), hint: hint.to_owned() }
    }
}

impl Finding {
    /// Its kind, such as `never-ready`.
    pub fn kind(&self) -> &str {
        self.kind
    }

    pub(crate) fn is(&self, problem: Problem) -> bool {
        self.kind == problem.name_and_hint().0
    }

    pub(crate) fn with_details(self, details: Vec<String>) -> Self {
        Self { details, ..self }
    }

    pub(crate) fn with_hint(self, hint: &str) -> Self {
        Self { hint: hint.to_owned(), ..self }
    }

    /// The same with each of its texts rewritten.
    pub(crate) fn map_text(mut self, rewrite: impl Fn(&str) -> String) -> Self {
        for text in self.details.iter_mut().chain([&mut self.message, &mut self.hint]) {
            *text = rewrite(text);
        }
        self
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}", self.kind, self.message)?;
        self.details.iter().try_for_each(|detail| writeln!(f, "  {detail}"))?;
        write!(f, "  hint: {}", self.hint)
    }
}
