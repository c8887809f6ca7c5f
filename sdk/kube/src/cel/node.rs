//! A checked expression: names are resolved, and macros have nodes of their own.

use super::Value;
use super::library::Overload;

#[derive(Clone)]
pub(super) enum Node {
    Constant(Value),
    Variable(Box<str>),
    /// A variable of a macro, by its place in the stack of them.
    Local(usize),
    /// A field, key or index of the first node, named by the second.
    Lookup(Box<[Node; 2]>, IfAbsent),
    /// The overloads that the static types leave open, and the arguments.
    Call(Vec<&'static Overload>, Vec<Node>),
    Logic {
        decisive: bool,
        operands: Vec<Node>,
    },
    Conditional(Box<[Node; 3]>),
    List(Vec<Item>),
    Map(Vec<(Node, Item)>),
    /// Evaluates the second node with the first as a local.
    Bind(Box<[Node; 2]>),
    /// Uses the second node or not, depending on whether the first has a value.
    OnOptional(Box<[Node; 2]>, OnOptional),
    Loop(Box<Loop>),
}

#[derive(Clone)]
pub(super) enum IfAbsent {
    Fail,
    /// `a.?b`: the result is an optional.
    None,
    /// `has(a.b)`: the result is whether it is there.
    False,
    Default(Value),
}

#[derive(Clone)]
pub(super) struct Item {
    pub value: Node,
    /// The value is an optional, and the item is left out if it is absent.
    pub if_present: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum OnOptional {
    Or,
    OrValue,
    Map,
    FlatMap,
}

#[derive(Clone)]
pub(super) struct Loop {
    pub fold: Fold,
    pub range: Node,
    /// Binds an index or key and a value. Otherwise it binds a list's items or a map's keys.
    pub binds_pair: bool,
    pub filter: Option<Node>,
    pub body: Node,
}

/// What a loop makes of the results of its body.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fold {
    All,
    Exists,
    ExistsOne,
    Filter,
    List,
    SortBy,
    MapValues,
    MapEntries,
}
