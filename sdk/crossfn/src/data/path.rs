//! The syntax of field paths.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use crate::DataError;

/// A path into a resource, in Crossplane's syntax.
///
/// Dots separate fields. Brackets hold an index, or a field whose name has dots in it. Methods
/// that take a path take a string too; parse one to use it many times, or on a
/// [`serde_json::Value`]. Only [`FieldPath::expand`] takes `[*]` for every item.
///
/// ```
/// # use crossfn::{FieldPath, prelude::*};
/// let path = FieldPath::parse("metadata.labels[app.kubernetes.io/name]")?;
/// let mut object = json!({});
/// path.set(&mut object, json!("shop"))?;
/// assert_eq!(object, json!({"metadata": {"labels": {"app.kubernetes.io/name": "shop"}}}));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct FieldPath(Vec<Segment>);

/// One step of a [`FieldPath`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Segment {
    /// A key of an object.
    Field(String),
    /// A position in a list.
    Index(u32),
}

impl FieldPath {
    /// Parses a path. An error gives the byte offset of the fault.
    pub fn parse(path: &str) -> Result<Self, DataError> {
        let fault = |what: &str, at: usize| {
            let found = path[at..].chars().next().unwrap_or_default();
            DataError::new(format!("cannot parse path {path:?}: {what} '{found}' at position {at}"))
        };
        let mut segments = Vec::new();
        let mut at = 0;
        while let Some(&byte) = path.as_bytes().get(at) {
            let rest = &path[at..];
            match byte {
                b']' => return Err(fault("unexpected", at)),
                b'.' if at == 0 || rest.len() == 1 => return Err(fault("unexpected", at)),
                b'.' if rest[1..].starts_with(['.', '[']) => {
                    return Err(fault("unexpected", at + 1));
                }
                b'.' => at += 1,
                b'[' => {
                    let end = rest.find(']').ok_or_else(|| fault("unterminated", at))?;
                    let inside = &rest[1..end];
                    if let Some(offset) = inside.find('[').or(inside.is_empty().then_some(0)) {
                        return Err(fault("unexpected", at + 1 + offset));
                    }
                    let index = inside.parse().ok().filter(|_| !inside.starts_with('+'));
                    segments.push(index.map_or_else(|| field(inside), Segment::Index));
                    at += end + 1;
                }
                _ => {
                    let end = rest.bytes().position(|byte| matches!(byte, b'.' | b'[' | b']'));
                    let end = end.unwrap_or(rest.len());
                    segments.push(field(&rest[..end]));
                    at += end;
                }
            }
        }
        Ok(Self(segments))
    }

    /// The steps, outermost first.
    pub fn segments(&self) -> &[Segment] {
        &self.0
    }
}

fn field(name: &str) -> Segment {
    Segment::Field(name.trim_matches(['\'', '"']).into())
}

impl FromStr for FieldPath {
    type Err = DataError;

    fn from_str(path: &str) -> Result<Self, DataError> {
        Self::parse(path)
    }
}

impl FromIterator<Segment> for FieldPath {
    fn from_iter<I: IntoIterator<Item = Segment>>(segments: I) -> Self {
        Self(segments.into_iter().collect())
    }
}

impl fmt::Display for FieldPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().enumerate().try_for_each(|(position, segment)| match segment {
            Segment::Index(index) => write!(f, "[{index}]"),
            Segment::Field(name) if name == "*" || name.contains('.') => write!(f, "[{name}]"),
            Segment::Field(name) if position == 0 => f.write_str(name),
            Segment::Field(name) => write!(f, ".{name}"),
        })
    }
}

/// A [`FieldPath`], or a string that holds one.
pub trait ToPath: sealed::ToPath {}

impl<T: sealed::ToPath> ToPath for T {}

pub(crate) mod sealed {
    use super::{Cow, DataError, FieldPath};

    pub trait ToPath {
        fn to_path(&self) -> Result<Cow<'_, FieldPath>, DataError>;
    }

    impl ToPath for FieldPath {
        fn to_path(&self) -> Result<Cow<'_, FieldPath>, DataError> {
            Ok(Cow::Borrowed(self))
        }
    }

    impl ToPath for str {
        fn to_path(&self) -> Result<Cow<'_, FieldPath>, DataError> {
            FieldPath::parse(self).map(Cow::Owned)
        }
    }

    impl ToPath for String {
        fn to_path(&self) -> Result<Cow<'_, FieldPath>, DataError> {
            self.as_str().to_path()
        }
    }

    impl<T: ToPath + ?Sized> ToPath for &T {
        fn to_path(&self) -> Result<Cow<'_, FieldPath>, DataError> {
            T::to_path(self)
        }
    }
}
