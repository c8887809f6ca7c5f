//! Why an expression could not be compiled or evaluated.

/// A fault in an expression. It shows types and parts of the source, but no value that was read.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    message: Box<str>,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Plain,
    /// At this byte of the source, which the message does not mention yet.
    At(u32),
    Limit,
}

impl Error {
    /// Whether a limit stopped the evaluation. No `||` or `exists` can absorb such an error.
    pub fn is_limit(&self) -> bool {
        self.kind == Kind::Limit
    }

    /// The same error, with `context` and a colon before its message.
    #[must_use]
    pub fn context(self, context: impl std::fmt::Display) -> Self {
        Self { message: format!("{context}: {}", self.message).into(), ..self }
    }

    /// An error for a variable whose value cannot be had.
    pub fn new(message: impl Into<Box<str>>) -> Self {
        Self { message: message.into(), kind: Kind::Plain }
    }

    pub(super) fn at(offset: usize, message: impl Into<Box<str>>) -> Self {
        let kind = u32::try_from(offset).map_or(Kind::Plain, Kind::At);
        Self { message: message.into(), kind }
    }

    pub(super) fn limit(message: String) -> Self {
        Self { message: message.into(), kind: Kind::Limit }
    }

    pub(super) fn located_in(self, source: &str) -> Self {
        let Kind::At(offset) = self.kind else { return self };
        let before = source.get(..offset as usize).unwrap_or(source);
        let line = before.split('\n').count();
        let column = before.chars().rev().take_while(|c| *c != '\n').count() + 1;
        Self::new(format!("line {line}, column {column}: {}", self.message))
    }
}
