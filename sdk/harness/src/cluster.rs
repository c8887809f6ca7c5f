//! The API server, Crossplane's controllers and stand-in providers, taking turns. This records what
//! happens, and judges nothing.

mod claim;
mod cloud;
mod composed;
mod composite;
pub(crate) mod faults;
mod installation;
mod life;
mod log;
mod made_up;
mod order;
mod provider;
mod record;
mod rest;
mod tree;
mod turns;
mod uses;
pub(crate) mod world;

use serde_json::Value;

pub(crate) use self::installation::Installation;
pub(crate) use self::life::{Course, Life, MOST_RECONCILES};
pub use self::log::{Action, Reconcile, StepResult, Verb};
pub use self::order::Order;
pub(crate) use self::provider::references::sites as reference_sites;
pub(crate) use self::provider::{Assumption, Doubt, Obstacle, Policies};
pub(crate) use self::record::{Record, Writes};
pub use self::tree::Node;
pub(crate) use self::turns::{Cluster, no_such_resource, references};
pub(crate) use self::uses::Overtaken;
use crate::engine::NOW;
use crate::object::conditions::{self, Condition};

fn set_condition(object: &mut Value, kind: &str, holds: bool, reason: &str, message: &str) {
    let status = if holds { "True" } else { "False" };
    conditions::set(object, Condition::new(kind, status, reason).with_message(message), NOW);
}
