//! Sprig's list functions. Each gives a new list and leaves its argument alone.

use super::numbers::to_int;
use crate::template::error::{Result, bail};
use crate::template::library::{Arguments, Parameter};
use crate::template::value::{List, ListType, Value, Walk};
use crate::template::{Library, Rest, Run};

/// The items of a slice of any type.
struct Items(Vec<Value>);

impl Parameter for Items {
    fn take(arguments: &mut Arguments) -> Result<Self> {
        arguments.convert("a list", |argument| argument.value.items().map(Self))
    }
}

pub fn add(library: &mut Library) {
    library.add("list tuple", |Rest(items): Rest<Value>| items);
    library.add("first mustFirst", |Items(items)| items.into_iter().next());
    library.add("last mustLast", |Items(mut items)| items.pop());
    library.add("rest mustRest", |Items(items)| list_or_nil(items.split_first()));
    library.add("initial mustInitial", |Items(items)| list_or_nil(items.split_last()));
    library.add("slice mustSlice", slice);
    library.add("chunk mustChunk", chunk);

    library.add("append push mustAppend mustPush", |Items(items), item: Value| {
        [items, vec![item]].concat()
    });
    library.add("prepend mustPrepend", |Items(items), item: Value| [vec![item], items].concat());
    library.add("concat", concat);
    library.add("reverse mustReverse", |Items(items)| items.into_iter().rev().collect::<Vec<_>>());

    library.add("compact mustCompact", |Items(items)| {
        items.into_iter().filter(Value::is_true).collect::<Vec<_>>()
    });
    library.add("uniq mustUniq", |run: Run, Items(items)| {
        keep(items, |item, kept| Ok(!contains(&run, kept, item)?))
    });
    library.add("without mustWithout", |run: Run, Items(items), Rest(unwanted): Rest<Value>| {
        keep(items, |item, _| Ok(!contains(&run, &unwanted, item)?))
    });
    library.add("has mustHas", |run: Run, item: Value, list: Value| match list.items() {
        Some(items) => contains(&run, &items, &item),
        None if list.is_nil() => Ok(false),
        None => bail!("cannot look for an item in {}", list.described()),
    });
}

fn list_or_nil(split: Option<(&Value, &[Value])>) -> List {
    split.map_or(List::NIL, |(_, others)| List::new(ListType::Any, others.to_vec()))
}

fn slice(list: Value, Rest(bounds): Rest<Value>) -> Result<Value> {
    let Some(items) = list.items() else { bail!("cannot slice {}", list.described()) };
    let bound = |index: usize, absent| {
        bounds
            .get(index)
            .map_or(absent, |bound| usize::try_from(to_int(bound)).unwrap_or(usize::MAX))
    };
    let range = bound(0, 0)..bound(1, items.len());
    Ok(match (&list, items.get(range.clone())) {
        _ if items.is_empty() => Value::Nil,
        (Value::List(list), Some(part)) => List::new(list.item_type(), part.to_vec()).into(),
        (Value::Bytes(bytes), Some(_)) => Value::Bytes(bytes[range].into()),
        _ => bail!("slice index out of bounds"),
    })
}

fn chunk(size: i64, Items(items): Items) -> Result<List> {
    let Ok(size @ 1..) = usize::try_from(size) else { bail!("the size must be at least 1") };
    Ok(List::new(ListType::List, items.chunks(size).map(|chunk| chunk.to_vec().into()).collect()))
}

fn concat(run: Run, Rest(lists): Rest<Value>) -> Result<List> {
    let mut all = Vec::new();
    for list in lists {
        let Some(items) = list.items() else {
            bail!("cannot concat {} as a list", list.described())
        };
        run.allow_items(all.len() + items.len())?;
        all.extend(items);
    }
    Ok(if all.is_empty() { List::NIL } else { List::new(ListType::Any, all) })
}

/// The items that pass a test, which also sees those kept so far.
fn keep(items: Vec<Value>, test: impl Fn(&Value, &[Value]) -> Result<bool>) -> Result<Vec<Value>> {
    let mut kept = Vec::new();
    for item in items {
        if test(&item, &kept)? {
            kept.push(item);
        }
    }
    Ok(kept)
}

fn contains(run: &Run, items: &[Value], wanted: &Value) -> Result<bool> {
    for item in items {
        run.tick()?;
        if Walk::new(run).equal(item, wanted)? {
            return Ok(true);
        }
    }
    Ok(false)
}
