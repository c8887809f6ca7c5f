//! `x-kubernetes-validations`. They are read, and not evaluated yet.

use serde_json::Value;

use super::node::Schema;
use super::parse::{Part, SchemaError};
use super::violation::Violation;

pub(super) enum Selection {
    All,
    Transitions,
}

#[derive(Clone, Debug)]
pub(super) struct Rule;

impl Rule {
    pub fn parse(part: &Part) -> Result<Self, SchemaError> {
        part.required_text("rule").map(|_| Self)
    }
}

pub(super) fn check(_: &Schema, _: &Value, _: Option<&Value>, _: Selection) -> Vec<Violation> {
    Vec::new()
}
