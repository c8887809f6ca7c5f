//! Picks composed resources by group, kind, key and labels, in the inputs of our own functions.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;

/// Resources for which every field that is given holds. In each, `*` stands for any text.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Match {
    /// The API group, without a version. That of a Secret or a Service is `""`.
    group: Option<Group>,
    /// The kind.
    kind: Option<String>,
    /// The resource's key in the pipeline, which is not its `metadata.name`.
    key: Option<String>,
    /// Labels that it must have.
    #[serde(default)]
    labels: BTreeMap<String, String>,
}

/// With a version in it, a group would match nothing and so switch a rule off without a word.
#[derive(Debug, Deserialize, JsonSchema)]
#[serde(try_from = "String")]
#[schemars(description = "")]
struct Group(String);

impl TryFrom<String> for Group {
    type Error = &'static str;

    fn try_from(group: String) -> Result<Self, Self::Error> {
        if group.contains('/') || group == "v1" {
            return Err("a group has no version; the core group is \"\"");
        }
        Ok(Self(group))
    }
}

impl Match {
    /// Whether a resource matches. `label` looks up one of its labels.
    pub fn holds<'a>(
        &self,
        key: &str,
        api_version: Option<&str>,
        kind: Option<&str>,
        label: impl Fn(&str) -> Option<&'a str>,
    ) -> bool {
        let fits = |pattern: Option<&String>, text| pattern.is_none_or(|it| glob(it, text));
        fits(self.key.as_ref(), key)
            && fits(self.kind.as_ref(), kind.unwrap_or_default())
            && fits(self.group.as_ref().map(|it| &it.0), group_of(api_version.unwrap_or_default()))
            && self.labels.iter().all(|(name, value)| label(name).is_some_and(|it| glob(value, it)))
    }
}

/// The group in an `apiVersion`.
pub fn group_of(api_version: &str) -> &str {
    api_version.split_once('/').map_or("", |(group, _)| group)
}

/// Whether `text` is `pattern` with any text in place of each `*`.
pub fn glob(pattern: &str, text: &str) -> bool {
    let Some((head, last)) = pattern.rsplit_once('*') else { return pattern == text };
    let mut parts = head.split('*');
    let rest = parts.next().and_then(|first| text.strip_prefix(first));
    rest.and_then(|rest| parts.try_fold(rest, |rest, part| Some(rest.split_once(part)?.1)))
        .is_some_and(|rest| rest.ends_with(last))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    #[test]
    fn a_star_is_any_text_and_nothing_else_is_special() {
        for pattern in ["*", "db-a", "db-*", "*-a", "d*-*a", "db-a*", "**"] {
            assert!(glob(pattern, "db-a"), "{pattern}");
        }
        for pattern in ["", "db", "db.a", "db-*-a", "*b", "b*", "db-a*a"] {
            assert!(!glob(pattern, "db-a"), "{pattern}");
        }
    }

    #[test]
    fn every_given_field_must_hold() {
        let holds = |fields: Value| {
            let label = |name: &str| (name == "tier").then_some("gold");
            from_value::<Match>(fields).unwrap().holds("login", Some("v1"), Some("Secret"), label)
        };
        assert!(holds(json!({})));
        assert!(holds(
            json!({"group": "", "kind": "Secret", "key": "log*", "labels": {"tier": "*"}})
        ));
        assert!(!holds(json!({"group": "apps", "kind": "Secret"})));
        assert!(!holds(json!({"labels": {"tier": "gold", "team": "*"}})));
        assert!(from_value::<Match>(json!({"group": "apps/v1"})).is_err());
    }
}
