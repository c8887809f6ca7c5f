//! The input as it is written, in which anything may be null.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

/// How the readiness of composed resources is decided.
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
    /// How long the response may be reused, such as `5m`.
    pub ttl: Option<String>,
    /// A CEL rule over `object` for each type, named as `<group>_<version>_<Kind>`.
    #[schemars(with = "Option<BTreeMap<String, String>>")]
    pub cel_health_check_customization: Option<BTreeMap<String, Option<String>>>,
    /// The path of more such rules in the context.
    pub cel_health_check_customization_from: Option<String>,
}
