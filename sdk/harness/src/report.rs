//! What the rules say, and how it is shown without giving a secret away.

mod coverage;
pub mod credentials;
mod decode;
mod file;
mod finding;
mod redactor;
mod secrets;
mod text;

use std::collections::BTreeSet;

use serde::Serialize;

pub use self::coverage::Coverage;
pub(crate) use self::coverage::Covered;
pub use self::file::replace_file;
pub use self::finding::{Finding, Level};
pub(crate) use self::redactor::Redactor;
pub(crate) use self::secrets::FEWEST_SECRET_DIGITS;
pub use self::secrets::rewrite;
pub use self::text::{indented, printable};

/// Findings, warnings and notes, each said once and in the order in which they came.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Report {
    /// What a cluster will refuse, lose, leak or never finish.
    pub findings: Vec<Finding>,
    /// What is very likely a mistake.
    pub warnings: Vec<Finding>,
    /// What was assumed, or not checked.
    pub notes: Vec<Finding>,
    #[serde(skip)]
    said: BTreeSet<(Gist, Level, Option<String>, Option<usize>)>,
}

/// What an entry says, wherever its cause stands.
type Gist = (&'static str, String, Vec<String>);

fn gist(entry: &Finding) -> Gist {
    (entry.kind, entry.message.clone(), entry.details.clone())
}

impl Report {
    /// Whether a command that made this report fails. Under `strict`, a warning is enough.
    pub fn fails(&self, strict: bool) -> bool {
        !self.findings.is_empty() || (strict && !self.warnings.is_empty())
    }

    /// The findings, then the warnings, then the notes.
    pub fn entries(&self) -> impl Iterator<Item = &Finding> {
        self.findings.iter().chain(&self.warnings).chain(&self.notes)
    }

    /// The same without the secrets that `redactor` knows.
    pub(crate) fn redacted(self, redactor: &Redactor) -> Self {
        self.into_iter().map(|entry| entry.map_text(|text| redactor.text(text))).collect()
    }

    /// Without the findings and warnings that `known` has too, on whatever line.
    pub(crate) fn new_since(self, known: &Self) -> Self {
        let known: BTreeSet<_> = known.findings.iter().chain(&known.warnings).map(gist).collect();
        self.into_iter().filter(|entry| !known.contains(&gist(entry))).collect()
    }
}

impl Extend<Finding> for Report {
    fn extend<T: IntoIterator<Item = Finding>>(&mut self, entries: T) {
        for entry in entries {
            if self.said.insert((gist(&entry), entry.level, entry.file.clone(), entry.line)) {
                match entry.level {
                    Level::Finding => self.findings.push(entry),
                    Level::Warning => self.warnings.push(entry),
                    Level::Note => self.notes.push(entry),
                }
            }
        }
    }
}

impl FromIterator<Finding> for Report {
    fn from_iter<T: IntoIterator<Item = Finding>>(entries: T) -> Self {
        let mut report = Self::default();
        report.extend(entries);
        report
    }
}

impl IntoIterator for Report {
    type Item = Finding;
    type IntoIter = std::iter::Flatten<std::array::IntoIter<Vec<Finding>, 3>>;

    fn into_iter(self) -> Self::IntoIter {
        [self.findings, self.warnings, self.notes].into_iter().flatten()
    }
}
