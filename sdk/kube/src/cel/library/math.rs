//! The `math` extension.

use std::cmp::Ordering;

use super::lists::extreme;
use super::operators::overflow;
use super::{Call, Library, NUMBERS};
use crate::cel::Type::{Bool, Double, Dyn, Int, Uint};
use crate::cel::{Result, Type, Value};

/// More numbers than this go to `math.least` and `math.greatest` as a list.
const MAX_ARGUMENTS: usize = 16;

pub(super) fn add_to(library: &mut Library) {
    for name in ["math.least", "math.greatest"] {
        for count in 1..=MAX_ARGUMENTS {
            library.function(name, &vec![Dyn; count], Dyn, least_or_greatest);
        }
    }
    library.function("math.ceil", &[Double], Double, |call| Ok(double(call)?.ceil().into()));
    library.function("math.floor", &[Double], Double, |call| Ok(double(call)?.floor().into()));
    library.function("math.round", &[Double], Double, |call| Ok(double(call)?.round().into()));
    library.function("math.trunc", &[Double], Double, |call| Ok(double(call)?.trunc().into()));
    library.function("math.isInf", &[Double], Bool, |call| Ok(double(call)?.is_infinite().into()));
    library.function("math.isNaN", &[Double], Bool, |call| Ok(double(call)?.is_nan().into()));
    library.function("math.isFinite", &[Double], Bool, |call| Ok(double(call)?.is_finite().into()));
    for ty in NUMBERS {
        let one = [ty.clone()];
        library.function("math.abs", &one, ty.clone(), abs);
        library.function("math.sign", &one, ty, sign);
        library.function("math.sqrt", &one, Double, |call| Ok(double(call)?.sqrt().into()));
    }
    for ty in [Int, Uint] {
        let mut add = |name, rest: &[Type]| {
            library.function(name, &[std::slice::from_ref(&ty), rest].concat(), ty.clone(), bits);
        };
        add("math.bitNot", &[]);
        for name in ["math.bitAnd", "math.bitOr", "math.bitXor"] {
            add(name, std::slice::from_ref(&ty));
        }
        add("math.bitShiftLeft", &[Int]);
        add("math.bitShiftRight", &[Int]);
    }
}

fn least_or_greatest(call: &mut Call<'_>) -> Result<Value> {
    let numbers = if let [Value::List(_)] = call.args { call.list(0)? } else { call.args };
    if let Some(other) = numbers.iter().find(|value| !NUMBERS.iter().any(|ty| value.fits(ty))) {
        return Err(call.error(other.is_not("numbers")));
    }
    let beyond = if call.name == "math.least" { Ordering::Less } else { Ordering::Greater };
    extreme(numbers, beyond, call)
}

fn double(call: &Call<'_>) -> Result<f64> {
    match &call.args[0] {
        Value::Double(number) => Ok(*number),
        other => other.as_whole().map(|number| number as f64).ok_or_else(|| call.no_overload()),
    }
}

fn abs(call: &mut Call<'_>) -> Result<Value> {
    match &call.args[0] {
        Value::Int(number) => number.checked_abs().map(Value::Int).ok_or_else(overflow),
        Value::Double(number) => Ok(number.abs().into()),
        unsigned => Ok(unsigned.clone()),
    }
}

fn sign(call: &mut Call<'_>) -> Result<Value> {
    Ok(match &call.args[0] {
        Value::Int(number) => number.signum().into(),
        Value::Uint(number) => Value::Uint((*number).min(1)),
        Value::Double(number) if *number != 0.0 => number.signum().into(),
        zero => zero.clone(),
    })
}

/// Works on the two's complement, so a shift to the right fills with zeros.
fn bits(call: &mut Call<'_>) -> Result<Value> {
    let operand = |index| call.args.get(index).and_then(Value::as_whole).unwrap_or(0);
    let (a, b) = (operand(0) as u64, operand(1) as u64);
    let bits = match call.name {
        "math.bitNot" => !a,
        "math.bitAnd" => a & b,
        "math.bitOr" => a | b,
        "math.bitXor" => a ^ b,
        _ if operand(1) < 0 => return Err(call.error("the shift is negative")),
        _ if b >= 64 => 0,
        "math.bitShiftLeft" => a << b,
        _ => a >> b,
    };
    Ok(if call.args[0].fits(&Int) { Value::Int(bits as i64) } else { Value::Uint(bits) })
}
