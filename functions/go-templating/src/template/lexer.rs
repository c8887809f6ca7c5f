//! Cuts a template's text into tokens, dropping comments and trimmed white space.

use super::error::{Error, Result};

/// The white space that parts tokens and that a `-` beside a delimiter trims.
const SPACE: [char; 4] = [' ', '\t', '\r', '\n'];

/// What opens and closes an action. Neither is empty.
#[derive(Clone, Copy)]
pub struct Delimiters<'a> {
    left: &'a str,
    right: &'a str,
}

impl<'a> Delimiters<'a> {
    /// An empty delimiter means the usual one.
    pub fn new(left: &'a str, right: &'a str) -> Self {
        let or = |given: &'a str, usual| if given.is_empty() { usual } else { given };
        Self { left: or(left, "{{"), right: or(right, "}}") }
    }
}

impl Default for Delimiters<'_> {
    fn default() -> Self {
        Self::new("", "")
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Text,
    Open,
    Close,
    /// A keyword or the name of a function.
    Word,
    Dot,
    Field,
    Variable,
    Number,
    Char,
    String,
    Declare,
    Assign,
    Pipe,
    Comma,
    LeftParen,
    RightParen,
    End,
}

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub offset: usize,
    /// Whether white space comes before it: `.a .b` is not `.a.b`.
    pub spaced: bool,
}

/// Every token of `text`, and last an [`Kind::End`].
pub fn tokens<'a>(text: &'a str, delimiters: Delimiters<'a>) -> Result<Vec<Token<'a>>> {
    let mut lexer = Lexer { text, delimiters, offset: 0, spaced: false, tokens: Vec::new() };
    while let Some(length) = lexer.rest().find(delimiters.left) {
        let open = lexer.offset + length;
        let inside = &text[open + delimiters.left.len()..];
        let trims = inside.strip_prefix('-').is_some_and(|rest| rest.starts_with(SPACE));
        let before = &lexer.rest()[..length];
        lexer.text(if trims { before.trim_end_matches(SPACE).len() } else { length });

        lexer.offset = open;
        let marker = delimiters.left.len() + if trims { 2 } else { 0 };
        if text[open + marker..].starts_with("/*") {
            lexer.offset += marker;
            lexer.comment()?;
        } else {
            lexer.push(Kind::Open, marker);
            lexer.action(open)?;
        }
    }
    lexer.text(lexer.rest().len());
    lexer.push(Kind::End, 0);
    Ok(lexer.tokens)
}

struct Lexer<'a> {
    text: &'a str,
    delimiters: Delimiters<'a>,
    offset: usize,
    spaced: bool,
    tokens: Vec<Token<'a>>,
}

impl<'a> Lexer<'a> {
    fn rest(&self) -> &'a str {
        &self.text[self.offset..]
    }

    fn push(&mut self, kind: Kind, length: usize) {
        let (text, spaced) = (&self.rest()[..length], std::mem::take(&mut self.spaced));
        self.tokens.push(Token { kind, text, offset: self.offset, spaced });
        self.offset += length;
    }

    fn text(&mut self, length: usize) {
        if length > 0 {
            self.push(Kind::Text, length);
        }
    }

    fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::new(message).at(self.offset)
    }

    /// The length of the closing delimiter that comes next, with all that it trims.
    fn closing(&self) -> Option<usize> {
        let (rest, right) = (self.rest(), self.delimiters.right);
        let trimming = rest.strip_prefix(SPACE).and_then(|rest| rest.strip_prefix('-'));
        match trimming.and_then(|rest| rest.strip_prefix(right)) {
            Some(after) => Some(rest.len() - after.trim_start_matches(SPACE).len()),
            None => rest.starts_with(right).then_some(right.len()),
        }
    }

    fn comment(&mut self) -> Result {
        let length = self.rest()[2..].find("*/").ok_or_else(|| self.error("unclosed comment"))?;
        self.offset += length + 4;
        let closing = self.closing();
        self.offset +=
            closing.ok_or_else(|| self.error("comment ends before closing delimiter"))?;
        Ok(())
    }

    fn action(&mut self, open: usize) -> Result {
        loop {
            if let Some(length) = self.closing() {
                self.push(Kind::Close, length);
                return Ok(());
            }
            let rest = self.rest();
            let Some(first) = rest.chars().next() else {
                return Err(Error::new("unclosed action").at(open));
            };
            let after = &rest[first.len_utf8()..];
            match first {
                _ if SPACE.contains(&first) => {
                    self.offset += 1;
                    self.spaced = true;
                }
                ':' if after.starts_with('=') => self.push(Kind::Declare, 2),
                '=' => self.push(Kind::Assign, 1),
                '|' => self.push(Kind::Pipe, 1),
                ',' => self.push(Kind::Comma, 1),
                '(' => self.push(Kind::LeftParen, 1),
                ')' => self.push(Kind::RightParen, 1),
                '"' | '`' => self.quoted(Kind::String, first)?,
                '\'' => self.quoted(Kind::Char, first)?,
                '.' if after.starts_with(|c: char| c.is_ascii_digit()) => self.number(),
                '+' | '-' | '0'..='9' => self.number(),
                '.' if after.starts_with(is_name) => self.name(Kind::Field, 1)?,
                '.' => self.name(Kind::Dot, 1)?,
                '$' => self.name(Kind::Variable, 1)?,
                _ if is_name(first) => self.name(Kind::Word, 0)?,
                _ => return Err(self.error(format!("unexpected {first:?} in an action"))),
            }
        }
    }

    fn name(&mut self, kind: Kind, sigil: usize) -> Result {
        let after = self.rest()[sigil..].trim_start_matches(is_name);
        self.push(kind, self.rest().len() - after.len());
        match after.chars().next() {
            Some(next)
                if !SPACE.contains(&next)
                    && !".,|:()".contains(next)
                    && !after.starts_with(self.delimiters.right) =>
            {
                let error = self.error(format!("bad character {next:?} in a name"));
                Err(match (kind, next) {
                    (Kind::Field, '-' | '/') => error.with_hint("read such a key with `index`"),
                    _ => error,
                })
            }
            _ => Ok(()),
        }
    }

    /// Takes all that could belong to a number. The parser checks that it is one.
    fn number(&mut self) {
        let rest = self.rest();
        let mut end = 1;
        while let Some(next) = rest[end..].chars().next() {
            // A delimiter may itself start with a sign.
            let is_sign = "+-".contains(next) && !rest[end..].starts_with(self.delimiters.right);
            if !(is_name(next) || next == '.' || is_sign) {
                break;
            }
            end += next.len_utf8();
        }
        self.push(Kind::Number, end);
    }

    fn quoted(&mut self, kind: Kind, mark: char) -> Result {
        let mut escaped = false;
        for (index, c) in self.rest().char_indices().skip(1) {
            if c == '\n' && mark != '`' {
                break;
            }
            if c == mark && !escaped {
                self.push(kind, index + 1);
                return Ok(());
            }
            escaped = c == '\\' && !escaped && mark != '`';
        }
        Err(self.error("unterminated quoted string"))
    }
}

fn is_name(c: char) -> bool {
    c == '_' || c.is_alphanumeric()
}
