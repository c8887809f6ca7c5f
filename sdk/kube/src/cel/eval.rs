//! Evaluates a checked expression.

use std::collections::BTreeMap;

use super::budget::Meter;
use super::library::{self, Overload};
use super::node::{Fold, IfAbsent, Item, Loop, Node, OnOptional};
use super::value::Key;
use super::{Error, Result, Value};

/// Comparing and dropping a value recurse over it.
const MAX_VALUE_DEPTH: usize = 300;

type Variables<'a> = &'a dyn Fn(&str) -> Option<Result<Value>>;

pub(super) fn run(root: &Node, variables: Variables<'_>, meter: &mut Meter) -> Result<Value> {
    Evaluator { variables, locals: Vec::new(), meter }.eval(root)
}

struct Evaluator<'a> {
    variables: Variables<'a>,
    locals: Vec<Value>,
    meter: &'a mut Meter,
}

impl Evaluator<'_> {
    fn eval(&mut self, node: &Node) -> Result<Value> {
        self.meter.charge(1)?;
        let value = match node {
            Node::Constant(value) => return Ok(value.clone()),
            Node::Local(slot) => return Ok(self.locals[*slot].clone()),
            Node::Variable(name) => self.variable(name),
            Node::Lookup(operands, if_absent) => self.lookup(operands, if_absent),
            Node::Call(overloads, arguments) => self.call(overloads, arguments),
            Node::Logic { decisive, operands } => {
                decide(*decisive, operands.iter().map(|operand| self.test(operand)))
            }
            Node::Conditional(operands) => self.conditional(operands),
            Node::List(items) => self.list(items),
            Node::Map(entries) => self.map(entries),
            Node::Bind(operands) => {
                self.eval(&operands[0]).and_then(|local| self.eval_with(local, &operands[1]))
            }
            Node::OnOptional(operands, how) => self.on_optional(operands, *how),
            Node::Loop(each) => self.run_loop(each),
        };
        value.and_then(within_depth)
    }

    fn test(&mut self, node: &Node) -> Result<bool> {
        self.eval(node)?.to_bool()
    }

    fn eval_with(&mut self, local: Value, node: &Node) -> Result<Value> {
        self.locals.push(local);
        let result = self.eval(node);
        self.locals.pop();
        result
    }

    fn variable(&self, name: &str) -> Result<Value> {
        (self.variables)(name).unwrap_or_else(|| Err(Error::new(format!("{name} has no value"))))
    }

    fn lookup(&mut self, [target, key_node]: &[Node; 2], if_absent: &IfAbsent) -> Result<Value> {
        // After `a.?b`, the rest of a chain of fields is optional too.
        let (target, if_absent) = match (self.eval(target)?, if_absent) {
            (Value::Optional(None), IfAbsent::False) => return Ok(false.into()),
            (Value::Optional(None), _) => return Ok(Value::Optional(None)),
            (Value::Optional(Some(inner)), IfAbsent::False) => (Value::clone(&inner), if_absent),
            (Value::Optional(Some(inner)), _) => (Value::clone(&inner), &IfAbsent::None),
            plain => plain,
        };
        let key = self.eval(key_node)?;
        self.meter.charge_text(key.text_len())?;
        match (find(&target, &key)?, if_absent) {
            (found, IfAbsent::False) => Ok(found.is_some().into()),
            (found, IfAbsent::None) => Ok(Value::optional(found.cloned())),
            (Some(value), _) | (None, IfAbsent::Default(value)) => Ok(value.clone()),
            (None, IfAbsent::Fail) => Err(absent(&target, key_node)),
        }
    }

    fn call(&mut self, overloads: &[&Overload], nodes: &[Node]) -> Result<Value> {
        let mut arguments = Vec::with_capacity(nodes.len());
        for node in nodes {
            arguments.push(self.eval(node)?);
        }
        library::call(overloads, nodes, &arguments, self.meter)
    }

    fn conditional(&mut self, [condition, then, otherwise]: &[Node; 3]) -> Result<Value> {
        let branch = if self.test(condition)? { then } else { otherwise };
        self.eval(branch)
    }

    fn item(&mut self, item: &Item) -> Result<Option<Value>> {
        let value = self.eval(&item.value)?;
        if item.if_present { present(&value) } else { Ok(Some(value)) }
    }

    fn list(&mut self, items: &[Item]) -> Result<Value> {
        self.meter.charge(LIST_COST)?;
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            values.extend(self.item(item)?);
        }
        Ok(Value::list(values))
    }

    fn map(&mut self, entries: &[(Node, Item)]) -> Result<Value> {
        self.meter.charge(MAP_COST)?;
        let mut map = BTreeMap::new();
        for (key, item) in entries {
            let key = self.eval(key)?;
            self.meter.charge_text(key.text_len())?;
            if let Some(value) = self.item(item)? {
                map.insert(Key::of(&key)?, value);
            }
        }
        Ok(Value::map(map))
    }

    fn on_optional(&mut self, [optional, other]: &[Node; 2], how: OnOptional) -> Result<Value> {
        match (present(&self.eval(optional)?)?, how) {
            (None, OnOptional::Or | OnOptional::OrValue) => self.eval(other),
            (None, _) => Ok(Value::Optional(None)),
            (Some(value), OnOptional::OrValue) => Ok(value),
            (Some(value), OnOptional::Or) => Ok(Value::optional(Some(value))),
            (Some(value), OnOptional::FlatMap) => self.eval_with(value, other),
            (Some(value), OnOptional::Map) => {
                self.eval_with(value, other).map(Some).map(Value::optional)
            }
        }
    }

    fn run_loop(&mut self, each: &Loop) -> Result<Value> {
        let range = self.eval(&each.range)?;
        let bindings = bindings(&range, each.binds_pair)?;
        let steps = bindings.filter_map(|(first, second)| {
            let scope = self.locals.len();
            self.locals.push(first.clone());
            self.locals.extend(second);
            let result = self.step(each);
            self.locals.truncate(scope);
            Some(result.transpose()?.map(|result| (first, result)))
        });
        if let Fold::All | Fold::Exists = each.fold {
            return decide(each.fold == Fold::Exists, steps.map(|step| step?.1.to_bool()));
        }
        let steps = steps.collect::<Result<_>>()?;
        gather(each.fold, steps, self.meter)
    }

    /// The result of a loop's body, unless its filter skips this round.
    fn step(&mut self, each: &Loop) -> Result<Option<Value>> {
        match &each.filter {
            Some(filter) if !self.test(filter)? => Ok(None),
            _ => self.eval(&each.body).map(Some),
        }
    }
}

// What an empty collection costs, in proportion to the memory that it takes.
const LIST_COST: usize = 3;
const MAP_COST: usize = 20;

/// `&&` and `||` over any number of operands. An error counts only if no operand decides.
fn decide(decisive: bool, operands: impl Iterator<Item = Result<bool>>) -> Result<Value> {
    let mut outcome = Ok(!decisive);
    for operand in operands {
        match operand {
            Ok(value) if value == decisive => return Ok(decisive.into()),
            Ok(_) => {}
            Err(error) if error.is_limit() => return Err(error),
            Err(error) => outcome = outcome.and(Err(error)),
        }
    }
    outcome.map(Value::Bool)
}

type Bindings<'a> = Box<dyn Iterator<Item = (Value, Option<Value>)> + 'a>;

fn bindings(range: &Value, pair: bool) -> Result<Bindings<'_>> {
    Ok(match range {
        Value::List(list) if pair => {
            Box::new((0..).map(Value::Int).zip(list.items.iter().cloned().map(Some)))
        }
        Value::List(list) => Box::new(list.items.iter().map(|item| (item.clone(), None))),
        Value::Map(map) => Box::new(
            map.entries
                .iter()
                .map(move |(key, value)| (key.to_value(), pair.then(|| value.clone()))),
        ),
        other => return Err(other.is_not("a list or a map")),
    })
}

/// The result of a loop, from its first variable and its body's result in each round.
fn gather(fold: Fold, steps: Vec<(Value, Value)>, meter: &mut Meter) -> Result<Value> {
    meter.charge(LIST_COST)?;
    match fold {
        Fold::List => Ok(Value::list(steps.into_iter().map(|(_, result)| result))),
        Fold::SortBy => library::sort_by_key(steps, meter),
        Fold::MapValues => unique_entries(steps, meter),
        Fold::MapEntries => {
            let mut entries = Vec::new();
            for (_, result) in &steps {
                let Value::Map(map) = result else { return Err(result.is_not("a map")) };
                meter.charge(map.entries.len())?;
                entries.extend(map.entries.iter().map(|(k, v)| (k.to_value(), v.clone())));
            }
            unique_entries(entries, meter)
        }
        _ => {
            let mut kept = Vec::new();
            for (item, verdict) in steps {
                kept.extend(verdict.to_bool()?.then_some(item));
            }
            Ok(if fold == Fold::Filter { Value::list(kept) } else { (kept.len() == 1).into() })
        }
    }
}

fn unique_entries(entries: Vec<(Value, Value)>, meter: &mut Meter) -> Result<Value> {
    meter.charge(MAP_COST + entries.len())?;
    let mut map = BTreeMap::new();
    for (key, value) in entries {
        meter.charge_text(key.text_len())?;
        if map.insert(Key::of(&key)?, value).is_some() {
            return Err(Error::new("two entries of the new map have the same key"));
        }
    }
    Ok(Value::map(map))
}

fn find<'a>(target: &'a Value, key: &Value) -> Result<Option<&'a Value>> {
    match target {
        Value::Map(map) => Ok(map.get(key)),
        Value::List(list) => {
            let index =
                key.as_whole().ok_or_else(|| key.is_not("an int as the index of a list"))?;
            Ok(usize::try_from(index).ok().and_then(|index| list.items.get(index)))
        }
        _ => Ok(None),
    }
}

/// Names the key only if the expression spells it, as a computed one may be a secret.
fn absent(target: &Value, key: &Node) -> Error {
    let name = match key {
        Node::Constant(Value::String(text)) => text.chars().take(200).collect(),
        Node::Constant(Value::Int(number)) => number.to_string(),
        _ => "(computed)".to_owned(),
    };
    Error::new(match target {
        Value::Map(_) => format!("no such key: {name}"),
        Value::List(_) => format!("index out of bounds: {name}"),
        other => format!("no such key: {name} (in a value of type {})", other.type_name()),
    })
}

fn present(optional: &Value) -> Result<Option<Value>> {
    match optional {
        Value::Optional(value) => Ok(value.as_deref().cloned()),
        other => Err(other.is_not("an optional")),
    }
}

fn within_depth(value: Value) -> Result<Value> {
    if value.depth() <= MAX_VALUE_DEPTH {
        return Ok(value);
    }
    Err(Error::limit(format!("stopped: a value is nested more than {MAX_VALUE_DEPTH} levels deep")))
}
