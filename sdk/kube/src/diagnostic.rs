//! The error that users see for a fault in one of their files.

use std::fmt::{self, Display};
use std::io;
use std::path::Path;

/// The most characters of a line that a snippet shows.
const SNIPPET_WIDTH: usize = 100;

/// A message with the place it is about and a hint on what to do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic(Box<Parts>);

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct Parts {
    message: String,
    file: Option<String>,
    line: Option<usize>,
    field: Option<String>,
    snippet: Option<Snippet>,
    hint: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
struct Snippet {
    text: String,
    column: usize,
}

impl Diagnostic {
    /// A message with no place yet.
    pub fn new(message: impl Into<String>) -> Self {
        Self(Box::new(Parts { message: message.into(), ..Parts::default() }))
    }

    /// A failure to `action` (such as "read") the file or folder at `path`.
    pub fn io(action: &str, path: &Path, error: &io::Error) -> Self {
        let hint = match error.kind() {
            io::ErrorKind::NotFound => "check the path, and the folder that the command runs in",
            io::ErrorKind::PermissionDenied => "check its owner and permissions",
            io::ErrorKind::IsADirectory => "name a file, not a folder",
            io::ErrorKind::StorageFull => "free some space and try again",
            _ => "check the path and try again",
        };
        Self::new(format!("cannot {action} {}: {error}", path.display())).with_hint(hint)
    }

    /// Names the file.
    pub fn in_file(mut self, file: impl Display) -> Self {
        self.0.file = Some(file.to_string());
        self
    }

    /// Names the line, counted from 1.
    pub fn at_line(mut self, line: usize) -> Self {
        self.0.line = Some(line);
        self
    }

    /// Names the field. An empty path names none.
    pub fn in_field(mut self, field: impl Into<String>) -> Self {
        self.0.field = Some(field.into()).filter(|field| !field.is_empty());
        self
    }

    /// Says what to do, in place of any earlier hint.
    pub fn with_hint(mut self, hint: impl Into<String>) -> Self {
        self.0.hint = Some(hint.into());
        self
    }

    /// Puts what was being done before the message.
    pub fn context(mut self, context: impl Display) -> Self {
        self.0.message = format!("{context}: {}", self.0.message);
        self
    }

    /// Replaces the message, and drops the snippet, which may show what the old one did.
    pub fn reworded(mut self, message: impl Into<String>) -> Self {
        (self.0.message, self.0.snippet) = (message.into(), None);
        self
    }

    /// Hints at the candidate that `word` is a slip for, if there is one.
    pub fn suggest<'a>(self, word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Self {
        match did_you_mean(word, candidates) {
            Some(meant) => self.with_hint(format!("did you mean `{meant}`?")),
            None => self,
        }
    }

    /// Shows the part of `line` around `column`, which counts characters from 0.
    pub fn with_snippet(mut self, line: &str, column: usize) -> Self {
        let skipped = column.saturating_sub(SNIPPET_WIDTH * 3 / 4);
        let visible = line.chars().skip(skipped).take(SNIPPET_WIDTH).map(|c| match c {
            '\t' => '→',
            c if c.is_control() => char::REPLACEMENT_CHARACTER,
            c => c,
        });
        self.0.snippet = Some(Snippet { text: visible.collect(), column: column - skipped });
        self
    }

    /// What is wrong, without the place or the hint.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The file, if known.
    pub fn file(&self) -> Option<&str> {
        self.0.file.as_deref()
    }

    /// The line, if known.
    pub fn line(&self) -> Option<usize> {
        self.0.line
    }

    /// The field path, if known.
    pub fn field(&self) -> Option<&str> {
        self.0.field.as_deref()
    }

    /// What to do, if known.
    pub fn hint(&self) -> Option<&str> {
        self.0.hint.as_deref()
    }
}

impl Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Parts { message, file, line, field, snippet, hint } = &*self.0;
        match (file, line) {
            (Some(file), Some(line)) => write!(f, "{file}:{line}: ")?,
            (Some(file), None) => write!(f, "{file}: ")?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        if let Some(field) = field {
            write!(f, "{field}: ")?;
        }
        f.write_str(message)?;
        if let (Some(line), Some(Snippet { text, column })) = (line, snippet) {
            let gutter = line.to_string().len();
            write!(f, "\n  {line} | {text}\n  {:gutter$} | {:column$}^", "", "")?;
        }
        if let Some(hint) = hint {
            write!(f, "\nhint: {hint}")?;
        }
        Ok(())
    }
}

impl std::error::Error for Diagnostic {}

/// The candidate nearest to `word`, if it is near enough for `word` to be a slip.
pub fn did_you_mean<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let typed = word.to_lowercase();
    let tolerance = (typed.chars().count() / 3).clamp(1, 4);
    candidates
        .into_iter()
        .filter(|&candidate| candidate != word && candidate.len().abs_diff(word.len()) <= tolerance)
        .map(|candidate| (strsim::osa_distance(&typed, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, _)| distance <= tolerance)
        .min()
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shows_place_snippet_and_hint() {
        let error = Diagnostic::new("unknown field")
            .in_file("xr.yaml")
            .at_line(12)
            .in_field("spec.regoin")
            .with_snippet("  regoin:\teu", 2)
            .suggest("regoin", ["size", "region"]);
        let expected = "xr.yaml:12: spec.regoin: unknown field\n  12 |   regoin:→eu\n     |   ^\n\
                        hint: did you mean `region`?";
        assert_eq!(error.to_string(), expected);
    }

    #[test]
    fn a_long_line_is_cut_around_the_column() {
        let line = format!("{}X{}", "é".repeat(100_000), "b".repeat(500));
        let shown = Diagnostic::new("bad").at_line(1).with_snippet(&line, 100_000).to_string();
        let lines: Vec<&str> = shown.lines().collect();
        assert_eq!(lines[1].chars().position(|c| c == 'X'), lines[2].find('^'));
        assert!(lines[1].chars().count() < 120);
    }

    #[test]
    fn suggests_only_near_words() {
        assert_eq!(did_you_mean("apiversion", ["kind", "apiVersion"]), Some("apiVersion"));
        assert_eq!(did_you_mean("colour", ["kind", "apiVersion"]), None);
    }
}
