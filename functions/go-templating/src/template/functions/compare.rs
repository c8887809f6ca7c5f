//! Go's comparisons. Integers of all types compare with each other, but not with floats.

use std::rc::Rc;

use crate::template::error::{Result, bail};
use crate::template::value::{Format, Value};
use crate::template::{Library, Rest};

pub fn add(library: &mut Library) {
    library.add("eq", |left: Value, right: Value, Rest(others): Rest<Value>| {
        let mut verdicts = [right].into_iter().chain(others).map(|right| equal(&left, &right));
        verdicts.find(|verdict| !matches!(verdict, Ok(false))).unwrap_or(Ok(false))
    });
    library.add("ne", |left: Value, right: Value| Ok(!equal(&left, &right)?));
    library.add("lt", |left: Value, right: Value| less(&left, &right));
    library
        .add("le", |left: Value, right: Value| Ok(less(&left, &right)? || equal(&left, &right)?));
    library.add("gt", |left: Value, right: Value| {
        Ok(!(less(&left, &right)? || equal(&left, &right)?))
    });
    library.add("ge", |left: Value, right: Value| Ok(!less(&left, &right)?));
}

fn equal(left: &Value, right: &Value) -> Result<bool> {
    if let (Some(left), Some(right)) = (left.as_integer(), right.as_integer()) {
        return Ok(left == right);
    }
    Ok(match (left.plain(), right.plain()) {
        (Value::Bool(left), Value::Bool(right)) => left == right,
        (Value::Float(left), Value::Float(right)) => left == right,
        (Value::Complex(a, b), Value::Complex(c, d)) => (a, b) == (c, d),
        (Value::String(left), Value::String(right)) => left == right,
        _ if left.kind() != right.kind() && !left.is_nil() && !right.is_nil() => {
            return incompatible(left, right);
        }
        _ if holds_nil(left) || holds_nil(right) => holds_nil(left) && holds_nil(right),
        (Value::Object(a), Value::Object(b)) if left.kind() == "ptr" => Rc::ptr_eq(&a, &b),
        (Value::Object(a), Value::Object(b)) => a.data(Format::Text) == b.data(Format::Text),
        _ => bail!("{} cannot be compared; use deepEqual", left.described()),
    })
}

fn holds_nil(value: &Value) -> bool {
    match value {
        Value::List(list) => list.is_nil(),
        Value::Map(map) => map.is_nil(),
        _ => value.is_nil(),
    }
}

fn less(left: &Value, right: &Value) -> Result<bool> {
    if let (Some(left), Some(right)) = (left.as_integer(), right.as_integer()) {
        return Ok(left < right);
    }
    match (left.plain(), right.plain()) {
        (Value::Float(left), Value::Float(right)) => Ok(left < right),
        (Value::String(left), Value::String(right)) => Ok(left < right),
        _ => incompatible(left, right),
    }
}

fn incompatible(left: &Value, right: &Value) -> Result<bool> {
    bail!("incompatible types for comparison: {} and {}", left.described(), right.described())
}
