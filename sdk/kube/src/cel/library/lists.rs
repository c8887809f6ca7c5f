//! Functions on lists, and on lists taken as sets.

use std::cmp::Ordering;

use super::operators::arithmetic;
use super::{A, Call, Library, ORDERED, found_at};
use crate::cel::Type::{Bool, Dyn, Int};
use crate::cel::budget::Meter;
use crate::cel::compare::{order, position, scalar_order};
use crate::cel::{Result, Type, Value};

pub(super) fn add_to(library: &mut Library) {
    let list = || Type::list(A);
    for item in ORDERED {
        let items = [Type::list(item.clone())];
        library.method("isSorted", &items, Bool, is_sorted);
        library.method("min", &items, item.clone(), |c| extreme(c.list(0)?, Ordering::Less, c));
        library.method("max", &items, item.clone(), |c| extreme(c.list(0)?, Ordering::Greater, c));
        library.method("sort", &items, Type::list(item), |call| {
            let keyed = call.list(0)?.iter().map(|item| (item.clone(), item.clone()));
            sort_by_key(keyed.collect(), call.meter)
        });
    }
    let sums: [(_, super::Run); 4] = [
        (Int, |call| sum(call, Value::Int(0))),
        (Type::Uint, |call| sum(call, Value::Uint(0))),
        (Type::Double, |call| sum(call, Value::Double(0.0))),
        (Type::Duration, |call| sum(call, Value::Duration(0))),
    ];
    for (item, run) in sums {
        library.method("sum", &[Type::list(item.clone())], item, run);
    }
    library.method("indexOf", &[list(), A], Int, |call| {
        Ok(found_at(position(call.list(0)?, &call.args[1], call.meter)?))
    });
    library.method("lastIndexOf", &[list(), A], Int, |call| {
        let items = call.list(0)?;
        let from_end = position(items.iter().rev(), &call.args[1], call.meter)?;
        Ok(found_at(from_end.map(|from_end| items.len() - 1 - from_end)))
    });
    library.method("reverse", &[list()], list(), |call| {
        Ok(Value::list(call.list(0)?.iter().rev().cloned()))
    });
    library.method("slice", &[list(), Int, Int], list(), slice);
    library.method("distinct", &[list()], list(), distinct);
    library.method("flatten", &[Type::list(Dyn)], Type::list(Dyn), flatten);
    library.method("flatten", &[Type::list(Dyn), Int], Type::list(Dyn), flatten);
    library.function("lists.range", &[Int], Type::list(Int), |call| {
        let end = call.int(0)?;
        call.meter.charge(end.max(0).try_into().unwrap_or(usize::MAX))?;
        Ok(Value::list((0..end).map(Value::Int)))
    });

    let two = [list(), list()];
    library.function("sets.contains", &two, Bool, |c| Ok((!any_of(c, 1, false)?).into()));
    library.function("sets.intersects", &two, Bool, |c| Ok(any_of(c, 1, true)?.into()));
    library.function("sets.equivalent", &two, Bool, |call| {
        Ok((!any_of(call, 0, false)? && !any_of(call, 1, false)?).into())
    });
}

/// Whether, of two lists, the one at `argument` has an item that the other has or lacks.
fn any_of(call: &mut Call<'_>, argument: usize, is_in_other: bool) -> Result<bool> {
    let other = call.list(1 - argument)?;
    for item in call.list(argument)? {
        if position(other, item, call.meter)?.is_some() == is_in_other {
            return Ok(true);
        }
    }
    Ok(false)
}

fn is_sorted(call: &mut Call<'_>) -> Result<Value> {
    for pair in call.list(0)?.windows(2) {
        if order(&pair[0], &pair[1], call.meter)?.is_gt() {
            return Ok(false.into());
        }
    }
    Ok(true.into())
}

/// The first item that no other is `beyond`.
pub(super) fn extreme(items: &[Value], beyond: Ordering, call: &mut Call<'_>) -> Result<Value> {
    let (mut best, rest) = items.split_first().ok_or_else(|| call.error("the list is empty"))?;
    for item in rest {
        if order(item, best, call.meter)? == beyond {
            best = item;
        }
    }
    Ok(best.clone())
}

fn sum(call: &mut Call<'_>, zero: Value) -> Result<Value> {
    call.list(0)?.iter().try_fold(zero, |total, item| {
        arithmetic("+", &total, item)
            .unwrap_or_else(|| Err(call.error(item.is_not(total.type_name()))))
    })
}

/// The first of each pair, in the order of the second.
pub(in crate::cel) fn sort_by_key(
    mut keyed: Vec<(Value, Value)>,
    meter: &mut Meter,
) -> Result<Value> {
    let passes = keyed.len().max(2).ilog2() as usize;
    for (_, key) in &keyed {
        // What can be ordered against one key can be ordered against them all.
        order(key, &keyed[0].1, meter)?;
        meter.charge(passes * (1 + key.text_len() / 10))?;
    }
    keyed.sort_by(|(_, a), (_, b)| scalar_order(a, b).unwrap_or(Ordering::Equal));
    Ok(Value::list(keyed.into_iter().map(|(item, _)| item)))
}

fn slice(call: &mut Call<'_>) -> Result<Value> {
    let (items, start, end) = (call.list(0)?, call.int(1)?, call.int(2)?);
    let bounds = usize::try_from(start).ok().zip(usize::try_from(end).ok());
    match bounds.and_then(|(start, end)| items.get(start..end)) {
        Some(part) => Ok(Value::list(part.iter().cloned())),
        None => Err(call.error("the range is no part of the list")),
    }
}

fn distinct(call: &mut Call<'_>) -> Result<Value> {
    let mut kept = Vec::new();
    for item in call.list(0)? {
        if position(&kept, item, call.meter)?.is_none() {
            kept.push(item.clone());
        }
    }
    Ok(Value::list(kept))
}

fn flatten(call: &mut Call<'_>) -> Result<Value> {
    fn append(flat: &mut Vec<Value>, items: &[Value], depth: u64, meter: &mut Meter) -> Result<()> {
        meter.charge(items.len())?;
        for item in items {
            match item {
                Value::List(list) if depth > 0 => append(flat, &list.items, depth - 1, meter)?,
                _ => flat.push(item.clone()),
            }
        }
        Ok(())
    }
    let depth = call.int_or(1, 1)?.try_into().map_err(|_| call.error("the depth is negative"))?;
    let mut flat = Vec::new();
    append(&mut flat, call.list(0)?, depth, call.meter)?;
    Ok(Value::list(flat))
}
