//! Finds a key that is written twice, of which kubectl silently keeps the last.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde_json::Value;

use super::parse::{self, Budget, SyntaxError, Trailing, Tree};
use super::scalar::Scalar;

const REPEATED: &str = "this key is written twice in one mapping";
const OVERRIDDEN: &str = "this `<<` overrides a key that is written above it";

/// The first key whose value replaces that of an earlier one.
pub(super) fn repeated_key(text: &str) -> Option<SyntaxError> {
    let error = parse::document::<Shape>(text, Trailing::Ignore, &mut Budget::default()).err()?;
    let hint = match error.diagnostic.message() {
        REPEATED => "only one would count: join the two, or check the indentation",
        OVERRIDDEN => "move `<<` to the top of its mapping",
        // The text has been read once, so this is JSON that is not YAML.
        _ => return None,
    };
    Some(SyntaxError { diagnostic: error.diagnostic.with_hint(hint), ..error })
}

/// As much of a value as can become a key.
#[derive(Clone)]
enum Shape {
    Scalar(String),
    /// The keys of a mapping, or of the mappings in a list.
    Keys(BTreeSet<String>),
}

#[derive(Default)]
struct Keys {
    written: BTreeSet<String>,
    merged: BTreeSet<String>,
}

impl Shape {
    fn of(scalar: Value) -> Self {
        Self::Scalar(scalar.as_str().map_or_else(|| scalar.to_string(), str::to_owned))
    }

    fn keys(self) -> BTreeSet<String> {
        match self {
            Self::Scalar(_) => BTreeSet::new(),
            Self::Keys(keys) => keys,
        }
    }
}

impl Tree for Shape {
    type Map = Keys;

    fn plain(text: Cow<'_, str>) -> Result<Self, &'static str> {
        Value::plain(text).map(Self::of)
    }

    fn scalar(scalar: Scalar) -> Result<Self, &'static str> {
        Value::scalar(scalar).map(Self::of)
    }

    fn string(text: String) -> Self {
        Self::Scalar(text)
    }

    fn list(items: Vec<Self>) -> Self {
        Self::Keys(items.into_iter().flat_map(Self::keys).collect())
    }

    fn insert(map: &mut Keys, key: Self, _: Self) -> Result<(), &'static str> {
        let Self::Scalar(key) = key else { return Ok(()) };
        if map.written.insert(key) { Ok(()) } else { Err(REPEATED) }
    }

    fn merge(map: &mut Keys, value: Self) -> Result<(), &'static str> {
        let keys = value.keys();
        if !keys.is_disjoint(&map.written) {
            return Err(OVERRIDDEN);
        }
        map.merged.extend(keys);
        Ok(())
    }

    fn map(mut map: Keys) -> Self {
        map.merged.append(&mut map.written);
        Self::Keys(map.merged)
    }
}
