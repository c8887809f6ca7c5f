//! The input. Its doc comments are the descriptions in the CRD.

use std::collections::BTreeMap;

use crossfn_kube::select::Match;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;

/// Rules that hold whatever earlier steps composed.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Input {
    #[schemars(skip)]
    pub api_version: String,
    #[schemars(skip)]
    pub kind: String,
    #[serde(rename = "metadata")]
    #[schemars(skip)]
    _metadata: Option<BTreeMap<String, IgnoredAny>>,
    /// Checks of the XR and of each desired resource.
    #[serde(default)]
    pub policies: Vec<Policy>,
    /// What happens when a resource exists and the pipeline no longer returns it. The first guard
    /// that applies decides.
    #[serde(default)]
    pub deletion_guards: Vec<DeletionGuard>,
    /// Resources that get a Usage, so that nobody can delete them. The first that applies gives
    /// the reason.
    #[serde(default)]
    pub protections: Vec<Protection>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Policy {
    /// Names the policy in messages.
    pub name: String,
    /// What it checks: each desired resource (the default), or the XR once.
    pub target: Option<Target>,
    /// It applies to resources that match any of these. The default is every resource.
    #[schemars(length(min = 1))]
    pub r#match: Option<Vec<Match>>,
    /// It does not apply to resources that match any of these.
    #[serde(default)]
    pub exclude: Vec<Match>,
    /// CEL. It applies only where this is true.
    pub when: Option<String>,
    /// Values that later variables and the validations read as `variables.<name>`.
    #[serde(default)]
    pub variables: Vec<Variable>,
    /// What must be true.
    #[schemars(length(min = 1))]
    pub validations: Vec<Validation>,
    /// Whether a violation fails the pipeline (the default) or gives a warning.
    pub action: Option<PolicyAction>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
pub enum Target {
    Resources,
    Composite,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
pub enum PolicyAction {
    Deny,
    Warn,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Variable {
    /// Letters, digits and underscores.
    pub name: String,
    /// CEL.
    pub expression: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Validation {
    /// CEL that must be true.
    pub expression: String,
    /// What to say when it is false. The default is the expression.
    pub message: Option<String>,
    /// CEL that gives the message. If it fails or gives no text, `message` is used.
    pub message_expression: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DeletionGuard {
    /// It applies to resources that match any of these. The default is every resource.
    #[schemars(length(min = 1))]
    pub r#match: Option<Vec<Match>>,
    /// It does not apply to resources that match any of these.
    #[serde(default)]
    pub exclude: Vec<Match>,
    /// CEL, in which `object` is the resource as it exists. It applies only where this is true.
    pub when: Option<String>,
    /// Whether to fail the pipeline (the default), or keep the resource as it was last applied.
    pub action: Option<GuardAction>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
pub enum GuardAction {
    Fail,
    Keep,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Protection {
    /// It applies to resources that match any of these. The default is every resource.
    #[schemars(length(min = 1))]
    pub r#match: Option<Vec<Match>>,
    /// It does not apply to resources that match any of these.
    #[serde(default)]
    pub exclude: Vec<Match>,
    /// CEL, in which `object` is the resource as it exists. It applies only where this is true.
    pub when: Option<String>,
    /// What anyone who tries to delete the resource is told.
    #[schemars(length(min = 1))]
    pub reason: String,
}
