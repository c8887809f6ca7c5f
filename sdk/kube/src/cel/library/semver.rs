//! Semantic versions.

use semver::{BuildMetadata, Version};

use super::{Call, Extension, Library};
use crate::cel::Type::{Bool, Int, String as Text};
use crate::cel::{Result, Type, Value};

pub(super) const NAME: &str = "kubernetes.Semver";
const SEMVER: Type = Type::Named(NAME);

pub(super) fn add_to(library: &mut Library) {
    for parameters in [&[Text][..], &[Text, Bool]] {
        library.function("isSemver", parameters, Bool, |call| Ok(parse(call)?.is_some().into()));
        library.function("semver", parameters, SEMVER, |call| match parse(call)? {
            Some(version) => Ok(Extension::Semver(version).into()),
            None => Err(call.error("the string is no semantic version, such as 1.2.3")),
        });
    }
    library.method("major", &[SEMVER], Int, |call| part(call, |version| version.major));
    library.method("minor", &[SEMVER], Int, |call| part(call, |version| version.minor));
    library.method("patch", &[SEMVER], Int, |call| part(call, |version| version.patch));
    library.comparisons(&SEMVER);
}

fn parse(call: &mut Call<'_>) -> Result<Option<Version>> {
    let text = call.text(0)?;
    let version = match call.args.get(1) {
        Some(Value::Bool(true)) => Version::parse(&normalized(text)),
        _ => Version::parse(text),
    };
    // Build metadata plays no part in equality.
    Ok(version.ok().map(|version| Version { build: BuildMetadata::EMPTY, ..version }))
}

/// Without a leading `v` and leading zeros, and with any missing minor or patch number.
fn normalized(text: &str) -> String {
    let without_zeros = |part: &str| match part.trim_start_matches('0') {
        rest if rest == part || rest.starts_with(|c: char| c.is_ascii_digit()) => rest.to_owned(),
        rest => format!("0{rest}"),
    };
    let text = text.strip_prefix('v').unwrap_or(text);
    let mut parts: Vec<_> = text.splitn(3, '.').map(without_zeros).collect();
    parts.resize(3, "0".to_owned());
    parts.join(".")
}

fn part(call: &Call<'_>, pick: fn(&Version) -> u64) -> Result<Value> {
    let Extension::Semver(version) = call.extension(0)? else { return Err(call.no_overload()) };
    pick(version).try_into().map(Value::Int).map_err(|_| super::operators::overflow())
}
