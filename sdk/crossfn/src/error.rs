//! The error that a function returns.

use std::error::Error as StdError;
use std::fmt::{self, Display};

use crate::DataError;
use crate::needs::Unmet;

/// What a function returns. `Err` becomes a fatal result, and changes nothing in the cluster.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Why a function failed.
///
/// Any error converts into it with `?`, which is why it is not a [`std::error::Error`] itself.
/// It prints its whole chain of causes on one line.
///
/// ```
/// # use crossfn::prelude::*;
/// fn port(text: &str) -> Result<u16> {
///     let port = text.parse().context("cannot read the port")?;
///     if port < 1024 {
///         bail!("port {port} is reserved");
///     }
///     Ok(port)
/// }
/// assert_eq!(port("x").unwrap_err().to_string(), "cannot read the port: invalid digit found in string");
/// ```
pub struct Error {
    cause: Box<dyn StdError + Send + Sync>,
    /// Innermost first.
    context: Vec<String>,
}

impl Error {
    /// An error with this message.
    pub fn msg(message: impl Display) -> Self {
        Self { cause: message.to_string().into(), context: Vec::new() }
    }

    /// Says what was being done, before the cause.
    #[must_use]
    pub fn context(mut self, context: impl Display) -> Self {
        self.context.push(context.to_string());
        self
    }

    /// The need behind this error, if it only means "not yet".
    pub(crate) fn unmet(&self) -> Option<&Unmet> {
        self.causes().find_map(|cause| cause.downcast_ref::<DataError>()?.unmet())
    }

    fn causes(&self) -> impl Iterator<Item = &(dyn StdError + 'static)> {
        let first: &(dyn StdError + 'static) = &*self.cause;
        std::iter::successors(Some(first), |&cause| cause.source())
    }
}

impl<E: StdError + Send + Sync + 'static> From<E> for Error {
    fn from(cause: E) -> Self {
        Self { cause: Box::new(cause), context: Vec::new() }
    }
}

impl Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut parts: Vec<String> = self.context.iter().rev().cloned().collect();
        for cause in self.causes().map(ToString::to_string) {
            // Many errors print their source themselves.
            if !parts.last().is_some_and(|last| last.ends_with(&cause)) {
                parts.push(cause);
            }
        }
        f.write_str(&parts.join(": "))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

/// Adds context to a failed `Result`, or turns `None` into an error.
pub trait ErrorContext<T>: sealed::Sealed + Sized {
    /// Says what was being done.
    fn context(self, context: impl Display) -> Result<T> {
        self.with_context(|| context)
    }

    /// Says what was being done, building the message only on failure.
    fn with_context<C: Display>(self, context: impl FnOnce() -> C) -> Result<T>;
}

impl<T, E: Into<Error>> ErrorContext<T> for Result<T, E> {
    fn with_context<C: Display>(self, context: impl FnOnce() -> C) -> Result<T> {
        self.map_err(|error| error.into().context(context()))
    }
}

impl<T> ErrorContext<T> for Option<T> {
    fn with_context<C: Display>(self, context: impl FnOnce() -> C) -> Result<T> {
        self.ok_or_else(|| Error::msg(context()))
    }
}

mod sealed {
    pub trait Sealed {}

    impl<T, E> Sealed for Result<T, E> {}
    impl<T> Sealed for Option<T> {}
}

/// Returns an [`Error`] with a message, formatted as by `format!`.
#[macro_export]
macro_rules! bail {
    ($($message:tt)+) => {
        return ::core::result::Result::Err($crate::Error::msg(::std::format!($($message)+)))
    };
}
