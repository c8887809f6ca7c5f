//! JSON as CEL values.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE};
use serde_json::{Number, Value as Json};

use super::library::{parse_date, parse_timestamp};
use super::{Type, Value};
use crate::go;

/// Which CEL type a JSON number gets where no schema says.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Numbers {
    /// Always a double, as in a protobuf `Struct`.
    Double,
    /// An int if it is whole, as in a Kubernetes object.
    WholeAsInt,
}

impl Value {
    /// JSON that has no schema.
    pub fn from_json(json: &Json, numbers: Numbers) -> Self {
        match json {
            Json::Null => Self::Null,
            Json::Bool(value) => Self::Bool(*value),
            Json::Number(number) => from_number(number, numbers),
            Json::String(text) => text.as_str().into(),
            Json::Array(items) => Self::list(items.iter().map(|v| Self::from_json(v, numbers))),
            Json::Object(fields) => {
                Self::object(fields.iter().map(|(key, v)| (key, Self::from_json(v, numbers))))
            }
        }
    }

    /// JSON as an API server shows it to the rules of a schema of this type.
    ///
    /// What does not fit its type stays as it is, so a rule that relies on the type fails.
    pub fn typed(json: &Json, ty: &Type) -> Self {
        let converted = match (ty, json) {
            (Type::Double, Json::Number(number)) => Some(from_number(number, Numbers::Double)),
            (Type::Bytes, Json::String(text)) => {
                let bytes = STANDARD.decode(text).or_else(|_| URL_SAFE.decode(text));
                bytes.ok().map(|bytes| Self::bytes(&bytes))
            }
            (Type::Duration, Json::String(text)) => {
                go::duration::parse(text).ok().map(Self::Duration)
            }
            (Type::Timestamp, Json::String(text)) => {
                parse_timestamp(text).or_else(|| parse_date(text)).map(Self::Timestamp)
            }
            (Type::List(item, kind), Json::Array(items)) => {
                let items = items.iter().map(|json| Self::typed(json, item));
                Some(Self::list_of_kind(items.collect(), kind.clone()))
            }
            (Type::Map(_, value), Json::Object(entries)) => {
                Some(Self::object(entries.iter().map(|(key, v)| (key, Self::typed(v, value)))))
            }
            (Type::Object(object), Json::Object(fields)) => {
                let set = fields.iter().filter(|(_, value)| !value.is_null());
                Some(Self::object(set.map(|(name, value)| {
                    (name, Self::typed(value, object.fields.get(name).unwrap_or(&Type::Dyn)))
                })))
            }
            _ => None,
        };
        converted.unwrap_or_else(|| Self::from_json(json, Numbers::WholeAsInt))
    }
}

fn from_number(number: &Number, numbers: Numbers) -> Value {
    let double = Value::Double(number.as_f64().unwrap_or(f64::NAN));
    if numbers == Numbers::Double {
        return double;
    }
    let whole = number.as_i64().or_else(|| double.as_whole()?.try_into().ok());
    whole.map_or(double, Value::Int)
}
