//! Values that may be absent. The methods that skip an argument are among the macros.

use super::{A, Call, Library};
use crate::cel::{Result, Type, Value};

pub(super) fn add_to(library: &mut Library) {
    let optional = || Type::optional(A);
    library.function("optional.none", &[], optional(), |_| Ok(Value::Optional(None)));
    library.function("optional.of", &[A], optional(), |call| {
        Ok(Value::optional(Some(call.args[0].clone())))
    });
    library.function("optional.ofNonZeroValue", &[A], optional(), |call| {
        Ok(Value::optional(Some(call.args[0].clone()).filter(|value| !is_zero(value))))
    });
    library.method("hasValue", &[optional()], Type::Bool, |call| {
        Ok(matches!(call.args[0], Value::Optional(Some(_))).into())
    });
    library.method("value", &[optional()], A, |call| match &call.args[0] {
        Value::Optional(Some(value)) => Ok(Value::clone(value)),
        _ => Err(call.error("the optional has no value")),
    });
    library.method("first", &[Type::list(A)], optional(), |call| end(call, <[_]>::first));
    library.method("last", &[Type::list(A)], optional(), |call| end(call, <[_]>::last));
    library.function("optional.unwrap", &[Type::list(optional())], Type::list(A), present_values);
    library.method("unwrapOpt", &[Type::list(optional())], Type::list(A), present_values);
}

fn is_zero(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(false) | Value::Duration(0) => true,
        Value::String(_) | Value::Bytes(_) => value.text_len() == 0,
        Value::Timestamp(at) => *at == jiff::civil::date(1, 1, 1).at(0, 0, 0, 0),
        Value::List(list) => list.items.is_empty(),
        Value::Map(map) => map.entries.is_empty(),
        _ => value.as_whole() == Some(0),
    }
}

fn end(call: &Call<'_>, pick: fn(&[Value]) -> Option<&Value>) -> Result<Value> {
    let Value::List(list) = &call.args[0] else { return Err(call.no_overload()) };
    Ok(Value::optional(pick(&list.items).cloned()))
}

fn present_values(call: &mut Call<'_>) -> Result<Value> {
    let mut values = Vec::new();
    for item in call.list(0)? {
        let Value::Optional(value) = item else { return Err(call.error(item.is_not("optionals"))) };
        values.extend(value.as_deref().cloned());
    }
    Ok(Value::list(values))
}
