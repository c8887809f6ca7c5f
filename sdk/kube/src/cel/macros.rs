//! Checks the methods that bind variables or skip an argument.

use super::checker::{Checked, Checker, joined, mismatch};
use super::node::{Fold, Loop, Node, OnOptional};
use super::parser::{Expr, Kind};
use super::{Dialect, Error, Result, Type};

impl<'a> Checker<'a> {
    /// The macro that a method call stands for, if any.
    pub fn expand_macro(&mut self, call: &Expr<'a>, name: &str) -> Option<Checked> {
        let (target, arguments) = call.operands.split_first()?;
        let scope = self.locals.len();
        let expanded = match (name, arguments) {
            _ if self.env.dialect == Dialect::Standard => {
                self.fold(target, arguments, standard_loop(name, arguments.len())?)
            }
            ("bind", [name, value, body]) if matches!(target.kind, Kind::Name("cel")) => {
                self.bind(name, value, body)
            }
            ("or", [other]) => self.fallback(target, other, OnOptional::Or),
            ("orValue", [other]) => self.fallback(target, other, OnOptional::OrValue),
            ("optMap", [name, body]) => self.map_optional(target, name, body, OnOptional::Map),
            ("optFlatMap", [name, body]) => {
                self.map_optional(target, name, body, OnOptional::FlatMap)
            }
            _ => self.fold(target, arguments, any_loop(name, arguments.len())?),
        };
        self.locals.truncate(scope);
        Some(expanded)
    }

    fn declare(&mut self, name: &Expr<'a>, ty: Type) -> Result<()> {
        let Kind::Name(name) = name.kind else {
            return Err(Error::at(name.at, "expected a name for the macro's variable"));
        };
        self.locals.push((name, ty));
        Ok(())
    }

    fn bind(&mut self, name: &Expr<'a>, value: &Expr<'a>, body: &Expr<'a>) -> Checked {
        let (value, value_type) = self.check(value)?;
        self.declare(name, value_type)?;
        let (body, ty) = self.check(body)?;
        Ok((Node::Bind([value, body].into()), ty))
    }

    fn fallback(&mut self, target: &Expr<'a>, other: &Expr<'a>, how: OnOptional) -> Checked {
        let (optional, value) = self.present_value(target)?;
        let (fallback, fallback_type) = self.check(other)?;
        let expected = if how == OnOptional::Or { Type::optional(value) } else { value };
        let ty = joined(&expected, &fallback_type, other)?;
        Ok((Node::OnOptional([optional, fallback].into(), how), ty))
    }

    fn map_optional(
        &mut self,
        target: &Expr<'a>,
        name: &Expr<'a>,
        body: &Expr<'a>,
        how: OnOptional,
    ) -> Checked {
        let (optional, value) = self.present_value(target)?;
        self.declare(name, value)?;
        let (body, ty) =
            if how == OnOptional::Map { self.check(body) } else { self.present_value(body) }?;
        Ok((Node::OnOptional([optional, body].into(), how), Type::optional(ty)))
    }

    fn fold(&mut self, target: &Expr<'a>, arguments: &[Expr<'a>], shape: Shape) -> Checked {
        let Shape { fold, binds_pair } = shape;
        let (range, range_type) = self.check(target)?;
        let (names, rest) = arguments.split_at(1 + usize::from(binds_pair));
        let first = self.declare_loop_variables(names, target, &range_type)?;
        let (filter, body) = match rest {
            [filter, body] => (Some(self.condition(filter)?), body),
            _ => (None, &rest[0]),
        };
        let (node, body_type) = match fold {
            Fold::All | Fold::Exists | Fold::ExistsOne | Fold::Filter => {
                self.condition(body).map(|node| (node, Type::Bool))
            }
            _ => self.check(body),
        }?;
        let ty = match (fold, body_type) {
            (Fold::All | Fold::Exists | Fold::ExistsOne, ty) => ty,
            (Fold::Filter | Fold::SortBy, _) => Type::list(first),
            (Fold::List, item) => Type::list(item),
            (Fold::MapValues, value) => Type::Map(first.into(), value.into()),
            (Fold::MapEntries, ty @ (Type::Map(..) | Type::Dyn)) => ty,
            (Fold::MapEntries, ty) => return Err(mismatch(body, "a map", &ty)),
        };
        Ok((Node::Loop(Loop { fold, range, binds_pair, filter, body: node }.into()), ty))
    }

    /// Returns the type of the first variable.
    fn declare_loop_variables(
        &mut self,
        names: &[Expr<'a>],
        target: &Expr<'a>,
        range: &Type,
    ) -> Result<Type> {
        let types = match range {
            Type::List(item, _) if names.len() == 1 => [item, &Type::Dyn],
            Type::List(item, _) => [&Type::Int, item],
            Type::Map(key, value) => [&**key, value],
            Type::Dyn => [&Type::Dyn; 2],
            other => return Err(mismatch(target, "a list or a map", other)),
        };
        if let [first, second] = names
            && first.dotted_name() == second.dotted_name()
        {
            return Err(Error::at(second.at, "the macro's variables need two different names"));
        }
        for (name, ty) in names.iter().zip(types) {
            self.declare(name, ty.clone())?;
        }
        Ok(types[0].clone())
    }
}

struct Shape {
    fold: Fold,
    binds_pair: bool,
}

fn standard_loop(name: &str, arguments: usize) -> Option<Shape> {
    let fold = match (name, arguments) {
        ("all", 2) => Fold::All,
        ("exists", 2) => Fold::Exists,
        ("exists_one", 2) => Fold::ExistsOne,
        ("filter", 2) => Fold::Filter,
        ("map", 2 | 3) => Fold::List,
        _ => return None,
    };
    Some(Shape { fold, binds_pair: false })
}

fn any_loop(name: &str, arguments: usize) -> Option<Shape> {
    let (fold, binds_pair) = match (name, arguments) {
        ("sortBy", 2) => (Fold::SortBy, false),
        ("all", 3) => (Fold::All, true),
        ("exists", 3) => (Fold::Exists, true),
        ("exists_one" | "existsOne", 3) => (Fold::ExistsOne, true),
        ("transformList", 3 | 4) => (Fold::List, true),
        ("transformMap", 3 | 4) => (Fold::MapValues, true),
        ("transformMapEntry", 3 | 4) => (Fold::MapEntries, true),
        _ => return standard_loop(name, arguments),
    };
    Some(Shape { fold, binds_pair })
}
