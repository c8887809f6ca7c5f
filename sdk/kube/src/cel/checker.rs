//! Resolves names and finds the static type of each part of an expression.

use std::collections::BTreeSet;

use super::library::{Library, Style};
use super::node::{IfAbsent, Item, Node};
use super::parser::{Expr, Kind};
use super::value::TYPE_NAMES;
use super::{Dialect, Env, Error, Program, Result, Type, Value};
use crate::did_you_mean;

pub(super) type Checked = Result<(Node, Type)>;

pub(super) fn check(env: &Env, expr: &Expr<'_>) -> Result<Program> {
    let mixed_literals = env.dialect == Dialect::Standard;
    let mut checker = Checker { env, locals: Vec::new(), used: BTreeSet::new(), mixed_literals };
    let (root, result_type) = checker.check(expr)?;
    Ok(Program { root, result_type, variables: checker.used })
}

pub(super) struct Checker<'a> {
    pub env: &'a Env,
    pub locals: Vec<(&'a str, Type)>,
    used: BTreeSet<String>,
    /// Whether a list or map may be written with items of different types.
    mixed_literals: bool,
}

impl<'a> Checker<'a> {
    pub fn check(&mut self, expr: &Expr<'a>) -> Checked {
        let operands = expr.operands.as_slice();
        let checked = match expr.kind {
            Kind::Literal(ref value) => Ok((Node::Constant(value.clone()), literal_type(value))),
            Kind::Name(name) => self.resolve(expr).ok_or_else(|| self.unknown_name(expr.at, name)),
            Kind::Select { field, optional } => self.name_or_select(expr, field, optional),
            Kind::Index { optional } => self.index(expr, optional),
            Kind::Call("has") => self.has(expr),
            Kind::Call(name) => self.call(expr.at, name, Style::Function, operands),
            Kind::Method(name) => self.method(expr, name),
            Kind::Logic { decisive } => self.logic(decisive, operands),
            Kind::Conditional => self.conditional(expr),
            Kind::List => self.list(operands),
            Kind::Map => self.map(operands),
            Kind::IfPresent => self.present_value(&operands[0]),
        };
        checked.map(|(node, ty)| (node, ty.bounded()))
    }

    pub fn condition(&mut self, expr: &Expr<'a>) -> Result<Node> {
        match self.check(expr)? {
            (node, Type::Bool | Type::Dyn) => Ok(node),
            (_, ty) => Err(mismatch(expr, "a bool", &ty)),
        }
    }

    /// An optional, with the type of the value in it.
    pub fn present_value(&mut self, expr: &Expr<'a>) -> Checked {
        match self.check(expr)? {
            (node, Type::Optional(value)) => Ok((node, Type::clone(&value))),
            (node, Type::Dyn) => Ok((node, Type::Dyn)),
            (_, ty) => Err(mismatch(expr, "an optional", &ty)),
        }
    }

    /// What a name, which may have dots, stands for.
    fn resolve(&mut self, expr: &Expr<'a>) -> Option<(Node, Type)> {
        let (root, name) = expr.dotted_name()?;
        if let Some(slot) = self.locals.iter().rposition(|(local, _)| *local == root) {
            return (name == root).then(|| (Node::Local(slot), self.locals[slot].1.clone()));
        }
        if let Some(ty) = self.env.variables.get(&name) {
            let node = Node::Variable(name.as_str().into());
            self.used.insert(name);
            return Some((node, ty.clone()));
        }
        if let Some(number) = self.env.constants.get(&name) {
            return Some((Node::Constant(Value::Int(*number)), Type::Int));
        }
        let type_name = TYPE_NAMES.into_iter().find(|known| *known == name)?;
        Some((Node::Constant(Value::Type(type_name)), Type::TYPE))
    }

    fn unknown_name(&self, at: usize, name: &str) -> Error {
        let globals = self.env.variables.keys().map(String::as_str);
        let known: Vec<_> = globals.chain(self.locals.iter().map(|(local, _)| *local)).collect();
        let hint = match known.as_slice() {
            [] => String::new(),
            known => format!("; the variables here are {}", known.join(", ")),
        };
        Error::at(at, format!("undeclared reference to '{name}'{hint}"))
    }

    fn name_or_select(&mut self, expr: &Expr<'a>, field: &str, optional: bool) -> Checked {
        if let Some(resolved) = self.resolve(expr) {
            return Ok(resolved);
        }
        let if_absent = if optional { IfAbsent::None } else { IfAbsent::Fail };
        select(expr.at, self.check(&expr.operands[0])?, field, if_absent)
    }

    fn has(&mut self, expr: &Expr<'a>) -> Checked {
        let [Expr { at, kind: Kind::Select { field, optional: false }, operands, .. }] =
            expr.operands.as_slice()
        else {
            let message = "has() takes a field, as in has(a.b); for a key, write 'b' in a";
            return Err(Error::at(expr.at, message));
        };
        let (node, _) = select(*at, self.check(&operands[0])?, field, IfAbsent::False)?;
        Ok((node, Type::Bool))
    }

    fn index(&mut self, expr: &Expr<'a>, optional: bool) -> Checked {
        let (target, target_type) = self.check(&expr.operands[0])?;
        let (index, index_type) = self.check(&expr.operands[1])?;
        let (container, chained) = without_optional(&target_type);
        let item = match container {
            Type::Dyn => Some(Type::Dyn),
            Type::List(item, _) => index_type.join(&Type::Int).map(|_| Type::clone(item)),
            Type::Map(key, value) => index_type.join(key).map(|_| Type::clone(value)),
            _ => None,
        };
        let refusal = || Error::at(expr.at, format!("cannot index {target_type} by {index_type}"));
        let item = item.ok_or_else(refusal)?;
        let if_absent = if optional { IfAbsent::None } else { IfAbsent::Fail };
        let ty = if optional || chained { Type::optional(item) } else { item };
        Ok((Node::Lookup([target, index].into(), if_absent), ty))
    }

    fn method(&mut self, expr: &Expr<'a>, name: &str) -> Checked {
        if let Some(expanded) = self.expand_macro(expr, name) {
            return expanded;
        }
        if let Some((_, namespace)) = expr.operands[0].dotted_name()
            && let name = format!("{namespace}.{name}")
            && self.library().named(&name).next().is_some()
        {
            return self.call(expr.at, &name, Style::Function, &expr.operands[1..]);
        }
        // The arguments of `format` are the one list that Kubernetes lets mix types.
        let mixed = self.mixed_literals;
        self.mixed_literals |= name == "format";
        let checked = self.call(expr.at, name, Style::Method, &expr.operands);
        self.mixed_literals = mixed;
        checked
    }

    fn library(&self) -> &'static Library {
        Library::of(self.env.dialect)
    }

    fn call(&mut self, at: usize, name: &str, style: Style, operands: &[Expr<'a>]) -> Checked {
        let (mut arguments, mut types) = (Vec::new(), Vec::new());
        for operand in operands {
            let (argument, ty) = self.check(operand)?;
            arguments.push(argument);
            types.push(ty);
        }
        match self.library().resolve(name, style, &types) {
            Some((overloads, ty)) => Ok((Node::Call(overloads, arguments), ty)),
            None => Err(Error::at(at, self.no_overload(name, &types))),
        }
    }

    fn no_overload(&self, name: &str, types: &[Type]) -> String {
        let defines = |library: &Library| library.named(name).next().is_some();
        if defines(self.library()) {
            let types: Vec<_> = types.iter().map(Type::to_string).collect();
            format!("found no matching overload for '{name}' applied to ({})", types.join(", "))
        } else if defines(Library::of(Dialect::Kubernetes)) {
            format!("undeclared reference to '{name}'; only CEL's standard library is here")
        } else {
            format!("undeclared reference to '{name}'{}", suggestion(name, self.library().names()))
        }
    }

    fn logic(&mut self, decisive: bool, exprs: &[Expr<'a>]) -> Checked {
        let mut operands = Vec::new();
        for expr in exprs {
            operands.push(self.condition(expr)?);
        }
        Ok((Node::Logic { decisive, operands }, Type::Bool))
    }

    fn conditional(&mut self, expr: &Expr<'a>) -> Checked {
        let condition = self.condition(&expr.operands[0])?;
        let (then, then_type) = self.check(&expr.operands[1])?;
        let (otherwise, otherwise_type) = self.check(&expr.operands[2])?;
        let ty = joined(&then_type, &otherwise_type, &expr.operands[2])?;
        Ok((Node::Conditional([condition, then, otherwise].into()), ty))
    }

    fn list(&mut self, operands: &[Expr<'a>]) -> Checked {
        let (items, ty) = self.items(&mut operands.iter())?;
        let constants = items.iter().map(|item| match item {
            Item { value: Node::Constant(value), if_present: false } => Some(value.clone()),
            _ => None,
        });
        let node = match constants.collect::<Option<Vec<_>>>() {
            Some(values) => Node::Constant(Value::list(values)),
            None => Node::List(items),
        };
        Ok((node, Type::list(ty)))
    }

    fn map(&mut self, operands: &[Expr<'a>]) -> Checked {
        let (keys, key_type) = self.items(&mut operands.iter().step_by(2))?;
        let (values, value_type) = self.items(&mut operands.iter().skip(1).step_by(2))?;
        let entries = keys.into_iter().map(|key| key.value).zip(values).collect();
        Ok((Node::Map(entries), Type::Map(key_type.into(), value_type.into())))
    }

    fn items(&mut self, exprs: &mut dyn Iterator<Item = &Expr<'a>>) -> Result<(Vec<Item>, Type)> {
        let (mut items, mut common) = (Vec::new(), None);
        for expr in exprs {
            let (value, ty) = self.check(expr)?;
            common = Some(match joined(common.as_ref().unwrap_or(&ty), &ty, expr) {
                Err(_) if self.mixed_literals => Type::Dyn,
                common => common?,
            });
            items.push(Item { value, if_present: matches!(expr.kind, Kind::IfPresent) });
        }
        Ok((items, common.unwrap_or(Type::Dyn)))
    }
}

fn select(at: usize, target: (Node, Type), field: &str, mut if_absent: IfAbsent) -> Checked {
    let (container, chained) = without_optional(&target.1);
    let (key, ty) = match container {
        Type::Dyn => (field, Type::Dyn),
        Type::Map(_, value) => (field, Type::clone(value)),
        Type::Object(object) => {
            let (key, ty) = object.field(field).ok_or_else(|| {
                let hint = suggestion(field, object.fields.keys().map(String::as_str));
                Error::at(at, format!("undefined field '{field}'{hint}"))
            })?;
            if object.is_message && matches!(if_absent, IfAbsent::Fail) {
                if_absent = IfAbsent::Default(Value::zero(ty));
            }
            (key.as_str(), ty.clone())
        }
        other => return Err(Error::at(at, format!("{other} has no fields, so no '{field}'"))),
    };
    let ty = if chained || matches!(if_absent, IfAbsent::None) { Type::optional(ty) } else { ty };
    Ok((Node::Lookup([target.0, Node::Constant(key.into())].into(), if_absent), ty))
}

fn without_optional(ty: &Type) -> (&Type, bool) {
    if let Type::Optional(value) = ty { (value, true) } else { (ty, false) }
}

fn literal_type(value: &Value) -> Type {
    let scalars = [Type::Bool, Type::Int, Type::Uint, Type::Double, Type::String, Type::Bytes];
    scalars.into_iter().find(|ty| value.fits(ty)).unwrap_or(Type::Null)
}

fn suggestion<'a>(word: &str, candidates: impl Iterator<Item = &'a str>) -> String {
    did_you_mean(word, candidates)
        .map_or_else(String::new, |near| format!("; did you mean {near}?"))
}

pub(super) fn joined(expected: &Type, found: &Type, expr: &Expr<'_>) -> Result<Type> {
    expected.join(found).ok_or_else(|| mismatch(expr, &expected.to_string(), found))
}

pub(super) fn mismatch(expr: &Expr<'_>, expected: &str, found: &Type) -> Error {
    Error::at(expr.at, format!("expected {expected}, found {found}"))
}
