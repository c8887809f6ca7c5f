//! Kubernetes' rules for turning YAML 1.1 into JSON.

use std::borrow::Cow;

use serde_json::{Map, Value};

use super::parse::{BAD_KEY, BAD_MERGE, Tree};
use super::scalar::{self, Scalar};

impl Tree for Value {
    type Map = Map<String, Value>;

    fn plain(text: Cow<'_, str>) -> Result<Self, &'static str> {
        scalar::resolve(&text).map_or_else(|| Ok(Value::String(text.into_owned())), Self::scalar)
    }

    fn scalar(scalar: Scalar) -> Result<Self, &'static str> {
        let number = match scalar {
            Scalar::Null => return Ok(Value::Null),
            Scalar::Bool(value) => return Ok(value.into()),
            Scalar::Int(value) => serde_json::Number::from_i128(value),
            Scalar::Float(value) => match scalar::whole(value) {
                Some(whole) => serde_json::Number::from_i128(whole),
                None => serde_json::Number::from_f64(value),
            },
        };
        number.map(Value::Number).ok_or("Kubernetes has no infinite or undefined numbers")
    }

    fn string(text: String) -> Self {
        Value::String(text)
    }

    fn list(items: Vec<Self>) -> Self {
        Value::Array(items)
    }

    fn insert(map: &mut Self::Map, key: Self, value: Self) -> Result<(), &'static str> {
        let key = match key {
            Value::String(key) => key,
            Value::Number(key) if key.is_f64() => {
                scalar::format_float(key.as_f64().unwrap_or_default() as f32)
            }
            Value::Number(_) | Value::Bool(_) => key.to_string(),
            _ => return Err(BAD_KEY),
        };
        map.insert(key, value);
        Ok(())
    }

    /// What is merged overrides the keys before it, and the first of a list wins.
    fn merge(map: &mut Self::Map, value: Self) -> Result<(), &'static str> {
        let sources = match value {
            Value::Array(sources) => sources,
            source => vec![source],
        };
        for source in sources.into_iter().rev() {
            let Value::Object(source) = source else { return Err(BAD_MERGE) };
            map.extend(source);
        }
        Ok(())
    }

    fn map(map: Self::Map) -> Self {
        Value::Object(map)
    }
}
