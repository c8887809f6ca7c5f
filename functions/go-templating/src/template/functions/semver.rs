//! Semantic versions, read leniently as Sprig does: `v1.2` is 1.2.0.

mod constraint;

use std::cmp::Ordering;

use crossfn_kube::go::Data;

use crate::template::Library;
use crate::template::error::{Error, Result};
use crate::template::library::{Arguments, Parameter};
use crate::template::value::{Format, Object, Text, Value};

pub fn add(library: &mut Library) {
    library.add("semver", |text: Text| Version::parse(&text.to_str()));
    library.add("semverCompare", |constraints: Text, version: Text| {
        constraint::allows(&constraints.to_str(), &Version::parse(&version.to_str())?)
    });
}

#[derive(Clone)]
struct Version {
    /// Major, minor and patch.
    numbers: [u64; 3],
    prerelease: String,
    metadata: String,
    original: String,
}

impl Version {
    fn parse(text: &str) -> Result<Self> {
        let version = Self::parse_with(text, |number| number.parse().ok());
        version.ok_or_else(|| Error::new("invalid semantic version"))
    }

    /// Reads each of the numbers that are there with `number`.
    fn parse_with(text: &str, mut number: impl FnMut(&str) -> Option<u64>) -> Option<Self> {
        let (rest, metadata) = labelled(text.strip_prefix('v').unwrap_or(text), '+')?;
        let (core, prerelease) = labelled(rest, '-')?;
        let mut numbers = [0; 3];
        for (index, part) in core.split('.').enumerate() {
            *numbers.get_mut(index)? = number(part)?;
        }
        let is_padded = |part: &str| {
            part.len() > 1
                && part.starts_with('0')
                && part.bytes().all(|byte| byte.is_ascii_digit())
        };
        (!prerelease.split('.').any(is_padded)).then(|| Self {
            numbers,
            prerelease: prerelease.into(),
            metadata: metadata.into(),
            original: text.into(),
        })
    }

    fn compare(&self, other: &Self) -> Ordering {
        self.numbers.cmp(&other.numbers).then_with(|| self.compare_prereleases(other))
    }

    /// A release comes after its prereleases, and words come after numbers.
    fn compare_prereleases(&self, other: &Self) -> Ordering {
        fn rank(label: &str) -> (bool, Vec<Result<u64, &str>>) {
            let part = |part| str::parse(part).map_err(|_| part);
            (label.is_empty(), label.split('.').map(part).collect())
        }
        rank(&self.prerelease).cmp(&rank(&other.prerelease))
    }

    fn text(&self) -> String {
        render(self.numbers, &self.prerelease, &self.metadata)
    }

    /// Another version, which keeps this one's leading `v`.
    fn changed(&self, numbers: [u64; 3], prerelease: &str, metadata: &str) -> Result<Value> {
        let prefix = if self.original.starts_with('v') { "v" } else { "" };
        Self::parse(&format!("{prefix}{}", render(numbers, prerelease, metadata))).map(Value::from)
    }
}

/// Splits off the label after `mark`, which is made of identifiers between dots.
fn labelled(text: &str, mark: char) -> Option<(&str, &str)> {
    let Some((rest, label)) = text.split_once(mark) else { return Some((text, "")) };
    let is_identifier = |part: &str| {
        !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    label.split('.').all(is_identifier).then_some((rest, label))
}

fn render([major, minor, patch]: [u64; 3], prerelease: &str, metadata: &str) -> String {
    let label = |mark: &str, label: &str| {
        if label.is_empty() { String::new() } else { [mark, label].concat() }
    };
    format!("{major}.{minor}.{patch}{}{}", label("-", prerelease), label("+", metadata))
}

impl Parameter for Version {
    fn take(arguments: &mut Arguments) -> Result<Self> {
        arguments.convert("*semver.Version", |argument| argument.value.downcast().cloned())
    }
}

impl Object for Version {
    fn type_name(&self) -> &'static str {
        "*semver.Version"
    }

    fn data(&self, format: Format) -> Data<'static> {
        let text = Data::String(self.text().into_bytes().into());
        if format == Format::Text { Data::Stringer(self.text(), Box::new(text)) } else { text }
    }

    fn member(&self, name: &str, arguments: &mut Arguments) -> Result<Option<Value>> {
        let [major, minor, patch] = self.numbers;
        let mut order = || arguments.take().map(|other| self.compare(&other));
        Ok(Some(match name {
            "Major" => Value::Uint64(major),
            "Minor" => Value::Uint64(minor),
            "Patch" => Value::Uint64(patch),
            "Prerelease" => self.prerelease.as_str().into(),
            "Metadata" => self.metadata.as_str().into(),
            "Original" => self.original.as_str().into(),
            "String" => self.text().into(),
            "Compare" => Value::Int(order()? as i64),
            "Equal" => order()?.is_eq().into(),
            "LessThan" => order()?.is_lt().into(),
            "LessThanEqual" => order()?.is_le().into(),
            "GreaterThan" => order()?.is_gt().into(),
            "GreaterThanEqual" => order()?.is_ge().into(),
            "IncMajor" => self.changed([major.wrapping_add(1), 0, 0], "", "")?,
            "IncMinor" => self.changed([major, minor.wrapping_add(1), 0], "", "")?,
            "IncPatch" => self.changed(
                [major, minor, patch.wrapping_add(self.prerelease.is_empty().into())],
                "",
                "",
            )?,
            "SetPrerelease" => {
                self.changed(self.numbers, &arguments.take::<Text>()?.to_str(), &self.metadata)?
            }
            "SetMetadata" => {
                self.changed(self.numbers, &self.prerelease, &arguments.take::<Text>()?.to_str())?
            }
            _ => return Ok(None),
        }))
    }
}
