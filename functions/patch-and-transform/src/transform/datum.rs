//! A value between two transforms, with the type that it has in Go.

use crossfn::{Result, bail};
use crossfn_kube::go::{self, Numbers, strings};
use serde_json::Value;

#[derive(Clone)]
pub enum Datum {
    Bool(bool),
    Int(i64),
    Float(f64),
    /// Not always UTF-8: decoded base64 stays as it is until it is written.
    String(Vec<u8>),
    /// Null, a list or an object, and the type of the numbers in it.
    Other(Value, Numbers),
}

impl Datum {
    pub fn new(value: Value, numbers: Numbers) -> Self {
        match value {
            Value::Bool(flag) => Self::Bool(flag),
            Value::String(text) => Self::String(text.into()),
            Value::Number(number) => {
                let float = number.as_f64().unwrap_or_default();
                match number.as_i64().or_else(|| go::whole(float)) {
                    Some(whole) if numbers != Numbers::Float64 => Self::Int(whole),
                    _ => Self::Float(float),
                }
            }
            other => Self::Other(other, numbers),
        }
    }

    pub fn to_go(&self) -> go::Value<'_> {
        match self {
            Self::Bool(flag) => (*flag).into(),
            Self::Int(number) => (*number).into(),
            Self::Float(number) => (*number).into(),
            Self::String(bytes) => bytes.as_slice().into(),
            Self::Other(value, numbers) => go::Value::from_json(value, *numbers),
        }
    }

    /// What `%v` prints.
    pub fn text(&self) -> Vec<u8> {
        go::fmt::text(&self.to_go())
    }

    pub fn into_json(self) -> Result<Value> {
        Ok(match self {
            Self::Bool(flag) => flag.into(),
            Self::Int(number) => number.into(),
            Self::Float(number) if !number.is_finite() => bail!("cannot write the number {number}"),
            Self::Float(number) => json_number(number),
            Self::String(bytes) => strings::lossy(&bytes).into(),
            Self::Other(value, _) => value,
        })
    }

    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Bool(_) => "a boolean",
            Self::Int(_) | Self::Float(_) => "a number",
            Self::String(_) => "a string",
            Self::Other(Value::Array(_), _) => "a list",
            Self::Other(Value::Object(_), _) => "an object",
            Self::Other(..) => "null",
        }
    }

    /// The value for a message if it is short, or else its type.
    pub fn preview(&self) -> String {
        match self {
            Self::String(bytes) if bytes.len() <= 64 => format!("{:?}", strings::lossy(bytes)),
            Self::String(_) | Self::Other(..) => self.type_name().into(),
            _ => strings::lossy(&self.text()).into(),
        }
    }
}

/// A double in the form that the SDK reads it in, so that equal numbers compare equal.
pub fn json_number(number: f64) -> Value {
    let exact = go::whole(number).filter(|whole| whole.unsigned_abs() <= 1 << 53);
    exact.map_or_else(|| number.into(), Value::from)
}
