//! Why a template does not parse or run. Messages name types, never data, which may be secret.

use std::fmt::Display;

pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Returns an [`Error`] with a formatted message.
macro_rules! bail {
    ($($message:tt)*) => {
        return Err($crate::template::Error::new(format!($($message)*)))
    };
}
pub(crate) use bail;

/// Boxed, to keep the evaluator's results and stack frames small.
#[derive(Debug)]
pub struct Error(Box<Details>);

#[derive(Debug, Default)]
struct Details {
    message: String,
    offset: Option<usize>,
    hint: Option<String>,
    too_deep: bool,
}

impl Error {
    pub fn new(message: impl Display) -> Self {
        Self(Box::new(Details { message: message.to_string(), ..Details::default() }))
    }

    pub(super) fn too_deep(limit: usize) -> Self {
        let mut error =
            Self::new(format!("calls and blocks nest deeper than the limit of {limit}"));
        error.0.too_deep = true;
        error.with_hint("look for a template that calls itself without end")
    }

    /// Places the error at a byte of the template's text, unless it has a place already.
    pub(super) fn at(mut self, offset: usize) -> Self {
        self.0.offset.get_or_insert(offset);
        self
    }

    /// Names the function that failed, unless the error comes from a template that it ran.
    pub(super) fn calling(mut self, function: &str) -> Self {
        if self.0.offset.is_none() {
            self.0.message = format!("error calling {function}: {}", self.0.message);
        }
        self
    }

    pub(super) fn with_hint(mut self, hint: impl Display) -> Self {
        self.0.hint = Some(hint.to_string());
        self
    }

    /// Hints at the candidate that `word` is a slip for, if there is one.
    pub(super) fn suggest<'a>(
        self,
        word: &str,
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        match crossfn_kube::did_you_mean(word, candidates) {
            Some(nearest) => self.with_hint(format!("did you mean `{nearest}`?")),
            None => self,
        }
    }

    pub fn message(&self) -> &str {
        &self.0.message
    }

    pub fn offset(&self) -> Option<usize> {
        self.0.offset
    }

    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }

    pub(super) fn is_too_deep(&self) -> bool {
        self.0.too_deep
    }
}
