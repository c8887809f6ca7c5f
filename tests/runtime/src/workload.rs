//! Requests like those of a cluster: an XR with many S3 buckets, half-way through a pipeline.

use fastrand::Rng;
use serde_json::{Map, Value, json};

/// The tag of every workload.
pub const TAG: &str = "5c1d0e7a9b3f48e2a6d47f10c8b92e35d07a61f4b8c3e9520a7d4f6b1e83c9a2";

const XR_VERSION: &str = "platform.example.org/v1alpha1";
const BUCKET_VERSION: &str = "s3.aws.m.upbound.io/v1beta1";
const REGION: &str = "eu-west-1";
const TIME: &str = "2025-01-15T09:30:00Z";

/// A request in protobuf JSON, of about 6 KB for each bucket. One bucket in ten is not ready yet.
pub fn storage(buckets: usize) -> Value {
    let (mut observed, mut desired, mut references) = (Map::new(), Map::new(), Vec::new());
    for index in 0..buckets {
        let key = format!("bucket-{index:04}");
        let bucket = observed_bucket(&key, index as u64);
        let name = &bucket["metadata"]["name"];
        references.push(json!({"apiVersion": BUCKET_VERSION, "kind": "Bucket", "name": name}));
        desired.insert(key.clone(), json!({"resource": desired_bucket(&key)}));
        observed.insert(key, json!({"resource": bucket}));
    }
    let bare_composite = json!({"apiVersion": XR_VERSION, "kind": "Storage"});
    json!({
        "meta": {"tag": TAG},
        "observed": {"composite": {"resource": composite(references)}, "resources": observed},
        "desired": {"composite": {"resource": bare_composite}, "resources": desired},
        "context": {"apiextensions.crossplane.io/environment": environment()},
    })
}

fn composite(references: Vec<Value>) -> Value {
    let spec = json!({
        "region": REGION, "bucketCount": references.len(), "forceDestroy": true, "tags": tags(),
        "crossplane": {
            "compositionRef": {"name": "storage-aws"},
            "compositionUpdatePolicy": "Automatic",
            "resourceRefs": references,
        },
    });
    json!({
        "apiVersion": XR_VERSION,
        "kind": "Storage",
        "metadata": {
            "name": "analytics", "namespace": "data", "uid": uid(u64::MAX), "generation": 2,
            "creationTimestamp": TIME, "resourceVersion": "48123456",
            "finalizers": ["composite.apiextensions.crossplane.io"],
            "managedFields": [managed("kubectl", XR_VERSION, &json!({"spec": spec}))],
        },
        "spec": spec,
        "status": {"conditions": conditions(false)},
    })
}

fn desired_bucket(key: &str) -> Value {
    let mut tags = tags();
    tags["Name"] = key.into();
    json!({
        "apiVersion": BUCKET_VERSION,
        "kind": "Bucket",
        "metadata": {
            "labels": {"app.kubernetes.io/part-of": "analytics", "platform.example.org/bucket": key},
            "annotations": {
                "crossplane.io/external-name": format!("analytics-{key}"),
                "platform.example.org/owner": "data-platform@example.org",
            },
        },
        "spec": {
            "forProvider": {"region": REGION, "forceDestroy": false, "tags": tags},
            "providerConfigRef": {"kind": "ClusterProviderConfig", "name": "default"},
        },
    })
}

/// The desired bucket after Crossplane, the provider and the API server have each added their part.
fn observed_bucket(key: &str, index: u64) -> Value {
    let mut bucket = desired_bucket(key);
    let by_crossplane = json!({"metadata": {
        "generateName": "analytics-",
        "labels": {"crossplane.io/composite": "analytics"},
        "annotations": {"crossplane.io/composition-resource-name": key},
        "ownerReferences": [{
            "apiVersion": XR_VERSION, "kind": "Storage", "name": "analytics", "uid": uid(u64::MAX),
            "controller": true, "blockOwnerDeletion": true,
        }],
    }});
    crossfn::merge(&mut bucket, by_crossplane);
    let applied = json!({"metadata": bucket["metadata"], "spec": bucket["spec"]});
    let by_provider = json!({"metadata": {
        "annotations": {
            "crossplane.io/external-create-pending": TIME,
            "crossplane.io/external-create-succeeded": TIME,
        },
        "finalizers": ["finalizer.managedresource.crossplane.io"],
    }});
    let status = json!({"status": status(key, index, &bucket["spec"]["forProvider"]["tags"])});
    let crossplane = format!("apiextensions.crossplane.io/composed/{}", hex(u64::MAX, 64));
    let by_api_server = json!({
        "metadata": {
            "name": format!("analytics-{}", hex(index, 12)), "namespace": "data", "uid": uid(index),
            "generation": 2, "creationTimestamp": TIME,
            "resourceVersion": (48_000_000 + index).to_string(),
            "managedFields": [
                managed(&crossplane, BUCKET_VERSION, &applied),
                managed("provider", BUCKET_VERSION, &by_provider),
                managed("provider", BUCKET_VERSION, &status),
            ],
        },
        "spec": {"managementPolicies": ["*"]},
    });
    for part in [by_provider, status, by_api_server] {
        crossfn::merge(&mut bucket, part);
    }
    bucket
}

fn status(key: &str, index: u64, tags: &Value) -> Value {
    let (id, ready) = (format!("analytics-{key}"), index % 10 != 3);
    let mut at_provider = json!({
        "id": id, "region": REGION, "bucketDomainName": format!("{id}.s3.example.com"),
        "hostedZoneId": "Z1BKCTXD74EZPE", "requestPayer": "BucketOwner",
        "forceDestroy": false, "objectLockEnabled": false, "tags": tags, "tagsAll": tags,
        "grant": [
            {"id": hex(index, 64), "permissions": ["FULL_CONTROL"], "type": "CanonicalUser", "uri": ""},
        ],
        "serverSideEncryptionConfiguration": {"rule": {
            "applyServerSideEncryptionByDefault": {"sseAlgorithm": "AES256"},
            "bucketKeyEnabled": false,
        }},
        "versioning": {"enabled": index.is_multiple_of(2), "mfaDelete": false},
    });
    if ready {
        at_provider["arn"] = format!("arn:aws:s3:::{id}").into();
    }
    json!({"atProvider": at_provider, "conditions": conditions(ready)})
}

fn conditions(ready: bool) -> Value {
    let condition = |kind, status, reason| {
        json!({
            "type": kind, "status": status, "reason": reason,
            "lastTransitionTime": TIME, "observedGeneration": 2,
        })
    };
    let (status, reason) = if ready { ("True", "Available") } else { ("False", "Creating") };
    json!([
        condition("Synced", "True", "ReconcileSuccess"),
        condition("LastAsyncOperation", "True", "Success"),
        condition("Ready", status, reason),
    ])
}

/// The `managedFields` entry of a manager that owns all of `owned`.
fn managed(manager: &str, api_version: &str, owned: &Value) -> Value {
    let mut entry = json!({
        "manager": manager, "apiVersion": api_version, "operation": "Apply", "time": TIME,
        "fieldsType": "FieldsV1", "fieldsV1": field_set(owned),
    });
    if owned.get("status").is_some() {
        crossfn::merge(&mut entry, json!({"operation": "Update", "subresource": "status"}));
    }
    entry
}

fn field_set(value: &Value) -> Value {
    let fields = value.as_object().into_iter().flatten();
    let fields = fields.map(|(name, value)| (format!("f:{name}"), field_set(value)));
    // Owner references and conditions are keyed lists. Other lists are owned whole.
    let items = value.as_array().into_iter().flatten().filter_map(|item| {
        let key = item.get("uid").map(|_| "uid").or(item.get("status").map(|_| "type"))?;
        let mut fields = field_set(item);
        fields["."] = json!({});
        Some((format!("k:{}", json!({key: item[key]})), fields))
    });
    Value::Object(fields.chain(items).collect())
}

fn environment() -> Value {
    let subnet = |(index, zone)| {
        let (id, cidr) = (format!("subnet-{}", hex(index, 17)), format!("10.0.{index}.0/24"));
        json!({"id": id, "zone": format!("{REGION}{zone}"), "cidr": cidr})
    };
    json!({
        "apiVersion": "internal.crossplane.io/v1alpha1", "kind": "Environment",
        "accountId": "123456789012", "vpcId": format!("vpc-{}", hex(3, 17)), "retentionDays": 90,
        "tags": tags(), "subnets": (0..).zip(['a', 'b', 'c']).map(subnet).collect::<Value>(),
    })
}

fn tags() -> Value {
    json!({"team": "data-platform", "cost-center": "cc-4711", "environment": "production"})
}

fn hex(seed: u64, length: usize) -> String {
    let mut random = Rng::with_seed(seed);
    (0..length).map(|_| random.digit(16)).collect()
}

fn uid(seed: u64) -> String {
    let digits = hex(seed, 32);
    [0..8, 8..12, 12..16, 16..20, 20..32].map(|part| &digits[part]).join("-")
}
