//! Reading and writing the parts that every Kubernetes object has.

pub mod changes;
pub mod conditions;
mod id;
pub mod secret;
pub mod selector;

use std::fmt;

use serde_json::{Map, Value};

pub(crate) use self::id::Id;

/// The label that names the XR at the root of a tree of composed resources.
pub const COMPOSITE_LABEL: &str = "crossplane.io/composite";
/// The label that names an XR's claim.
pub const CLAIM_NAME_LABEL: &str = "crossplane.io/claim-name";
/// The label that gives the namespace of an XR's claim.
pub const CLAIM_NAMESPACE_LABEL: &str = "crossplane.io/claim-namespace";
/// The annotation that holds a composed resource's key.
pub const RESOURCE_KEY: &str = "crossplane.io/composition-resource-name";
/// The annotation that holds a resource's name outside Kubernetes.
pub const EXTERNAL_NAME: &str = "crossplane.io/external-name";

/// The annotation that stops the reconciles of an object.
pub const PAUSED: &str = "crossplane.io/paused";

/// What the API server sets, and so nobody owns.
pub const SERVER_METADATA: [&str; 6] = [
    "uid",
    "resourceVersion",
    "generation",
    "creationTimestamp",
    "deletionTimestamp",
    "managedFields",
];

/// What tells one object from another.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ObjectId {
    /// The group and version.
    pub api_version: String,
    /// The kind.
    pub kind: String,
    /// Empty for a cluster-scoped object.
    pub namespace: String,
    /// The name.
    pub name: String,
}

impl ObjectId {
    /// The identity of `object`. What it lacks is empty.
    pub fn of(object: &Value) -> Self {
        Self {
            api_version: text(object, "/apiVersion").into(),
            kind: text(object, "/kind").into(),
            namespace: text(object, "/metadata/namespace").into(),
            name: text(object, "/metadata/name").into(),
        }
    }

    /// The object that a reference of the form `{apiVersion, kind, namespace, name}` names.
    pub fn referred_to(reference: &Value) -> Self {
        Self {
            api_version: text(reference, "/apiVersion").into(),
            kind: text(reference, "/kind").into(),
            namespace: text(reference, "/namespace").into(),
            name: text(reference, "/name").into(),
        }
    }

    /// The identity of a Secret.
    pub fn secret(namespace: &str, name: &str) -> Self {
        Self {
            api_version: "v1".into(),
            kind: "Secret".into(),
            namespace: namespace.into(),
            name: name.into(),
        }
    }

    /// A reference to the object, without the parts that are empty.
    pub fn to_reference(&self) -> Value {
        let parts = [
            ("apiVersion", &self.api_version),
            ("kind", &self.kind),
            ("namespace", &self.namespace),
            ("name", &self.name),
        ];
        parts.into_iter().filter(|(_, part)| !part.is_empty()).map(|(k, v)| (k, &**v)).collect()
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.kind, self.name)?;
        if self.namespace.is_empty() { Ok(()) } else { write!(f, " ({})", self.namespace) }
    }
}

/// The group of an `apiVersion`, which is empty for Kubernetes' core kinds.
pub fn group(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// The string at a JSON pointer, or `""` if there is none.
pub fn text<'a>(value: &'a Value, pointer: &str) -> &'a str {
    value.pointer(pointer).and_then(Value::as_str).unwrap_or_default()
}

/// The items of a list, or none if `value` is not one.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The entries of an object, or none if `value` is not one.
pub fn entries(value: &Value) -> impl Iterator<Item = (&String, &Value)> {
    value.as_object().into_iter().flatten()
}

/// A label's value, or `""`.
pub fn label<'a>(object: &'a Value, key: &str) -> &'a str {
    object["metadata"]["labels"][key].as_str().unwrap_or_default()
}

/// An annotation's value, or `""`.
pub fn annotation<'a>(object: &'a Value, key: &str) -> &'a str {
    object["metadata"]["annotations"][key].as_str().unwrap_or_default()
}

/// The owner reference that controls `object`.
pub fn controller(object: &Value) -> Option<&Value> {
    items(&object["metadata"]["ownerReferences"]).iter().find(|owner| owner["controller"] == true)
}

/// Whether `object` is a Kubernetes Secret.
pub fn is_secret(object: &Value) -> bool {
    object["kind"] == "Secret" && group(text(object, "/apiVersion")).is_empty()
}

/// The object at `path`. Whatever on the way is not an object is replaced by one.
pub fn object_at<'a>(value: &'a mut Value, path: &[&str]) -> &'a mut Map<String, Value> {
    match (value, path) {
        (Value::Object(fields), []) => fields,
        (Value::Object(fields), [first, rest @ ..]) => {
            object_at(fields.entry(*first).or_insert(Value::Null), rest)
        }
        (other, _) => {
            *other = Map::new().into();
            object_at(other, path)
        }
    }
}

/// Sets the field at `path`, making the objects on the way.
pub fn set(object: &mut Value, path: &[&str], value: impl Into<Value>) {
    match path.split_last() {
        Some((field, parents)) => {
            object_at(object, parents).insert((*field).into(), value.into());
        }
        None => *object = value.into(),
    }
}

/// The path of `field` below `parent`, written as Crossplane writes field paths.
pub fn field_path(parent: &str, field: &str) -> String {
    if field.contains('.') || field == "*" {
        format!("{parent}[{field}]")
    } else if parent.is_empty() {
        field.into()
    } else {
        format!("{parent}.{field}")
    }
}

/// Calls `visit` with the path and text of every string in `value`.
pub fn for_each_string(value: &Value, path: &str, visit: &mut impl FnMut(&str, &str)) {
    match value {
        Value::String(text) => visit(path, text),
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                for_each_string(item, &format!("{path}[{index}]"), visit);
            }
        }
        Value::Object(fields) => {
            for (field, value) in fields {
                for_each_string(value, &field_path(path, field), visit);
            }
        }
        _ => {}
    }
}

/// Whether the object's `Ready` condition is True.
pub fn is_ready(object: &Value) -> bool {
    conditions::get(object, "Ready").is_some_and(|ready| ready.status == "True")
}

/// Whether the object's controller leaves it alone.
pub fn is_paused(object: &Value) -> bool {
    annotation(object, PAUSED) == "true"
}

/// An object without the metadata that the API server keeps for itself.
pub fn without_bookkeeping(object: &Value) -> Value {
    let mut object = object.clone();
    if let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) {
        metadata.retain(|name, _| !SERVER_METADATA.contains(&name.as_str()));
    }
    object
}

/// Applies a JSON merge patch: objects merge, null removes, and all else replaces.
pub fn merge_patch(target: &mut Value, patch: &Value) {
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn set_replaces_what_is_not_an_object_on_the_way() {
        let mut object = json!({"a": 1, "kept": true});
        set(&mut object, &["a", "b", "c"], "x");
        assert_eq!(object, json!({"a": {"b": {"c": "x"}}, "kept": true}));
    }
}
