//! Turns tokens into a syntax tree of bounded height.

use super::lexer::{self, Token};
use super::{Dialect, Error, Result, Value};

const MAX_BYTES: usize = 100_000;

/// Every later stage recurses over the tree, so this bounds their stacks too.
const MAX_HEIGHT: usize = 100;

/// The binary operators, from the loosest binding to the tightest.
const PRECEDENCE: [&[&str]; 5] =
    [&["||"], &["&&"], &["==", "!=", "<", "<=", ">", ">=", "in"], &["+", "-"], &["*", "/", "%"]];

/// A node of the syntax tree, with its operands in source order.
pub(super) struct Expr<'a> {
    pub at: usize,
    pub kind: Kind<'a>,
    pub operands: Vec<Expr<'a>>,
    height: usize,
}

pub(super) enum Kind<'a> {
    Literal(Value),
    Name(&'a str),
    Select {
        field: &'a str,
        optional: bool,
    },
    Index {
        optional: bool,
    },
    /// A function or an operator.
    Call(&'a str),
    /// Its first operand is the receiver.
    Method(&'a str),
    /// A chain of `&&`, which false decides, or of `||`, which true decides.
    Logic {
        decisive: bool,
    },
    Conditional,
    List,
    /// Its operands are keys and values in turn.
    Map,
    /// The `?` of an item or entry that is left out if it is absent.
    IfPresent,
}

pub(super) fn is_reserved(word: &str) -> bool {
    "as break const continue else for function if import let loop package namespace return var \
     void while"
        .split(' ')
        .any(|reserved| reserved == word)
}

pub(super) fn parse(source: &str, dialect: Dialect) -> Result<Expr<'_>> {
    if source.len() > MAX_BYTES {
        return Err(Error::new(format!("the expression is longer than {MAX_BYTES} bytes")));
    }
    let mut parser = Parser { tokens: lexer::tokens(source)?, next: 0, nesting: 0, dialect };
    let expr = parser.expression()?;
    match parser.peek() {
        Token::End => Ok(expr),
        _ => Err(parser.expected("an operator")),
    }
}

impl<'a> Expr<'a> {
    fn new(at: usize, kind: Kind<'a>, operands: Vec<Self>) -> Result<Self> {
        let height = 1 + operands.iter().map(|operand| operand.height).max().unwrap_or(0);
        if height > MAX_HEIGHT {
            Err(too_deep(at))
        } else {
            Ok(Self { at, kind, operands, height })
        }
    }

    /// The dotted name that this spells, such as `a.b.c`, and its first part.
    pub fn dotted_name(&self) -> Option<(&'a str, String)> {
        match self.kind {
            Kind::Name(name) => Some((name, name.to_owned())),
            Kind::Select { field, optional: false } => {
                let (root, name) = self.operands[0].dotted_name()?;
                Some((root, name + "." + field))
            }
            _ => None,
        }
    }
}

fn too_deep(at: usize) -> Error {
    Error::at(at, format!("the expression is nested more than {MAX_HEIGHT} levels deep"))
}

struct Parser<'a> {
    tokens: Vec<(usize, Token<'a>)>,
    next: usize,
    nesting: usize,
    dialect: Dialect,
}

impl<'a> Parser<'a> {
    fn expression(&mut self) -> Result<Expr<'a>> {
        self.nested(|parser| {
            let condition = parser.binary(0)?;
            if parser.eat("?") { parser.branches(condition) } else { Ok(condition) }
        })
    }

    fn nested(&mut self, parse: impl FnOnce(&mut Self) -> Result<Expr<'a>>) -> Result<Expr<'a>> {
        if self.nesting == MAX_HEIGHT {
            return Err(too_deep(self.at()));
        }
        self.nesting += 1;
        let expr = parse(self);
        self.nesting -= 1;
        expr
    }

    fn branches(&mut self, condition: Expr<'a>) -> Result<Expr<'a>> {
        let then = self.nested(|parser| parser.binary(0))?;
        self.expect(":")?;
        let otherwise = self.expression()?;
        Expr::new(condition.at, Kind::Conditional, vec![condition, then, otherwise])
    }

    /// Operands joined by the operators of `loosest` in [`PRECEDENCE`] and by tighter ones.
    fn binary(&mut self, loosest: usize) -> Result<Expr<'a>> {
        let mut left = self.unary()?;
        while let Token::Symbol(symbol) = *self.peek()
            && let Some(level) = PRECEDENCE.iter().position(|level| level.contains(&symbol))
            && level >= loosest
        {
            left = self.operation(left, symbol, level)?;
        }
        Ok(left)
    }

    fn operation(&mut self, left: Expr<'a>, symbol: &'a str, level: usize) -> Result<Expr<'a>> {
        let (at, is_logic) = (self.at(), matches!(symbol, "&&" | "||"));
        let mut operands = vec![left];
        while (is_logic || operands.len() == 1) && self.eat(symbol) {
            operands.push(self.nested(|parser| parser.binary(level + 1))?);
        }
        let decisive = symbol == "||";
        Expr::new(
            at,
            if is_logic { Kind::Logic { decisive } } else { Kind::Call(symbol) },
            operands,
        )
    }

    fn unary(&mut self) -> Result<Expr<'a>> {
        let at = self.at();
        let mut expr = match *self.peek() {
            Token::Symbol(symbol @ ("!" | "-")) => {
                self.next += 1;
                if symbol == "!" || !matches!(self.peek(), Token::Integer(_)) {
                    return Expr::new(at, Kind::Call(symbol), vec![self.nested(Self::unary)?]);
                }
                self.literal(-1)
            }
            _ => self.primary(),
        }?;
        while matches!(self.peek(), Token::Symbol("." | "[")) {
            expr = if self.eat(".") { self.member(expr) } else { self.index(expr) }?;
        }
        Ok(expr)
    }

    fn member(&mut self, target: Expr<'a>) -> Result<Expr<'a>> {
        let optional = self.optional_mark()?;
        let at = self.at();
        let field = self.word("a field name")?;
        if optional || !self.eat("(") {
            return Expr::new(at, Kind::Select { field, optional }, vec![target]);
        }
        Expr::new(at, Kind::Method(field), self.arguments(vec![target])?)
    }

    fn index(&mut self, target: Expr<'a>) -> Result<Expr<'a>> {
        let at = self.at();
        self.expect("[")?;
        let optional = self.optional_mark()?;
        let index = self.expression()?;
        self.expect("]")?;
        Expr::new(at, Kind::Index { optional }, vec![target, index])
    }

    fn primary(&mut self) -> Result<Expr<'a>> {
        match self.peek() {
            Token::Symbol("(") => {
                self.next += 1;
                self.expression().and_then(|inner| self.expect(")").map(|()| inner))
            }
            Token::Symbol("[") => self.collection(Kind::List, "]"),
            Token::Symbol("{") => self.collection(Kind::Map, "}"),
            Token::Symbol(".") | Token::Word(_) => self.name_or_call(),
            _ => self.literal(1),
        }
    }

    fn literal(&mut self, sign: i128) -> Result<Expr<'a>> {
        let at = self.at();
        let value = match self.peek() {
            Token::Literal(value) => value.clone(),
            Token::Integer(digits) => i64::try_from(sign * i128::from(*digits))
                .map_err(|_| Error::at(at, "the number is out of range"))?
                .into(),
            _ => return Err(self.expected("a value")),
        };
        self.next += 1;
        Expr::new(at, Kind::Literal(value), Vec::new())
    }

    fn name_or_call(&mut self) -> Result<Expr<'a>> {
        self.eat(".");
        let at = self.at();
        let name = self.word("a name")?;
        if is_reserved(name) {
            Err(Error::at(at, format!("`{name}` is a reserved word")))
        } else if self.eat("(") {
            Expr::new(at, Kind::Call(name), self.arguments(Vec::new())?)
        } else {
            Expr::new(at, Kind::Name(name), Vec::new())
        }
    }

    fn arguments(&mut self, mut operands: Vec<Expr<'a>>) -> Result<Vec<Expr<'a>>> {
        if self.eat(")") {
            return Ok(operands);
        }
        loop {
            operands.push(self.expression()?);
            if !self.eat(",") {
                return self.expect(")").map(|()| operands);
            }
        }
    }

    fn collection(&mut self, kind: Kind<'a>, close: &str) -> Result<Expr<'a>> {
        let (at, mut operands) = (self.at(), Vec::new());
        self.next += 1;
        while !self.eat(close) {
            let optional = self.optional_mark()?;
            if matches!(kind, Kind::Map) {
                operands.push(self.expression()?);
                self.expect(":")?;
            }
            let item = self.expression()?;
            let wrapped = |item: Expr<'a>| Expr::new(item.at, Kind::IfPresent, vec![item]);
            operands.push(if optional { wrapped(item)? } else { item });
            if !self.eat(",") {
                self.expect(close)?;
                break;
            }
        }
        Expr::new(at, kind, operands)
    }

    fn optional_mark(&mut self) -> Result<bool> {
        let at = self.at();
        match self.eat("?") {
            true if self.dialect == Dialect::Standard => {
                Err(Error::at(at, "optional syntax is not available here; test with has()"))
            }
            found => Ok(found),
        }
    }

    fn word(&mut self, wanted: &str) -> Result<&'a str> {
        let Token::Word(word) = *self.peek() else { return Err(self.expected(wanted)) };
        self.next += 1;
        Ok(word)
    }

    fn eat(&mut self, wanted: &str) -> bool {
        let found = matches!(self.peek(), Token::Symbol(symbol) if *symbol == wanted);
        self.next += usize::from(found);
        found
    }

    fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.expected(&format!("`{symbol}`"))) }
    }

    fn expected(&self, wanted: &str) -> Error {
        let found = match *self.peek() {
            Token::Word(text) | Token::Symbol(text) => format!("`{text}`"),
            Token::Integer(_) | Token::Literal(_) => "a literal".to_owned(),
            Token::End => "the end of the expression".to_owned(),
        };
        Error::at(self.at(), format!("expected {wanted}, found {found}"))
    }

    fn peek(&self) -> &Token<'a> {
        &self.tokens[self.next].1
    }

    fn at(&self) -> usize {
        self.tokens[self.next].0
    }
}
