//! What a step tells later ones about its waits, through a key of the context.
//!
//! Without it, a later step would take a waiting resource for one that nobody composes. Functions
//! built with different releases share a pipeline, so fields may be added but never changed.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Response;
use crate::{Request, Result, wire};

const CONTEXT_KEY: &str = "crossfn/waits";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Relay {
    /// The keys of the resources that wait or are held.
    pub resources: BTreeSet<String>,
    /// The keys of those that are marked not ready only because something waits.
    pub marked: BTreeSet<String>,
    /// The types of the conditions that report a wait.
    pub conditions: BTreeSet<String>,
    /// Whether anything waits to be created.
    pub incomplete: bool,
}

impl Relay {
    pub fn from_earlier_steps(request: &Request) -> Self {
        let node = request.context_object().and_then(|context| context.node().at(&[CONTEXT_KEY]));
        let mut relay: Self =
            node.and_then(|node| wire::deserialize(node).ok()).unwrap_or_default();
        relay.resources.retain(|key| still_waits(request, key));
        relay
    }
}

/// A step in between that knows nothing of this may have composed the resource anew.
fn still_waits(request: &Request, key: &str) -> bool {
    let desired = request.desired(key).and_then(|desired| desired.parse::<Value>().ok());
    desired == request.observed(key).and_then(|it| it.held(request.observed_composite()).ok())
}

impl Response {
    pub(super) fn relay_waits(&mut self) -> Result {
        // Crossplane hands such a response's context back to this same step.
        if self.awaits_an_answer() {
            return Ok(());
        }
        let mut relay = self.plan.relay.clone();
        relay.resources.extend(self.plan.waiting.iter().map(ToString::to_string));
        if relay == Relay::default() { Ok(()) } else { self.set_context(CONTEXT_KEY, relay) }
    }
}
