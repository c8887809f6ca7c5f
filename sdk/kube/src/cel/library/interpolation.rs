//! `'%s has %d'.format([name, count])`.

use super::conversions::{go_float, scalar_text};
use super::{Call, Library};
use crate::cel::budget::Meter;
use crate::cel::{Error, Result, Type, Value};
use crate::go;

const MAX_PRECISION: usize = 100;

pub(super) fn add_to(library: &mut Library) {
    library.method("format", &[Type::String, Type::list(Type::Dyn)], Type::String, |call| {
        format(call).map(Value::from).map_err(|error| error.context("format()"))
    });
}

fn format(call: &mut Call<'_>) -> Result<String> {
    let (mut rest, mut arguments) = (call.text(0)?, call.list(1)?.iter());
    let mut text = String::new();
    while let Some((before, clause)) = rest.split_once('%') {
        text.push_str(before);
        let (precision, verb, after) = parse_clause(clause)?;
        rest = after;
        if verb == '%' {
            text.push('%');
            continue;
        }
        let value = arguments.next().ok_or_else(|| Error::new("there are too few arguments"))?;
        let part = apply(verb, precision, value, call.meter)?;
        call.meter.charge_text(part.len())?;
        text.push_str(&part);
    }
    Ok(text + rest)
}

fn parse_clause(clause: &str) -> Result<(usize, char, &str)> {
    let (precision, rest) = match clause.strip_prefix('.') {
        Some(tail) => {
            let rest = tail.trim_start_matches(|c: char| c.is_ascii_digit());
            (tail[..tail.len() - rest.len()].parse().ok(), rest)
        }
        None => (Some(6), clause),
    };
    let precision = precision
        .filter(|precision| *precision <= MAX_PRECISION)
        .ok_or_else(|| Error::new(format!("a precision must be from 0 to {MAX_PRECISION}")))?;
    let mut characters = rest.chars();
    let verb = characters.next().ok_or_else(|| Error::new("the text ends in the middle of a %"))?;
    Ok((precision, verb, characters.as_str()))
}

fn apply(verb: char, precision: usize, value: &Value, meter: &mut Meter) -> Result<String> {
    let integer = value.as_whole().filter(|_| !matches!(value, Value::Double(_)));
    let hex = |bytes: &[u8]| bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>();
    let sign = if integer.is_some_and(i128::is_negative) { "-" } else { "" };
    let text = match (verb, value, integer.map(i128::unsigned_abs)) {
        ('s', Value::List(_) | Value::Map(_) | Value::Null | Value::Type(_), _) => {
            Some(literal(value, meter)?)
        }
        ('s', ..) => scalar_text(value),
        ('d', _, Some(number)) => Some(format!("{sign}{number}")),
        ('b', _, Some(number)) => Some(format!("{sign}{number:b}")),
        ('b', Value::Bool(value), _) => Some(u8::from(*value).to_string()),
        ('o', _, Some(number)) => Some(format!("{sign}{number:o}")),
        ('x' | 'X', _, Some(number)) => Some(format!("{sign}{number:x}")),
        ('x' | 'X', Value::String(text), _) => Some(hex(text.as_bytes())),
        ('x' | 'X', Value::Bytes(bytes), _) => Some(hex(bytes)),
        ('f' | 'e', Value::Double(number), _) if !number.is_finite() => {
            Some(number.to_string().replace("inf", "∞"))
        }
        ('f', Value::Double(number), _) => Some(grouped(&format!("{number:.precision$}"))),
        // Kubernetes takes the precision of this verb as a width.
        ('e', Value::Double(number), _) => Some(format!("{:>precision$}", scientific(*number))),
        _ => None,
    };
    let text =
        text.ok_or_else(|| Error::new(format!("%{verb} cannot show {}", value.type_name())))?;
    Ok(if verb == 'X' { text.to_ascii_uppercase() } else { text })
}

/// A decimal number with a comma between its thousands.
fn grouped(number: &str) -> String {
    let end = number.find('.').unwrap_or(number.len());
    let mut text = String::new();
    for (index, character) in number.char_indices() {
        let follows_digit = text.ends_with(|c: char| c.is_ascii_digit());
        if follows_digit && index < end && (end - index).is_multiple_of(3) {
            text.push(',');
        }
        text.push(character);
    }
    text
}

/// A number in the form `1.250000×10⁻⁰³`.
fn scientific(number: f64) -> String {
    let plain = go_float("%e", number);
    let (mantissa, exponent) = plain.split_once('e').unwrap_or((&plain, ""));
    let raised = exponent.chars().filter_map(|c| "⁻⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth("-0123456789".find(c)?));
    format!("{mantissa}×10{}", raised.collect::<String>())
}

/// A value as it appears inside a list or a map.
fn literal(value: &Value, meter: &mut Meter) -> Result<String> {
    let mut parts = Vec::new();
    let scalar = || scalar_text(value).ok_or_else(|| value.is_not("a value that %s can show"));
    let text = match value {
        Value::List(list) => {
            for item in &list.items {
                parts.push(literal(item, meter)?);
            }
            format!("[{}]", parts.join(", "))
        }
        Value::Map(map) => {
            for (key, value) in &map.entries {
                parts.push(literal(&key.to_value(), meter)? + ":" + &literal(value, meter)?);
            }
            parts.sort();
            format!("{{{}}}", parts.join(", "))
        }
        Value::Null => "null".to_owned(),
        Value::Type(name) => (*name).to_owned(),
        Value::Double(number) => go_float("%.6f", *number),
        Value::String(text) => go::strconv::quote(text.as_bytes()),
        Value::Bytes(bytes) => format!("b{}", go::strconv::quote(bytes)),
        Value::Timestamp(_) => format!("timestamp(\"{}\")", scalar()?),
        Value::Duration(_) => format!("duration(\"{}\")", scalar()?),
        _ => scalar()?,
    };
    meter.charge(1)?;
    meter.charge_text(text.len())?;
    Ok(text)
}
