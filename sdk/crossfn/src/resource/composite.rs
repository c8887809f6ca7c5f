//! Typed views of an XR and its claim.

use std::collections::BTreeMap;
use std::fmt;

use serde::Deserialize;
use serde::de::IgnoredAny;

/// An XR with a spec, and optionally a status, of your own types.
///
/// Crossplane keeps fields of its own in `spec`, so do not give `Spec` `deny_unknown_fields`.
///
/// ```
/// # use crossfn::prelude::*;
/// #[derive(Deserialize)]
/// struct Spec {
///     replicas: u32,
/// }
///
/// let xr = json!({"metadata": {"name": "shop"}, "spec": {"replicas": 3}});
/// let xr: Composite<Spec> = Request::builder().composite(xr).build()?.composite()?;
/// assert_eq!((&*xr.metadata.name, xr.spec.replicas), ("shop", 3));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Composite<Spec, Status = IgnoredAny> {
    /// `apiVersion`.
    #[serde(default)]
    pub api_version: String,
    /// `kind`.
    #[serde(default)]
    pub kind: String,
    /// `metadata`.
    pub metadata: Metadata,
    /// What the XR's owner asked for.
    pub spec: Spec,
    /// The status as last written.
    pub status: Option<Status>,
}

/// The parts of `metadata` that functions build on.
#[derive(Clone, Deserialize)]
#[non_exhaustive]
pub struct Metadata {
    /// The name.
    pub name: String,
    /// The namespace, if it is namespaced.
    pub namespace: Option<String>,
    /// The UID, which test files often lack.
    pub uid: Option<String>,
    /// The labels.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub labels: BTreeMap<String, String>,
    /// The annotations.
    #[serde(default, deserialize_with = "null_as_empty")]
    pub annotations: BTreeMap<String, String>,
}

/// Leaves out the annotations' values, as kubectl copies a Secret's data into one.
impl fmt::Debug for Metadata {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Metadata")
            .field("name", &self.name)
            .field("namespace", &self.namespace)
            .field("uid", &self.uid)
            .field("labels", &self.labels)
            .field("annotations", &self.annotations.keys())
            .finish()
    }
}

/// The claim behind a legacy XR.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Claim {
    /// The claim's name.
    pub name: String,
    /// The claim's namespace.
    pub namespace: String,
}

impl super::Resource {
    /// An XR nested in a claimed one has only the labels.
    pub(crate) fn claim(&self) -> Option<Claim> {
        let part = |field, label| {
            let value = self.text_at(&["spec", "claimRef", field]).or_else(|| self.label(label));
            value.filter(|value| !value.is_empty()).map(String::from)
        };
        Some(Claim {
            name: part("name", "crossplane.io/claim-name")?,
            namespace: part("namespace", "crossplane.io/claim-namespace")?,
        })
    }
}

fn null_as_empty<'de, D: serde::Deserializer<'de>>(
    deserializer: D,
) -> Result<BTreeMap<String, String>, D::Error> {
    Option::deserialize(deserializer).map(Option::unwrap_or_default)
}
