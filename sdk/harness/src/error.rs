//! The error of the public API.

use std::fmt;

use crossfn_kube::Diagnostic;

/// What a test that uses the harness returns.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// Why something could not be run, or what a check found.
pub struct Error(pub(crate) Diagnostic);

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

/// The same as `Display`, since this is how a test prints the error that it returns.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

impl Error {
    /// Fails with one problem on each line, if there are any.
    pub(crate) fn unless_empty(problems: impl IntoIterator<Item = impl fmt::Display>) -> Result {
        let lines: Vec<_> = problems.into_iter().map(|problem| problem.to_string()).collect();
        if lines.is_empty() { Ok(()) } else { Err(Self(Diagnostic::new(lines.join("\n")))) }
    }
}
