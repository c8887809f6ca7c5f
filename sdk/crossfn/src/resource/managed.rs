//! The fields that every managed resource has.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{EXTERNAL_NAME, Resource};
use crate::DataError;

/// `spec.providerConfigRef`: the credentials with which a resource is managed.
///
/// ```
/// # use crossfn::{ProviderConfigRef, prelude::*};
/// let spec = json!({"providerConfigRef": ProviderConfigRef::of_kind("ClusterProviderConfig", "prod")});
/// assert_eq!(spec["providerConfigRef"], json!({"kind": "ClusterProviderConfig", "name": "prod"}));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ProviderConfigRef {
    /// `ProviderConfig` or `ClusterProviderConfig`. Only namespaced resources have it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    /// The provider config's name.
    pub name: String,
}

impl ProviderConfigRef {
    /// A reference for a cluster-scoped managed resource.
    pub fn new(name: impl Into<String>) -> Self {
        Self { kind: None, name: name.into() }
    }

    /// A reference for a namespaced managed resource.
    pub fn of_kind(kind: impl Into<String>, name: impl Into<String>) -> Self {
        Self { kind: Some(kind.into()), name: name.into() }
    }
}

/// `spec.deletionPolicy` of a cluster-scoped managed resource.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum DeletionPolicy {
    /// The external resource goes with the managed one.
    #[default]
    Delete,
    /// The external resource stays.
    Orphan,
}

/// One entry of `spec.managementPolicies`: something that the provider may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub enum ManagementPolicy {
    /// Everything.
    #[serde(rename = "*")]
    All,
    /// Read the external resource.
    Observe,
    /// Create it.
    Create,
    /// Change it.
    Update,
    /// Delete it.
    Delete,
    /// Copy its defaults into the spec.
    LateInitialize,
}

impl Resource {
    /// Its name in the external system, once it has one.
    pub fn external_name(&self) -> Option<&str> {
        self.annotation(EXTERNAL_NAME).filter(|name| !name.is_empty())
    }

    /// Whether Crossplane has been told to leave it alone.
    pub fn is_paused(&self) -> bool {
        self.annotation("crossplane.io/paused") == Some("true")
    }

    /// `spec.providerConfigRef`.
    pub fn provider_config_ref(&self) -> Result<Option<ProviderConfigRef>, DataError> {
        self.get("spec.providerConfigRef")
    }

    /// `spec.deletionPolicy`, or its default.
    pub fn deletion_policy(&self) -> Result<DeletionPolicy, DataError> {
        Ok(self.get("spec.deletionPolicy")?.unwrap_or_default())
    }

    /// `spec.managementPolicies`, or its default.
    pub fn management_policies(&self) -> Result<Vec<ManagementPolicy>, DataError> {
        Ok(self.get("spec.managementPolicies")?.unwrap_or_else(|| vec![ManagementPolicy::All]))
    }
}
