//! The error that accessors return.

use std::fmt::{self, Display};

use serde::de::{Expected, Unexpected};

use super::path::{FieldPath, Segment};
use crate::needs::Unmet;
use crate::wire::Malformed;

/// Data that is absent, of the wrong shape, or not known yet.
///
/// The message names the resource and the field, and never holds a Secret's value.
pub struct DataError(Box<Inner>);

struct Inner {
    kind: Kind,
    place: Option<String>,
    /// Innermost first, as it grows while the error travels outwards.
    path: Vec<Segment>,
    message: String,
    /// What to say in place of a message that may quote the data.
    discreet: Option<String>,
}

pub(crate) enum Kind {
    Invalid,
    NotFound,
    /// Crossplane's field paths do not count this as "not found".
    IndexIntoNull,
    Unmet(Unmet),
}

impl DataError {
    /// Whether a field path led to nothing, as opposed to something of the wrong kind.
    pub fn is_not_found(&self) -> bool {
        matches!(self.0.kind, Kind::NotFound)
    }

    pub(crate) fn new(message: impl Display) -> Self {
        Self::of_kind(Kind::Invalid, message)
    }

    pub(crate) fn of_kind(kind: Kind, message: impl Display) -> Self {
        let message = message.to_string();
        Self(Box::new(Inner { kind, place: None, path: Vec::new(), message, discreet: None }))
    }

    fn quoting_data(message: impl Display, discreet: impl Display) -> Self {
        let mut error = Self::new(message);
        error.0.discreet = Some(discreet.to_string());
        error
    }

    pub(crate) fn is_absent(&self) -> bool {
        matches!(self.0.kind, Kind::NotFound | Kind::IndexIntoNull)
    }

    pub(crate) fn unmet(&self) -> Option<&Unmet> {
        match &self.0.kind {
            Kind::Unmet(unmet) => Some(unmet),
            _ => None,
        }
    }

    pub(crate) fn in_place(mut self, place: impl Display) -> Self {
        self.0.place = Some(place.to_string());
        self
    }

    pub(crate) fn below_field(self, name: &str) -> Self {
        self.below(&[Segment::Field(name.into())])
    }

    pub(crate) fn below_index(self, index: usize) -> Self {
        self.below(&[Segment::Index(index.try_into().unwrap_or(u32::MAX))])
    }

    pub(crate) fn below(mut self, segments: &[Segment]) -> Self {
        self.0.path.extend(segments.iter().rev().cloned());
        let is_secret =
            |segment: &Segment| matches!(segment, Segment::Field(name) if holds_secrets(name));
        if segments.iter().any(is_secret) { self.discreetly() } else { self }
    }

    /// Drops any quotation of the data.
    pub(crate) fn discreetly(mut self) -> Self {
        if let Some(discreet) = self.0.discreet.take() {
            self.0.message = discreet;
        }
        self
    }
}

/// A Secret can lie inside anything: the context, an input, another resource.
pub(super) fn holds_secrets(field: &str) -> bool {
    field == "data" || field == "stringData"
}

impl Display for DataError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN_SEGMENTS: usize = 32;
        if let Some(place) = &self.0.place {
            write!(f, "{place}: ")?;
        }
        if !self.0.path.is_empty() {
            let path: FieldPath = self.0.path.iter().rev().take(SHOWN_SEGMENTS).cloned().collect();
            write!(f, "{path}{}: ", if self.0.path.len() > SHOWN_SEGMENTS { "..." } else { "" })?;
        }
        f.write_str(&self.0.message)
    }
}

impl fmt::Debug for DataError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(self, f)
    }
}

impl std::error::Error for DataError {}

impl From<Malformed> for DataError {
    fn from(malformed: Malformed) -> Self {
        Self::new(malformed)
    }
}

impl serde::ser::Error for DataError {
    fn custom<T: Display>(message: T) -> Self {
        Self::quoting_data(message, "the value cannot be serialized")
    }
}

impl serde::de::Error for DataError {
    fn custom<T: Display>(message: T) -> Self {
        Self::quoting_data(message, "the value is not valid")
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let kind = match found {
            Unexpected::Unit | Unexpected::Option => "null",
            Unexpected::Bool(_) => "a boolean",
            Unexpected::Unsigned(_) | Unexpected::Signed(_) => "an integer",
            Unexpected::Float(_) => "a fraction",
            Unexpected::Str(_) | Unexpected::Char(_) => "a string",
            Unexpected::Seq => "a list",
            Unexpected::Map => "an object",
            _ => "another type",
        };
        let discreet = format!("expected {expected}, found {kind}");
        match found {
            Unexpected::Unit | Unexpected::Seq | Unexpected::Map => Self::new(discreet),
            _ => Self::quoting_data(format_args!("expected {expected}, found {found}"), discreet),
        }
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let discreet = format_args!("expected {expected}");
        Self::quoting_data(format_args!("expected {expected}, found {found}"), discreet)
    }

    fn missing_field(field: &'static str) -> Self {
        Self::new("the field is required").below_field(field)
    }

    fn unknown_field(field: &str, expected: &'static [&'static str]) -> Self {
        let message = match expected {
            [] => "unknown field".into(),
            _ => format!("unknown field; expected one of {}", expected.join(", ")),
        };
        Self::new(message).below_field(field)
    }
}
