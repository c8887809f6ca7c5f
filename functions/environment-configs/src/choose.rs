//! Which of the configs that Crossplane found are used, and in what order.

use std::mem::discriminant;

use crossfn::{ErrorContext, Resource, Result, bail};
use serde_json::Value;

use crate::input::{Entry, LabelSelector, Search, or_default};

/// The configs to merge, weakest first. With `optional`, a named config may be missing.
pub fn configs<'a>(
    entry: &Entry,
    answer: &'a [Resource],
    optional: bool,
) -> Result<Vec<&'a Resource>> {
    let found = answer.len();
    match entry.search()? {
        Search::Nothing => Ok(Vec::new()),
        Search::Name(name) => match answer {
            [] if !optional => bail!(
                "EnvironmentConfig {name:?} does not exist: create it, or set \
                 spec.policy.resolution to Optional"
            ),
            [] | [_] => Ok(answer.iter().collect()),
            _ => bail!("expected one EnvironmentConfig named {name:?}, but got {found}"),
        },
        Search::Labels(selector) => match or_default(&selector.mode, "Single") {
            "Single" if found == 1 => Ok(answer.iter().collect()),
            "Single" => bail!("mode Single needs exactly one EnvironmentConfig, but {found} match"),
            "Multiple" => several(selector, answer),
            other => bail!("selector.mode is {other:?}: use Single or Multiple"),
        },
    }
}

fn several<'a>(selector: &LabelSelector, answer: &'a [Resource]) -> Result<Vec<&'a Resource>> {
    if let Some(least) = selector.min_match.filter(|&least| answer.len() < least) {
        bail!("selector.minMatch is {least}, but {} EnvironmentConfigs match", answer.len());
    }
    let path = or_default(&selector.sort_by_field_path, "metadata.name");
    let mut sorted = sort(answer, path).with_context(|| format!("cannot sort by {path}"))?;
    sorted.truncate(selector.max_match.unwrap_or(usize::MAX));
    Ok(sorted)
}

fn sort<'a>(configs: &'a [Resource], path: &str) -> Result<Vec<&'a Resource>> {
    let keyed = configs.iter().map(|config| Ok((config.get(path)?.unwrap_or_default(), config)));
    let mut keyed: Vec<(Value, _)> = keyed.collect::<Result<_>>()?;

    let mut keys = keyed.iter().map(|(key, _)| key).filter(|key| !key.is_null());
    if let Some(first) = keys.next() {
        if keys.any(|key| discriminant(key) != discriminant(first)) {
            bail!("the values are of different types");
        }
        if configs.len() > 1 && !first.is_string() && !first.is_number() {
            bail!("the values are neither strings nor numbers");
        }
    }
    // A missing value counts as "" or 0.
    let number = |key: &Value| key.as_f64().unwrap_or_default();
    keyed.sort_by(|(a, _), (b, _)| {
        let by_text = a.as_str().unwrap_or_default().cmp(b.as_str().unwrap_or_default());
        by_text.then(number(a).total_cmp(&number(b)))
    });
    Ok(keyed.into_iter().map(|(_, config)| config).collect())
}
