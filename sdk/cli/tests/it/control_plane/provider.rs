//! The part of a cloud provider, played against a real API server.

use std::collections::BTreeMap;

use crossfn_test_support::ControlPlane;
use serde_json::{Value, json};

pub struct Composed {
    pub path: String,
    pub object: Value,
}

/// The composed resources that exist, by key. Each collection is an API's path and a plural.
pub fn composed_in(
    plane: &ControlPlane,
    collections: &[(&str, &str)],
) -> BTreeMap<String, Composed> {
    let mut found = BTreeMap::new();
    for (api, plural) in collections {
        let (code, list) = plane.api.get(&format!("/{api}/{plural}"));
        assert_eq!(code, 200, "{list}");
        for object in list["items"].as_array().unwrap() {
            let metadata = &object["metadata"];
            if let Some(key) =
                metadata["annotations"]["crossplane.io/composition-resource-name"].as_str()
            {
                let scope = metadata["namespace"].as_str().map(|it| format!("/namespaces/{it}"));
                let (scope, name) = (scope.unwrap_or_default(), metadata["name"].as_str().unwrap());
                let path = format!("/{api}{scope}/{plural}/{name}");
                found.insert(key.into(), Composed { path, object: object.clone() });
            }
        }
    }
    found
}

impl Composed {
    pub fn is_managed(&self) -> bool {
        self.object["spec"]["forProvider"].is_object()
    }

    pub fn was_refused_deletion(&self) -> bool {
        let annotations = &self.object["metadata"]["annotations"];
        annotations.get("usage.crossplane.io/deletion-attempt-with-policy").is_some()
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
        if let Some(metadata) = self.object["spec"].get("writeConnectionSecretToRef") {
            let details = json!({"endpoint": "db:5432", "host": "db", "port": "5432", "username": "app", "password": "generated"});
            plane.apply(&json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": details}));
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

    pub fn set_id(&self, plane: &ControlPlane, id: Option<String>) {
        self.set_status(plane, json!({"atProvider": {"id": id}}));
    }

    fn set_status(&self, plane: &ControlPlane, status: Value) {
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

/// A CRD that takes any object, for a kind whose real one is not among the reference data.
pub fn open_crd(api_version: &str, kind: &str, scope: &str) -> Value {
    let (group, version) = api_version.split_once('/').unwrap();
    let plural = format!("{}s", kind.to_lowercase());
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {
            "group": group,
            "names": {"kind": kind, "plural": plural},
            "scope": scope,
            "versions": [{
                "name": version, "served": true, "storage": true, "subresources": {"status": {}},
                "schema": {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}},
            }],
        },
    })
}
