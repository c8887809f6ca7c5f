//! Removes the fields that a schema does not declare.

use serde_json::Value;

use super::node::{Schema, Type};
use super::violation::{Place, Reason, Violation};

/// How an object reaches the API server.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Write {
    /// A create or an update with strict field validation, which refuses every unknown field.
    Strict,
    /// A server-side apply, which says nothing of those in an object that declares no fields.
    Apply,
}

/// Prunes `value`, with a violation for each removed field that `write` would be refused for.
pub(super) fn unknown_fields(schema: &Schema, value: &mut Value, write: Write) -> Vec<Violation> {
    let mut pruner = Pruner { write, refused: Vec::new() };
    pruner.prune(schema, false, value, Place::Root);
    pruner.refused
}

struct Pruner {
    write: Write,
    refused: Vec<Violation>,
}

impl Pruner {
    /// A list that preserves unknown fields does so for its items: that is `in_open_list`.
    fn prune(&mut self, schema: &Schema, in_open_list: bool, value: &mut Value, place: Place) {
        let preserve = in_open_list || schema.preserves_unknown;
        match (value, schema.ty) {
            (Value::Object(fields), Some(Type::Object) | None) => fields.retain(|name, value| {
                if let Some(field) = schema.field(name) {
                    self.prune(field, false, value, place.field(name));
                    return true;
                }
                if !preserve && (self.write == Write::Strict || !schema.properties.is_empty()) {
                    self.refused.push(unknown(schema, name, place));
                }
                preserve
            }),
            (Value::Array(items), Some(Type::Array) | None) => {
                let undeclared = Schema::default();
                let schema = schema.items.as_deref().unwrap_or(&undeclared);
                for (index, item) in items.iter_mut().enumerate() {
                    self.prune(schema, preserve, item, place.item(index));
                }
            }
            // An object where a scalar belongs is one wrong type, not many unknown fields.
            _ => {}
        }
    }
}

fn unknown(schema: &Schema, name: &str, place: Place) -> Violation {
    let quoted = Value::from(name);
    let detail = format!("Invalid value: {quoted}: unknown field: {quoted}");
    let mut violation = Violation::new(place.field(name), Reason::UnknownField, detail)
        .suggesting(name, schema.properties.keys().map(String::as_str));
    // The other common slip is a field that is indented too little.
    let owner = schema.properties.iter().find(|(_, child)| child.properties.contains_key(name));
    if let (None, Some((owner, _))) = (&violation.hint, owner) {
        violation.hint = Some(format!("did you mean `{}`?", place.field(owner).field(name).path()));
    }
    violation
}
