//! Equality and order. Both are metered, as a small value can share its parts many times over.

use std::cmp::Ordering;

use super::budget::Meter;
use super::types::ListKind;
use super::value::{List, Map};
use super::{Error, Result, Value};

/// Numbers are equal by value, and other values of different types are unequal.
pub(super) fn equal(a: &Value, b: &Value, meter: &mut Meter) -> Result<bool> {
    meter.charge(1)?;
    meter.charge_text(a.text_len().min(b.text_len()))?;
    Ok(match (a, b) {
        (Value::Null, Value::Null) | (Value::Optional(None), Value::Optional(None)) => true,
        (Value::Optional(Some(a)), Value::Optional(Some(b))) => equal(a, b, meter)?,
        (Value::List(a), Value::List(b)) => equal_lists(a, b, meter)?,
        (Value::Map(a), Value::Map(b)) => equal_maps(a, b, meter)?,
        (Value::Type(a), Value::Type(b)) => a == b,
        (Value::Extension(a), Value::Extension(b)) => a == b,
        _ => scalar_order(a, b) == Some(Ordering::Equal),
    })
}

fn equal_lists(a: &List, b: &List, meter: &mut Meter) -> Result<bool> {
    if a.items.len() != b.items.len() {
        return Ok(false);
    }
    for (ours, theirs) in a.items.iter().zip(&b.items) {
        let found = equal(ours, theirs, meter)?
            || a.kind != ListKind::Ordered && position(&a.items, theirs, meter)?.is_some();
        if !found {
            return Ok(false);
        }
    }
    Ok(true)
}

fn equal_maps(a: &Map, b: &Map, meter: &mut Meter) -> Result<bool> {
    if a.entries.len() != b.entries.len() {
        return Ok(false);
    }
    for (key, ours) in &a.entries {
        let key = key.to_value();
        meter.charge_text(key.text_len())?;
        match b.get(&key) {
            Some(theirs) if equal(ours, theirs, meter)? => {}
            _ => return Ok(false),
        }
    }
    Ok(true)
}

/// The index of the first item that equals `wanted`.
pub(super) fn position<'a>(
    items: impl IntoIterator<Item = &'a Value>,
    wanted: &Value,
    meter: &mut Meter,
) -> Result<Option<usize>> {
    for (index, item) in items.into_iter().enumerate() {
        if equal(item, wanted, meter)? {
            return Ok(Some(index));
        }
    }
    Ok(None)
}

pub(super) fn order(a: &Value, b: &Value, meter: &mut Meter) -> Result<Ordering> {
    meter.charge_text(a.text_len().min(b.text_len()))?;
    scalar_order(a, b).ok_or_else(|| {
        let name = |value: &Value| match value {
            Value::Double(number) if number.is_nan() => "NaN",
            _ => value.type_name(),
        };
        Error::new(format!("cannot order {} and {}", name(a), name(b)))
    })
}

pub(super) fn scalar_order(a: &Value, b: &Value) -> Option<Ordering> {
    match (a, b) {
        (Value::Bool(a), Value::Bool(b)) => Some(a.cmp(b)),
        (Value::String(a), Value::String(b)) => Some(a.cmp(b)),
        (Value::Bytes(a), Value::Bytes(b)) => Some(a.cmp(b)),
        (Value::Duration(a), Value::Duration(b)) => Some(a.cmp(b)),
        (Value::Timestamp(a), Value::Timestamp(b)) => Some(a.cmp(b)),
        (Value::Double(a), Value::Double(b)) => a.partial_cmp(b),
        (Value::Double(a), _) => order_double(*a, b.as_whole()?),
        (_, Value::Double(b)) => order_double(*b, a.as_whole()?).map(Ordering::reverse),
        _ => Some(a.as_whole()?.cmp(&b.as_whole()?)),
    }
}

/// Exact, so that the order is transitive even for integers that no double can hold.
fn order_double(double: f64, integer: i128) -> Option<Ordering> {
    let rounded = double.partial_cmp(&(integer as f64))?;
    Some(rounded.then((double as i128).cmp(&integer)))
}
