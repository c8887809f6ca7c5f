//! A Composition's whole life: Crossplane's controllers and stand-in providers, taking turns.

mod claim;
mod cloud;
mod cluster;
mod composed;
mod composite;
mod faults;
mod finding;
mod health;
mod installation;
mod log;
mod order;
mod provider;
mod redactor;
mod report;
mod simulation;
mod stand_in;
mod teardown;
mod tree;
mod unfilled;
mod verdict;
mod view;

use serde_json::Value;

pub(crate) use self::cluster::{Cluster, Definitions, no_such_resource, references};
pub(crate) use self::composed::held_keys;
pub use self::faults::{FaultOutcome, Faults};
pub use self::finding::Finding;
pub(crate) use self::finding::Problem;
pub(crate) use self::installation::Installation;
pub use self::log::{Action, Reconcile, StepResult, Verb};
pub use self::order::Order;
pub(crate) use self::redactor::Redactor;
pub use self::report::Report;
pub(crate) use self::simulation::MOST_RECONCILES;
pub use self::simulation::Simulation;
pub use self::stand_in::StandIn;
pub use self::teardown::Teardown;
pub use self::tree::Node;
use crate::engine::conditions::{self, Condition};
use crate::object::{annotation, object_at};
use crate::world::NOW;

/// Applies a JSON merge patch: objects merge, null removes, and all else replaces.
pub(crate) fn merge_patch(target: &mut Value, patch: &Value) {
    let Value::Object(patch) = patch else { return target.clone_from(patch) };
    let fields = object_at(target, &[]);
    for (name, value) in patch {
        if value.is_null() {
            fields.remove(name);
        } else {
            merge_patch(fields.entry(name).or_insert(Value::Null), value);
        }
    }
}

pub(crate) fn is_ready(object: &Value) -> bool {
    conditions::get(object, "Ready").is_some_and(|ready| ready.status == "True")
}

pub(crate) const PAUSED: &str = "crossplane.io/paused";

pub(crate) fn is_paused(object: &Value) -> bool {
    annotation(object, PAUSED) == "true"
}

fn set_condition(object: &mut Value, kind: &str, holds: bool, reason: &str, message: &str) {
    let status = if holds { "True" } else { "False" };
    conditions::set(object, Condition::new(kind, status, reason).with_message(message), NOW);
}
