//! The types of the `compose` job, which both Rust SDKs are given.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
pub struct Storage {
    pub metadata: Metadata,
    pub spec: StorageSpec,
}

impl Storage {
    pub fn bucket_names(&self) -> impl Iterator<Item = String> {
        (0..self.spec.bucket_count).map(|index| format!("bucket-{index:04}"))
    }
}

#[derive(Deserialize)]
pub struct Metadata {
    pub name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StorageSpec {
    pub region: String,
    pub bucket_count: u32,
    pub force_destroy: bool,
    pub tags: BTreeMap<String, String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StorageStatus {
    pub bucket_count: u32,
    pub provisioned: u32,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Bucket {
    api_version: &'static str,
    kind: &'static str,
    spec: BucketSpec,
}

impl Bucket {
    pub fn new(xr: &Storage, name: &str, arn: Option<String>) -> Self {
        let mut tags = xr.spec.tags.clone();
        tags.insert("Name".into(), format!("{}-{name}", xr.metadata.name));
        tags.extend(arn.map(|arn| ("arn".into(), arn)));
        Self {
            api_version: "s3.aws.m.upbound.io/v1beta1",
            kind: "Bucket",
            spec: BucketSpec {
                for_provider: BucketParameters {
                    region: xr.spec.region.clone(),
                    force_destroy: xr.spec.force_destroy,
                    tags,
                },
                provider_config_ref: Reference { kind: "ClusterProviderConfig", name: "default" },
            },
        }
    }
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct BucketSpec {
    for_provider: BucketParameters,
    provider_config_ref: Reference,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct BucketParameters {
    region: String,
    force_destroy: bool,
    tags: BTreeMap<String, String>,
}

#[derive(Serialize)]
struct Reference {
    kind: &'static str,
    name: &'static str,
}
