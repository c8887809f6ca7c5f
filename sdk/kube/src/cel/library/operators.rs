//! Arithmetic, comparison, membership and size.

use super::{A, B, Call, Library, NUMBERS, ORDERED, Overload, Style, count, time};
use crate::cel::budget::Meter;
use crate::cel::compare::{equal, order, position};
use crate::cel::types::ListKind;
use crate::cel::value::List;
use crate::cel::{Error, Result, Type, Value};

pub(super) fn add_to(library: &mut Library) {
    use Type::{Bool, Bytes, Double, Duration, Int, String, Timestamp, Uint};
    let map = Type::Map(A.into(), B.into());

    library.function("!", &[Bool], Bool, |call| Ok((!call.args[0].to_bool()?).into()));
    library.function("==", &[A, A], Bool, |call| equals(call).map(Value::Bool));
    library.function("!=", &[A, A], Bool, |call| Ok((!equals(call)?).into()));
    for ty in ORDERED {
        add_comparisons(library, &[ty.clone(), ty]);
    }

    for ty in [Int, Uint, Double] {
        for name in ["+", "-", "*", "/", "%"] {
            if name != "%" || ty != Double {
                library.function(name, &[ty.clone(), ty.clone()], ty.clone(), binary);
            }
        }
    }
    library.function("-", &[Int], Int, |call| {
        call.int(0)?.checked_neg().map(Value::Int).ok_or_else(overflow)
    });
    library.function("-", &[Double], Double, |call| match call.args[0] {
        Value::Double(number) => Ok((-number).into()),
        _ => Err(call.no_overload()),
    });
    for ty in [String, Bytes, Type::list(A)] {
        library.function("+", &[ty.clone(), ty.clone()], ty, concatenate);
    }
    for name in ["+", "-"] {
        library.function(name, &[Duration, Duration], Duration, binary);
        library.function(name, &[Timestamp, Duration], Timestamp, binary);
    }
    library.function("+", &[Duration, Timestamp], Timestamp, binary);
    library.function("-", &[Timestamp, Timestamp], Duration, binary);

    library.function("in", &[A, Type::list(A)], Bool, contains);
    library.function("in", &[A, map.clone()], Bool, contains);
    for ty in [String, Bytes, Type::list(A), map] {
        let parameters = [ty];
        library.function("size", &parameters, Int, size);
        library.method("size", &parameters, Int, size);
    }
}

pub(super) fn add_mixed_comparisons_to(library: &mut Library) {
    for left in NUMBERS {
        for right in NUMBERS.into_iter().filter(|right| *right != left) {
            add_comparisons(library, &[left.clone(), right]);
        }
    }
}

fn add_comparisons(library: &mut Library, parameters: &[Type]) {
    for name in ["<", "<=", ">", ">="] {
        let (style, parameters, result) = (Style::Function, parameters.to_vec(), Type::Bool);
        // Numbers of different types compare by value wherever the checker lets them meet.
        library.add(Overload { name, style, parameters, result, run: compare, takes_any: true });
    }
}

fn equals(call: &mut Call<'_>) -> Result<bool> {
    equal(&call.args[0], &call.args[1], call.meter)
}

fn compare(call: &mut Call<'_>) -> Result<Value> {
    let order = order(&call.args[0], &call.args[1], call.meter)?;
    Ok(Value::Bool(match call.name {
        "<" => order.is_lt(),
        "<=" => order.is_le(),
        ">" => order.is_gt(),
        _ => order.is_ge(),
    }))
}

fn binary(call: &mut Call<'_>) -> Result<Value> {
    arithmetic(call.name, &call.args[0], &call.args[1]).ok_or_else(|| call.no_overload())?
}

/// `None` if the operator does not apply to values of these types.
pub(super) fn arithmetic(operator: &str, a: &Value, b: &Value) -> Option<Result<Value>> {
    use Value::{Double, Duration, Int, Timestamp, Uint};
    Some(match (a, b) {
        (Int(a), Int(b)) => integer(operator, *a, *b).map(Int),
        (Uint(a), Uint(b)) => integer(operator, *a, *b).map(Uint),
        (Duration(a), Duration(b)) => integer(operator, *a, *b).map(Duration),
        (Double(a), Double(b)) => Ok(Double(match operator {
            "+" => a + b,
            "-" => a - b,
            "*" => a * b,
            _ => a / b,
        })),
        (Timestamp(a), Timestamp(b)) => {
            a.duration_since(*b).as_nanos().try_into().map(Duration).map_err(|_| overflow())
        }
        (Timestamp(at), Duration(nanos)) | (Duration(nanos), Timestamp(at)) => {
            let by = jiff::SignedDuration::from_nanos(*nanos);
            time::shifted(*at, if operator == "-" { -by } else { by })
                .map(Timestamp)
                .ok_or_else(|| Error::new("timestamp overflow"))
        }
        _ => return None,
    })
}

fn integer<T: Into<i128> + TryFrom<i128>>(operator: &str, a: T, b: T) -> Result<T> {
    let (a, b) = (a.into(), b.into());
    let exact = match operator {
        "+" => a.checked_add(b),
        "-" => a.checked_sub(b),
        "*" => a.checked_mul(b),
        "/" if b == 0 => return Err(Error::new("division by zero")),
        "/" => a.checked_div(b),
        _ if b == 0 => return Err(Error::new("modulus by zero")),
        _ => T::try_from(a / b).ok().map(|_| a % b),
    };
    exact.and_then(|exact| T::try_from(exact).ok()).ok_or_else(overflow)
}

pub(super) fn overflow() -> Error {
    Error::new("integer overflow")
}

fn concatenate(call: &mut Call<'_>) -> Result<Value> {
    call.meter.charge_text(call.args.iter().map(Value::text_len).sum())?;
    match call.args {
        [Value::String(a), Value::String(b)] => Ok([&**a, b].concat().into()),
        [Value::Bytes(a), Value::Bytes(b)] => Ok(Value::bytes(&[&**a, b].concat())),
        [Value::List(a), Value::List(b)] => merge(a, &b.items, call.meter),
        _ => Err(call.no_overload()),
    }
}

fn merge(list: &List, added: &[Value], meter: &mut Meter) -> Result<Value> {
    meter.charge(list.items.len() + added.len())?;
    let identity = |item: &Value| match (&list.kind, item) {
        (ListKind::Keyed(keys), Value::Map(fields)) => Value::list(
            keys.iter().map(|key| Value::optional(fields.get(&key.as_str().into()).cloned())),
        ),
        _ => item.clone(),
    };
    let mut items = list.items.clone();
    let known: Vec<_> = match list.kind {
        ListKind::Ordered => Vec::new(),
        _ => items.iter().map(identity).collect(),
    };
    for item in added {
        match position(&known, &identity(item), meter)? {
            Some(index) => items[index] = item.clone(),
            None => items.push(item.clone()),
        }
    }
    Ok(Value::list_of_kind(items, list.kind.clone()))
}

fn contains(call: &mut Call<'_>) -> Result<Value> {
    call.meter.charge_text(call.args[0].text_len())?;
    match call.args {
        [item, Value::List(list)] => Ok(position(&list.items, item, call.meter)?.is_some().into()),
        [key, Value::Map(map)] => Ok(map.get(key).is_some().into()),
        _ => Err(call.no_overload()),
    }
}

fn size(call: &mut Call<'_>) -> Result<Value> {
    Ok(count(match &call.args[0] {
        Value::Bytes(bytes) => bytes.len(),
        Value::List(list) => list.items.len(),
        Value::Map(map) => map.entries.len(),
        _ => call.text(0)?.chars().count(),
    }))
}
