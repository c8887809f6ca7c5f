//! Structural defaulting, and the removal of nulls that goes before it.

use serde_json::Value;

use super::node::Schema;

/// Gives absent fields, and nulls that are not allowed, their defaults. Defaults are defaulted too.
pub(super) fn apply(schema: &Schema, value: &mut Value) {
    if let (Value::Null, false, Some(default)) = (&value, schema.nullable, &schema.default) {
        *value = default.clone();
    }
    match value {
        Value::Object(fields) => {
            for (name, field) in &schema.properties {
                if let Some(default) = field.default.as_ref().filter(|_| !fields.contains_key(name))
                {
                    fields.insert(name.clone(), default.clone());
                }
            }
            for (name, value) in fields {
                if let Some(field) = schema.field(name) {
                    apply(field, value);
                }
            }
        }
        Value::Array(items) => {
            if let Some(schema) = &schema.items {
                items.iter_mut().for_each(|item| apply(schema, item));
            }
        }
        _ => {}
    }
}

/// Removes null fields that are not nullable and have no default. Null items of lists stay.
pub(super) fn drop_nulls(schema: &Schema, value: &mut Value) {
    match value {
        Value::Object(fields) => fields.retain(|name, value| {
            let Some(field) = schema.field(name) else { return true };
            drop_nulls(field, value);
            !value.is_null() || field.nullable || field.default.is_some()
        }),
        Value::Array(items) => {
            if let Some(schema) = &schema.items {
                items.iter_mut().for_each(|item| drop_nulls(schema, item));
            }
        }
        _ => {}
    }
}
