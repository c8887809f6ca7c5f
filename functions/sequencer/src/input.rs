//! The input as it is written, in which anything may be null.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

/// The order in which resources are created and deleted.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Input {
    #[serde(rename = "apiVersion")]
    #[schemars(skip)]
    _api_version: Option<String>,
    #[serde(rename = "kind")]
    #[schemars(skip)]
    _kind: Option<String>,
    #[serde(rename = "metadata")]
    #[schemars(skip)]
    _metadata: Option<BTreeMap<String, IgnoredAny>>,
    /// Applied in order.
    pub rules: Option<Vec<Rule>>,
    /// Adds Usages, so that a resource outlives those that follow it.
    pub enable_deletion_sequencing: Option<bool>,
    /// Copied into each Usage. The default is false.
    pub replay_deletion: Option<bool>,
    /// `v1` selects the Usage API of Crossplane v1. The default is `v2`.
    #[schemars(extend("enum" = ["v1", "v2"]))]
    pub usage_version: Option<String>,
    /// Marks the XR as not ready while a resource is withheld.
    pub reset_composite_readiness: Option<bool>,
    /// How long the response may be reused, such as `5m`.
    #[serde(rename = "cacheTTL")]
    pub cache_ttl: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Rule {
    /// Regular expressions over resources' keys. Each waits for all those before it.
    pub sequence: Option<Vec<String>>,
    /// CEL over `observed`, `desired` and `context`. When it is false, nothing is withheld.
    pub condition: Option<String>,
    /// Withholds nothing, and only adds Usages.
    pub delete_only: Option<bool>,
}
