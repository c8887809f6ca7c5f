//! A value as Go's `fmt` and `encoding/json` see it.

use std::borrow::Cow;

use serde_json::Value as Json;

/// Data together with the name of its Go type, which shows in `%T` and in formatting mistakes.
#[derive(Clone, Debug, PartialEq)]
pub struct Value<'a> {
    /// The type as `%T` prints it, such as `map[string]interface {}`.
    pub type_name: &'static str,
    /// What the value holds.
    pub data: Data<'a>,
}

/// What a [`Value`] holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Data<'a> {
    /// A nil interface.
    Nil,
    /// A boolean.
    Bool(bool),
    /// A signed integer of any width.
    Int(i64),
    /// An unsigned integer of any width.
    Uint(u64),
    /// A `float64`.
    Float(f64),
    /// A `complex128`: the real and the imaginary part.
    Complex(f64, f64),
    /// A string, which in Go need not be UTF-8.
    String(Cow<'a, [u8]>),
    /// A `[]byte`.
    Bytes(Cow<'a, [u8]>),
    /// A slice.
    List(Vec<Value<'a>>),
    /// A nil slice, which prints as an empty one and is `null` in JSON.
    NilList,
    /// A map, in byte order of its keys.
    Map(Vec<(Cow<'a, [u8]>, Value<'a>)>),
    /// A nil map, which prints as an empty one and is `null` in JSON.
    NilMap,
    /// A struct's fields, in order.
    Struct(Vec<(&'static str, Value<'a>)>),
    /// A value with a `String` method: its result, and what verbs that take no string see.
    Stringer(String, Box<Data<'a>>),
}

/// The Go type that JSON numbers have. It depends on which decoder read them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Numbers {
    /// Every number is a `float64`, as with `encoding/json` and protobuf.
    Float64,
    /// Whole numbers that fit are `int64`, as with Kubernetes' decoder.
    WholeAsInt64,
    /// A number is an `int64` if `serde_json` holds it as an integer.
    AsStored,
}

impl<'a> Value<'a> {
    /// A nil interface.
    pub const NIL: Self = Self::new("<nil>", Data::Nil);

    /// A value of the named type.
    pub const fn new(type_name: &'static str, data: Data<'a>) -> Self {
        Self { type_name, data }
    }

    /// JSON as Go holds it after decoding into an `interface{}`.
    pub fn from_json(json: &'a Json, numbers: Numbers) -> Self {
        match json {
            Json::Null => Self::NIL,
            Json::Bool(boolean) => Self::from(*boolean),
            Json::Number(number) => {
                let float = number.as_f64().unwrap_or(f64::NAN);
                let integer = match numbers {
                    Numbers::Float64 => None,
                    Numbers::WholeAsInt64 => number.as_i64().or_else(|| whole(float)),
                    Numbers::AsStored => number.as_i64(),
                };
                integer.map_or(Self::from(float), Self::from)
            }
            Json::String(text) => Self::from(text.as_str()),
            Json::Array(items) => {
                let items = items.iter().map(|item| Self::from_json(item, numbers));
                Self::new("[]interface {}", Data::List(items.collect()))
            }
            Json::Object(entries) => {
                let mut entries: Vec<_> = entries
                    .iter()
                    .map(|(key, item)| (Cow::from(key.as_bytes()), Self::from_json(item, numbers)))
                    .collect();
                // Another crate in the build may have turned on serde_json's `preserve_order`.
                entries.sort_by(|(left, _), (right, _)| left.cmp(right));
                Self::new("map[string]interface {}", Data::Map(entries))
            }
        }
    }
}

/// The `int64` that Kubernetes' decoder makes of a number, if it is whole and fits.
pub fn whole(number: f64) -> Option<i64> {
    (number.fract() == 0.0 && number.abs() < -(i64::MIN as f64)).then_some(number as i64)
}

impl From<bool> for Value<'_> {
    fn from(boolean: bool) -> Self {
        Self::new("bool", Data::Bool(boolean))
    }
}

impl From<i64> for Value<'_> {
    fn from(integer: i64) -> Self {
        Self::new("int64", Data::Int(integer))
    }
}

impl From<f64> for Value<'_> {
    fn from(float: f64) -> Self {
        Self::new("float64", Data::Float(float))
    }
}

impl<'a> From<&'a str> for Value<'a> {
    fn from(text: &'a str) -> Self {
        Self::from(text.as_bytes())
    }
}

/// Makes a Go string, not a `[]byte`.
impl<'a> From<&'a [u8]> for Value<'a> {
    fn from(text: &'a [u8]) -> Self {
        Self::new("string", Data::String(Cow::Borrowed(text)))
    }
}
