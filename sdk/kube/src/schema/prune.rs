//! Removes the fields that a schema does not declare.

use serde_json::Value;

use super::node::{Schema, Type};
use super::violation::{Place, Reason, Violation};

/// Prunes `value`, with a violation for each field removed.
pub(super) fn unknown_fields(schema: &Schema, value: &mut Value) -> Vec<Violation> {
    let mut removed = Vec::new();
    prune(schema, schema.preserves_unknown, value, Place::Root, &mut removed);
    removed
}

fn prune(
    schema: &Schema,
    preserve: bool,
    value: &mut Value,
    place: Place,
    removed: &mut Vec<Violation>,
) {
    match value {
        // An object where a scalar belongs is one wrong type, not many unknown fields.
        Value::Object(_) if schema.ty.is_some_and(|ty| ty != Type::Object) => {}
        Value::Object(fields) => fields.retain(|name, value| match schema.field(name) {
            Some(field) => {
                prune(field, field.preserves_unknown, value, place.field(name), removed);
                true
            }
            None if preserve => true,
            None => {
                removed.push(unknown(schema, name, place));
                false
            }
        }),
        Value::Array(_) if schema.ty.is_some_and(|ty| ty != Type::Array) => {}
        Value::Array(items) => {
            let undeclared = Schema::default();
            let schema = schema.items.as_deref().unwrap_or(&undeclared);
            for (index, item) in items.iter_mut().enumerate() {
                // A list that preserves unknown fields does so for its items.
                let preserve = preserve || schema.preserves_unknown;
                prune(schema, preserve, item, place.item(index), removed);
            }
        }
        _ => {}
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
