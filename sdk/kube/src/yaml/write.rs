//! Writing YAML in the layouts of Go's libraries.

use std::borrow::Cow;

use serde_json::Value;

use super::quoting::{self, Quoting};
use super::v3::Node;
use super::{order, scalar};

/// A line is folded at the first space past this column.
const WIDTH: usize = 80;
/// A longer key is written after `?`.
const MAX_SIMPLE_KEY: usize = 128;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Dialect {
    /// Two columns, dashes under their key, and folded lines.
    Kubernetes,
    /// Four columns, indented dashes, and no folding.
    V3,
}

/// Writes one document as kubectl does, with no `---` before it.
pub fn to_string(value: &Value) -> String {
    write(&node(value), Dialect::Kubernetes)
}

/// Writes each document after a `---` line.
pub fn to_stream<'a>(values: impl IntoIterator<Item = &'a Value>) -> String {
    values.into_iter().flat_map(|value| ["---\n".to_owned(), to_string(value)]).collect()
}

fn node(value: &Value) -> Node<'_> {
    match value {
        Value::Null => Node::Null,
        Value::Bool(value) => Node::Bool(*value),
        Value::Number(number) => {
            let float = number.as_f64().unwrap_or_default();
            number.as_i128().or_else(|| scalar::whole(float)).map_or(Node::Float(float), Node::Int)
        }
        Value::String(text) => Node::String(text.into()),
        Value::Array(items) => Node::List(items.iter().map(node).collect()),
        Value::Object(fields) => {
            let entries = fields.iter().map(|(key, value)| (key.into(), node(value))).collect();
            Node::Map(order::sorted(entries, Dialect::Kubernetes))
        }
    }
}

pub(super) fn write(node: &Node<'_>, dialect: Dialect) -> String {
    let mut writer = Writer { out: String::new(), column: 0, dialect };
    let inner = writer.nested(0);
    writer.node(node, 0, Indent { outer: 0, inner });
    writer.start_line(0);
    writer.out
}

/// The columns of a collection, and of the further lines of a scalar in it.
#[derive(Clone, Copy)]
struct Indent {
    outer: usize,
    inner: usize,
}

struct Writer {
    out: String,
    column: usize,
    dialect: Dialect,
}

impl Writer {
    /// Writes a node from the current position. A collection's entries line up at `column`.
    fn node(&mut self, node: &Node<'_>, column: usize, indent: Indent) {
        match node {
            Node::Null => self.push("null"),
            Node::Bool(value) => self.push(&value.to_string()),
            Node::Int(value) => self.push(&value.to_string()),
            Node::Float(value) => self.push(&scalar::format_float(value)),
            Node::Timestamp(text) => self.push(text),
            Node::String(text) => {
                self.string(text, quoting::choose(text, self.dialect), Some(indent))
            }
            Node::List(items) if items.is_empty() => self.push("[]"),
            Node::Map(entries) if entries.is_empty() => self.push("{}"),
            Node::List(items) => {
                for (index, item) in items.iter().enumerate() {
                    if index > 0 {
                        self.start_line(column);
                    }
                    self.after_indicator("- ", item, column);
                }
            }
            Node::Map(entries) => {
                for (index, (key, value)) in entries.iter().enumerate() {
                    if index > 0 {
                        self.start_line(column);
                    }
                    self.entry(key, value, column);
                }
            }
        }
    }

    fn after_indicator(&mut self, indicator: &str, node: &Node<'_>, column: usize) {
        self.push(indicator);
        self.node(node, column + 2, Indent { outer: column, inner: column + 2 });
    }

    fn entry(&mut self, key: &str, value: &Node<'_>, column: usize) {
        if key.len() > MAX_SIMPLE_KEY || key.contains(['\n', '\r', '\u{85}']) {
            self.after_indicator("? ", &Node::String(Cow::Borrowed(key)), column);
            self.start_line(column);
            return self.after_indicator(": ", value, column);
        }
        // Unquoted, `<<` would merge its value.
        let quoting =
            if key == "<<" { Quoting::Double } else { quoting::choose(key, self.dialect) };
        self.string(key, quoting, None);
        self.push(":");
        let inner = self.nested(column);
        let flush = matches!(value, Node::List(_)) && self.dialect == Dialect::Kubernetes;
        let below = if flush { column } else { inner };
        match value {
            Node::List(items) if !items.is_empty() => self.start_line(below),
            Node::Map(entries) if !entries.is_empty() => self.start_line(below),
            _ => self.push(" "),
        }
        self.node(value, below, Indent { outer: column, inner });
    }

    fn nested(&self, column: usize) -> usize {
        match self.dialect {
            Dialect::Kubernetes => column + 2,
            Dialect::V3 => (column / 4 + 1) * 4,
        }
    }

    /// With no `indent`, the string stays on one line.
    fn string(&mut self, text: &str, quoting: Quoting, indent: Option<Indent>) {
        let quote = match (quoting, indent) {
            (Quoting::Block, Some(indent)) => return self.block(text, indent),
            (Quoting::Plain, _) if !text.contains(' ') => return self.push(text),
            (Quoting::Plain, _) => "",
            (Quoting::Single, _) => "'",
            _ => "\"",
        };
        let fold_to = indent.filter(|_| self.dialect == Dialect::Kubernetes);
        let double = quote == "\"";
        self.push(quote);
        for (at, c) in text.char_indices() {
            let (before, after) = (&text[..at], &text[at + c.len_utf8()..]);
            let folds = c == ' '
                && self.column > WIDTH
                && !(before.is_empty() || before.ends_with(' ') || after.is_empty())
                && (double || !after.starts_with(' '));
            if let Some(indent) = fold_to.filter(|_| folds) {
                self.start_line(indent.inner);
                self.push(if after.starts_with(' ') { "\\" } else { "" });
            } else if let Some(escape) = double.then(|| quoting::escape(c)).flatten() {
                self.push(&escape);
            } else if c == '\'' && quoting == Quoting::Single {
                self.push("''");
            } else {
                self.push(c.encode_utf8(&mut [0; 4]));
            }
        }
        self.push(quote);
    }

    fn block(&mut self, text: &str, indent: Indent) {
        self.push("|");
        if text.starts_with([' ', '\n']) {
            self.push(&(indent.inner - indent.outer).to_string());
        }
        let body = text.strip_suffix('\n');
        match body {
            None => self.push("-"),
            Some(body) if body.is_empty() || body.ends_with('\n') => self.push("+"),
            Some(_) => {}
        }
        self.start_line(0);
        // go-yaml v3 loses a leading line break, and templates see that.
        let lost = usize::from(self.dialect == Dialect::V3 && text.starts_with('\n'));
        for line in body.unwrap_or(text).split('\n').skip(lost) {
            if !line.is_empty() {
                self.start_line(indent.inner);
                self.out.push_str(line);
            }
            self.out.push('\n');
            self.column = 0;
        }
    }

    /// Moves to `column` of a fresh line.
    fn start_line(&mut self, column: usize) {
        if self.column > 0 {
            self.out.push('\n');
        }
        self.out.extend(std::iter::repeat_n(' ', column));
        self.column = column;
    }

    fn push(&mut self, text: &str) {
        self.out.push_str(text);
        self.column += text.chars().count();
    }
}
