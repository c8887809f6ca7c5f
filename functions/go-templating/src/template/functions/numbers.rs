//! Conversions and arithmetic. What is no number counts as 0, and integers wrap around.

use std::num::IntErrorKind;

use crossfn_kube::go::strconv;

use super::decimal::Decimal;
use crate::template::error::{Result, bail};
use crate::template::value::{List, ListType, Text, Value, Walk};
use crate::template::{Library, Rest, Run};

pub fn add(library: &mut Library) {
    library.add("int", |value: Value| to_int(&value));
    library.add("int64", |value: Value| Value::Int64(to_int(&value)));
    library.add("float64", |value: Value| to_float(&value));
    library.add("atoi", atoi);
    library.add("toDecimal", |run: Run, octal: Value| {
        Ok(Value::Int64(
            i64::from_str_radix(&Walk::new(&run).text(&octal)?.to_str(), 8).unwrap_or(0),
        ))
    });

    library.add("add", |Rest(terms)| integers(&Value::Nil, &terms, i64::wrapping_add));
    library.add("add1", |value: Value| Value::Int64(to_int(&value).wrapping_add(1)));
    library.add("sub", |left: Value, right: Value| integers(&left, &[right], i64::wrapping_sub));
    library.add("mul", |first: Value, Rest(rest)| integers(&first, &rest, i64::wrapping_mul));
    library.add("div", |left: Value, right: Value| divide(&left, right, i64::wrapping_div));
    library.add("mod", |left: Value, right: Value| divide(&left, right, i64::wrapping_rem));
    library.add("max biggest", |first: Value, Rest(rest)| integers(&first, &rest, i64::max));
    library.add("min", |first: Value, Rest(rest)| integers(&first, &rest, i64::min));

    library.add("addf", |Rest(terms)| decimals(&Value::Nil, &terms, Decimal::add));
    library.add("add1f", |value: Value| decimals(&value, &[Value::Int(1)], Decimal::add));
    library.add("subf", |first: Value, Rest(rest)| decimals(&first, &rest, Decimal::subtract));
    library.add("mulf", |first: Value, Rest(rest)| decimals(&first, &rest, Decimal::multiply));
    library.add("divf", |first: Value, Rest(rest)| decimals(&first, &rest, Decimal::divide));
    library.add("maxf", |first: Value, Rest(rest)| extreme(&first, &rest, 1.0));
    library.add("minf", |first: Value, Rest(rest)| extreme(&first, &rest, -1.0));
    library.add("floor", |value: Value| to_float(&value).floor());
    library.add("ceil", |value: Value| to_float(&value).ceil());
    library.add("round", round);

    library.add("until", |run: Run, end: i64| until_step(run, 0, end, end.signum()));
    library.add("untilStep", until_step);
    library.add("seq", seq);
}

pub fn to_int(value: &Value) -> i64 {
    match value {
        Value::Bool(boolean) => (*boolean).into(),
        Value::Float(number) => strconv::float_to_int(*number),
        Value::String(text) => {
            // A fraction of only zeros is dropped; any other makes the text no integer.
            let text = text.to_str();
            let whole =
                text.trim_end_matches('0').strip_suffix('.').filter(|_| text.ends_with('0'));
            strconv::parse_int(whole.unwrap_or(&text)).unwrap_or(0)
        }
        _ if value.type_name() == "time.Duration" => 0,
        _ => value.as_integer().unwrap_or(0) as i64,
    }
}

fn to_float(value: &Value) -> f64 {
    match value {
        Value::Float(number) => *number,
        Value::Uint64(number) => *number as f64,
        Value::String(text) => strconv::parse_float(&text.to_str()).unwrap_or(0.0),
        _ => to_int(value) as f64,
    }
}

pub fn atoi(text: Text) -> i64 {
    text.to_str().parse().unwrap_or_else(|error: std::num::ParseIntError| match error.kind() {
        IntErrorKind::PosOverflow => i64::MAX,
        IntErrorKind::NegOverflow => i64::MIN,
        _ => 0,
    })
}

fn integers(first: &Value, rest: &[Value], combine: fn(i64, i64) -> i64) -> Value {
    Value::Int64(rest.iter().map(to_int).fold(to_int(first), combine))
}

fn divide(left: &Value, right: Value, divide: fn(i64, i64) -> i64) -> Result<Value> {
    if to_int(&right) == 0 {
        bail!("integer divide by zero");
    }
    Ok(integers(left, &[right], divide))
}

fn decimals(
    first: &Value,
    rest: &[Value],
    combine: fn(Decimal, Decimal) -> Result<Decimal>,
) -> Result<f64> {
    let decimal = |value| Decimal::from_float(to_float(value));
    let result =
        rest.iter().try_fold(decimal(first)?, |left, right| combine(left, decimal(right)?));
    Ok(result?.to_float())
}

/// The greatest number, or with a `sign` of -1 the least. NaN beats all but an infinity.
fn extreme(first: &Value, rest: &[Value], sign: f64) -> f64 {
    let rank = |number: f64| {
        if number.is_nan() {
            (1, 0.0)
        } else {
            (2 * u8::from(sign * number == f64::INFINITY), sign * number)
        }
    };
    let numbers = rest.iter().map(to_float);
    numbers
        .fold(to_float(first), |best, number| if rank(number) > rank(best) { number } else { best })
}

/// Rounds up when the fraction, with its sign, reaches the threshold. So -2.4 becomes -3.
fn round(value: Value, decimals: i64, Rest(threshold): Rest<f64>) -> f64 {
    let scale = 10_f64.powi(decimals.clamp(-400, 400) as i32);
    let scaled = to_float(&value) * scale;
    let rounds_up = scaled.fract() >= threshold.first().copied().unwrap_or(0.5);
    (if rounds_up { scaled.ceil() } else { scaled.floor() }) / scale
}

/// From `start` to just before `end`, or nothing if `step` does not lead there.
fn steps(run: &Run, start: i64, end: i128, step: i64) -> Result<impl Iterator<Item = i64> + use<>> {
    let (distance, step) = (end - i128::from(start), i128::from(step));
    let leads_there = distance.signum() * step.signum() == 1;
    let count = if leads_there { distance.unsigned_abs().div_ceil(step.unsigned_abs()) } else { 0 };
    run.allow_items(count.try_into().unwrap_or(usize::MAX))?;
    Ok((0..count as i128).map(move |index| (i128::from(start) + index * step) as i64))
}

fn until_step(run: Run, start: i64, end: i64, step: i64) -> Result<List> {
    Ok(List::new(ListType::Int, steps(&run, start, end.into(), step)?.map(Value::Int).collect()))
}

fn seq(run: Run, Rest(bounds): Rest<i64>) -> Result<String> {
    let (start, step, last) = match *bounds {
        [last] => (1, None, last),
        [start, last] => (start, None, last),
        [start, step, last] => (start, Some(step), last),
        _ => return Ok(String::new()),
    };
    let direction = if last < start { -1 } else { 1 };
    let numbers =
        steps(&run, start, i128::from(last) + i128::from(direction), step.unwrap_or(direction))?;
    Ok(numbers.map(|number| number.to_string()).collect::<Vec<_>>().join(" "))
}
