//! The part of the AWS provider, played against a real API server.

use std::collections::BTreeMap;

use crossfn_test_support::ControlPlane;
use serde_json::{Value, json};

/// The API group and plural of all that app-environment composes.
const COLLECTIONS: [(&str, &str); 9] = [
    ("apis/ec2.aws.m.upbound.io/v1beta1", "vpcs"),
    ("apis/ec2.aws.m.upbound.io/v1beta1", "subnets"),
    ("apis/ec2.aws.m.upbound.io/v1beta1", "securitygroups"),
    ("apis/rds.aws.m.upbound.io/v1beta1", "subnetgroups"),
    ("apis/rds.aws.m.upbound.io/v1beta1", "instances"),
    ("apis/s3.aws.m.upbound.io/v1beta1", "buckets"),
    ("apis/iam.aws.m.upbound.io/v1beta1", "roles"),
    ("apis/protection.crossplane.io/v1beta1", "usages"),
    ("api/v1", "secrets"),
];

pub struct Composed {
    path: String,
    pub object: Value,
}

/// The composed resources that exist, by key.
pub fn composed(plane: &ControlPlane) -> BTreeMap<String, Composed> {
    let mut found = BTreeMap::new();
    for (api, plural) in COLLECTIONS {
        let collection = format!("/{api}/namespaces/default/{plural}");
        let (code, list) = plane.api.get(&collection);
        assert_eq!(code, 200, "{list}");
        for object in list["items"].as_array().unwrap() {
            let metadata = &object["metadata"];
            if let Some(key) =
                metadata["annotations"]["crossplane.io/composition-resource-name"].as_str()
            {
                let path = format!("{collection}/{}", metadata["name"].as_str().unwrap());
                found.insert(key.into(), Composed { path, object: object.clone() });
            }
        }
    }
    found
}

impl Composed {
    pub fn is_managed(&self) -> bool {
        self.path.contains("upbound.io")
    }

    pub fn is_deleting(&self) -> bool {
        self.object["metadata"]["deletionTimestamp"].is_string()
    }

    /// Does what a provider does to a new resource, fields of its own included.
    pub fn provision(&self, plane: &ControlPlane, key: &str) {
        let id = format!("{key}-0123");
        self.patch(
            plane,
            "",
            json!({
                "metadata": {
                    "annotations": {"crossplane.io/external-name": id},
                    "finalizers": ["finalizer.managedresource.crossplane.io"],
                },
                "spec": {"forProvider": {"tags": {"crossplane-name": key}}},
            }),
        );
        if let Some(name) = self.object["spec"]["writeConnectionSecretToRef"]["name"].as_str() {
            let details = json!({"endpoint": "db:5432", "port": "5432", "username": "app", "password": "generated"});
            plane.apply(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": details}));
        }
        let condition = |kind| json!({"type": kind, "status": "True", "reason": "Available", "lastTransitionTime": "2024-01-01T00:00:00Z"});
        self.set_status(
            plane,
            json!({
                "atProvider": {"id": id, "arn": format!("arn:aws:::{id}")},
                "conditions": [condition("Synced"), condition("Ready")],
            }),
        );
    }

    pub fn set_status(&self, plane: &ControlPlane, status: Value) {
        self.patch(plane, "/status", json!({"status": status}));
    }

    pub fn finish_deleting(&self, plane: &ControlPlane) {
        self.patch(plane, "", json!({"metadata": {"finalizers": null}}));
    }

    fn patch(&self, plane: &ControlPlane, subresource: &str, patch: Value) {
        let path = format!("{}{subresource}?fieldManager=provider", self.path);
        let (code, answer) =
            plane.api.request("PATCH", &path, "application/merge-patch+json", Some(&patch));
        assert_eq!(code, 200, "{answer}");
    }
}

/// The one kind whose real CRD is not among the reference data.
pub fn subnet_group_crd() -> Value {
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "subnetgroups.rds.aws.m.upbound.io"},
        "spec": {
            "group": "rds.aws.m.upbound.io",
            "names": {"kind": "SubnetGroup", "plural": "subnetgroups"},
            "scope": "Namespaced",
            "versions": [{
                "name": "v1beta1", "served": true, "storage": true, "subresources": {"status": {}},
                "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
            }],
        },
    })
}
