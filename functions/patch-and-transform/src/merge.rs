//! `policy.toFieldPath`: how a patch's value meets the one that is there.

use crossfn::{Result, bail};
use crossfn_kube::go;
use serde_json::Value;

use crate::checks::{Checked, Invalid};
use crate::input::Patch;

#[derive(Clone, Copy)]
pub struct Policy {
    /// Whether the new value wins over an old one that is not empty.
    force: bool,
    append: bool,
}

impl Policy {
    /// The patch's policy, or `None` if it replaces.
    pub fn of(patch: &Patch) -> Checked<Option<Self>> {
        let (force, append) = match patch.policy.as_ref().and_then(|p| p.to_field_path.as_deref()) {
            None | Some("Replace") => return Ok(None),
            Some("MergeObjects" | "MergeObject") => (false, false),
            Some("MergeObjectsAppendArrays") => (false, true),
            Some("ForceMergeObjects") => (true, false),
            Some("ForceMergeObjectsAppendArrays" | "AppendArray") => (true, true),
            Some(other) => {
                let why = "use Replace, MergeObjects, MergeObjectsAppendArrays, \
                           ForceMergeObjects or ForceMergeObjectsAppendArrays";
                return Err(Invalid::value("policy.toFieldPath", other, why));
            }
        };
        Ok(Some(Self { force, append }))
    }

    /// The value to write. Whole numbers of the two sides are duplicates only if they have
    /// `same_number_type` in Go.
    pub fn merge(self, old: &Value, new: Value, same_number_type: bool) -> Result<Value> {
        match (old, new) {
            (Value::Null, new) | (_, new @ Value::Null) => Ok(new),
            (Value::Array(old), Value::Array(mut new)) if self.append => {
                new.retain(|item| !old.contains(item) || !same_number_type && has_whole(item));
                new.splice(..0, old.iter().cloned());
                // Upstream ends up with a nil slice, and resources rest on the null that it writes.
                Ok(if new.is_empty() { Value::Null } else { new.into() })
            }
            (old, new) => {
                let mut merged = old.clone();
                self.merge_into(&mut merged, new)?;
                Ok(merged)
            }
        }
    }

    fn merge_into(self, old: &mut Value, new: Value) -> Result {
        match (old, new) {
            (Value::Object(old), Value::Object(new)) => {
                if old.is_empty() && new.values().all(Value::is_null) {
                    *old = new;
                    return Ok(());
                }
                for (key, new) in new.into_iter().filter(|(_, new)| self.force || !new.is_null()) {
                    self.merge_into(old.entry(key).or_insert(Value::Null), new)?;
                }
            }
            (Value::Array(old), Value::Array(new)) if self.append => old.extend(new),
            (old, Value::Array(_)) if self.append && !old.is_null() => {
                bail!("cannot append a list to a value that is not one");
            }
            (old, new) if self.force || is_empty(old) => *old = new,
            _ => {}
        }
        Ok(())
    }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(value) => !value,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
    }
}

fn has_whole(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.iter().any(has_whole),
        Value::Object(fields) => fields.values().any(has_whole),
        _ => value.as_f64().and_then(go::whole).is_some(),
    }
}
