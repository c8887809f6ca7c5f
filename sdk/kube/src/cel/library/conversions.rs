//! Conversions between the standard types.

use super::{A, Call, Library, time};
use crate::cel::{Result, Type, Value};
use crate::go;

pub(super) fn add_to(library: &mut Library) {
    use Type::{Bool, Bytes, Double, Duration, Int, String, Timestamp, Uint};
    let conversions: [(_, &[Type], _, super::Run); 8] = [
        ("bool", &[String], Bool, to_bool),
        ("int", &[Uint, Double, String, Duration, Timestamp], Int, to_int),
        ("uint", &[Int, Double, String], Uint, to_uint),
        ("double", &[Int, Uint, String], Double, to_double),
        ("string", &[Bool, Int, Uint, Double, Bytes, Duration, Timestamp], String, to_string),
        ("bytes", &[String], Bytes, |call| Ok(Value::bytes(call.text(0)?.as_bytes()))),
        ("duration", &[String], Duration, to_duration),
        ("timestamp", &[String, Int], Timestamp, to_timestamp),
    ];
    for (name, sources, target, convert) in conversions {
        library.function(name, std::slice::from_ref(&target), target.clone(), unchanged);
        for source in sources.chunks(1) {
            library.function(name, source, target.clone(), convert);
        }
    }
    library.function("dyn", &[A], Type::Dyn, unchanged);
    library.function("type", &[A], Type::TYPE, |call| Ok(Value::Type(call.args[0].type_name())));
}

fn unchanged(call: &mut Call<'_>) -> Result<Value> {
    Ok(call.args[0].clone())
}

fn converted(call: &Call<'_>, value: Option<Value>) -> Result<Value> {
    let source = call.args[0].type_name();
    value.ok_or_else(|| call.error(format_args!("the {source} is malformed or out of range")))
}

fn to_bool(call: &mut Call<'_>) -> Result<Value> {
    let value = go::strconv::parse_bool(call.text(0)?);
    converted(call, value.map(Value::Bool))
}

fn to_int(call: &mut Call<'_>) -> Result<Value> {
    let number = match call.args[0] {
        Value::Uint(number) => number.try_into().ok(),
        Value::Double(number) => (number.abs() < i64::MAX as f64).then_some(number as i64),
        Value::Duration(nanos) => Some(nanos),
        Value::Timestamp(at) => Some(time::unix_seconds(at)),
        _ => call.text(0)?.parse().ok(),
    };
    converted(call, number.map(Value::Int))
}

fn to_uint(call: &mut Call<'_>) -> Result<Value> {
    let number = match call.args[0] {
        Value::Int(number) => number.try_into().ok(),
        Value::Double(number) => (0.0..u64::MAX as f64).contains(&number).then_some(number as u64),
        _ => Some(call.text(0)?).filter(|text| !text.starts_with('+')).and_then(|t| t.parse().ok()),
    };
    converted(call, number.map(Value::Uint))
}

fn to_double(call: &mut Call<'_>) -> Result<Value> {
    let number = match call.args[0].as_whole() {
        Some(number) => Some(number as f64),
        None => go::strconv::parse_float(call.text(0)?),
    };
    converted(call, number.map(Value::Double))
}

fn to_string(call: &mut Call<'_>) -> Result<Value> {
    call.meter.charge_text(call.args[0].text_len())?;
    converted(call, scalar_text(&call.args[0]).map(Value::from))
}

/// What `string()` gives for a value, if it gives anything.
pub(super) fn scalar_text(value: &Value) -> Option<String> {
    Some(match value {
        Value::Bool(value) => value.to_string(),
        Value::Int(number) => number.to_string(),
        Value::Uint(number) => number.to_string(),
        Value::Double(number) => go_float("%g", *number),
        Value::String(text) => text.to_string(),
        Value::Bytes(bytes) => str::from_utf8(bytes).ok()?.to_owned(),
        Value::Duration(nanos) => format!("{}s", *nanos as f64 / 1e9),
        Value::Timestamp(at) => format!("{at}Z"),
        _ => return None,
    })
}

pub(super) fn go_float(verb: &str, number: f64) -> String {
    String::from_utf8_lossy(&go::fmt::sprintf(verb.as_bytes(), &[number.into()])).into_owned()
}

fn to_duration(call: &mut Call<'_>) -> Result<Value> {
    let nanos = go::duration::parse(call.text(0)?).ok();
    converted(call, nanos.map(Value::Duration))
}

fn to_timestamp(call: &mut Call<'_>) -> Result<Value> {
    let at = match call.args[0] {
        Value::Int(seconds) => time::from_unix_seconds(seconds),
        _ => time::parse_timestamp(call.text(0)?),
    };
    converted(call, at.map(Value::Timestamp))
}
