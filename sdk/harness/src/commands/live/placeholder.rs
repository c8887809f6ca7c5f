//! What stands in for the values of Secrets.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Map, Value, json};

use super::LAST_APPLIED;
use crate::object::{ObjectId, is_secret, object_at, set};
use crate::report::credentials::NUMBER;

/// Every value that stands in for a secret starts with this, except for a number.
pub(crate) const PLACEHOLDER: &str = "placeholder";

/// The keys of a Secret that was not read are not known, so it gets those that are common.
const USUAL_KEYS: [&str; 10] = [
    "address",
    "attribute.password",
    "credentials",
    "endpoint",
    "host",
    "kubeconfig",
    "password",
    "port",
    "token",
    "username",
];

/// A Secret that was not read.
pub(super) fn secret(id: &ObjectId) -> Value {
    let mut secret = json!({"apiVersion": "v1", "kind": "Secret"});
    set(&mut secret, &["metadata"], json!({"name": id.name, "namespace": id.namespace}));
    for key in USUAL_KEYS {
        add_key(&mut secret, key);
    }
    secret
}

/// Gives such a Secret one more key. Tells whether it is new.
pub(super) fn add_key(secret: &mut Value, key: &str) -> bool {
    let value = BASE64_STANDARD.encode(like(key, if key == "port" { b"0" } else { b"" }));
    object_at(secret, &["data"]).insert(key.into(), value.into()).is_none()
}

/// Replaces the values of every Secret in `value`, at whatever depth.
pub(super) fn replace_values(value: &mut Value) {
    if is_secret(value) {
        fn fields<'a>(secret: &'a mut Value, pointer: &str) -> Option<&'a mut Map<String, Value>> {
            secret.pointer_mut(pointer)?.as_object_mut()
        }
        for (key, value) in fields(value, "/data").into_iter().flatten() {
            let real = BASE64_STANDARD.decode(value.as_str().unwrap_or_default());
            *value = BASE64_STANDARD.encode(like(key, &real.unwrap_or_default())).into();
        }
        for (key, value) in fields(value, "/stringData").into_iter().flatten() {
            *value = like(key, value.as_str().unwrap_or_default().as_bytes()).into();
        }
        fields(value, "/metadata/annotations").map(|all| all.remove(LAST_APPLIED));
    }
    match value {
        Value::Object(fields) => fields.values_mut().for_each(replace_values),
        Value::Array(items) => items.iter_mut().for_each(replace_values),
        _ => {}
    }
}

/// A value that a pipeline can parse if it could parse the real one: a number, JSON or a word.
fn like(key: &str, real: &[u8]) -> String {
    match serde_json::from_slice(real) {
        Ok(json @ (Value::Number(_) | Value::Object(_))) => shaped(key, json).to_string(),
        _ => format!("{PLACEHOLDER}-{key}"),
    }
}

fn shaped(key: &str, real: Value) -> Value {
    match real {
        Value::String(_) => like(key, b"").into(),
        Value::Number(_) => NUMBER.into(),
        Value::Array(items) => items.into_iter().map(|item| shaped(key, item)).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(key, value)| (key.clone(), shaped(&key, value))).collect()
        }
        Value::Null | Value::Bool(_) => real,
    }
}
