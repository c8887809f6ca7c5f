//! What applying a part of an object makes of it.

use serde_json::Value;

use super::node::{ListType, Schema};

impl Schema {
    /// Whether an apply replaces this value, so that the stored one holds nothing more.
    pub(super) fn is_whole(&self, value: &Value) -> bool {
        match value {
            Value::Object(_) => self.atomic_map,
            Value::Array(_) => self.list_type == ListType::Atomic,
            _ => true,
        }
    }
}

/// `old` after a forced apply by a manager that owned none of it, and so removes nothing.
pub(super) fn apply(schema: &Schema, old: &Value, applied: &Value) -> Value {
    let undeclared = Schema::default();
    match (old, applied) {
        _ if schema.is_whole(applied) => applied.clone(),
        (Value::Object(fields), Value::Object(changes)) => {
            let mut merged = fields.clone();
            for (name, change) in changes {
                let field = schema.field(name).unwrap_or(&undeclared);
                merged.insert(name.clone(), apply(field, &old[name], change));
            }
            merged.into()
        }
        (Value::Array(items), Value::Array(changes)) => {
            let item = schema.items.as_deref().unwrap_or(&undeclared);
            let is_same = |a: &Value, b: &Value| match &schema.list_type {
                ListType::Map(keys) => keys.iter().all(|key| {
                    let default = item.field(key).and_then(|field| field.default.as_ref());
                    a.get(key).or(default) == b.get(key).or(default)
                }),
                _ => a == b,
            };
            let kept = items.iter().filter(|old| !changes.iter().any(|new| is_same(old, new)));
            let changed = changes.iter().map(|new| {
                let old = items.iter().find(|old| is_same(old, new));
                apply(item, old.unwrap_or(&Value::Null), new)
            });
            // The applied items come first, so that an error's index is the one in the apply.
            changed.chain(kept.cloned()).collect()
        }
        _ => applied.clone(),
    }
}
