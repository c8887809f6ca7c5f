//! A held resource changes nothing: neither the object, nor who owns what.

use crossfn::prelude::*;
use crossfn_test_support::{ApiServer, json_lines, shared, tools};
use sha2::{Digest, Sha256};

use crate::fixtures::*;

fn held(xr: &Value, observed: &Value) -> Value {
    let request = Request::builder().composite(xr).observed("r", observed);
    body(&call(request, |_, rsp| needing(rsp, "r", &["missing"])), "r")
}

/// The manager under which Crossplane applies for the XR of the fixtures.
fn our_manager() -> String {
    let hash: String =
        Sha256::digest("shopApp.example.org").iter().map(|byte| format!("{byte:02x}")).collect();
    format!("apiextensions.crossplane.io/composed/{hash}")
}

#[test]
fn recorded_holds() {
    let Some(path) = shared("recorded/cluster/hold.jsonl") else { return };
    let cases = json_lines(&path);
    let differs = |case: &&Value| {
        let metadata = &case["observed"]["metadata"];
        let mut owners = metadata["ownerReferences"].as_array().unwrap().iter();
        let owner = owners.find(|owner| owner["controller"] == true).unwrap();
        let xr = json!({"apiVersion": owner["apiVersion"], "kind": owner["kind"], "metadata": {"name": owner["name"]}});
        let version = json!({"metadata": {"resourceVersion": metadata["resourceVersion"]}});
        held(&xr, &case["observed"]) != with(case["held"].clone(), version)
    };
    let failures: Vec<_> = cases.iter().filter(differs).map(|case| &case["name"]).collect();
    assert!(cases.len() >= 33 && failures.is_empty(), "{failures:?}");
}

#[test]
fn with_only_other_entries_nothing_but_identity_is_returned() {
    let entry = |manager: &str, operation| json!({"manager": manager, "operation": operation, "fieldsV1": {"f:spec": {}}});
    let entries = [
        entry("apiextensions.crossplane.io/composed/0123", "Apply"),
        entry(&our_manager(), "Update"),
    ];
    let observed =
        with(live("r"), json!({"metadata": {"resourceVersion": "7", "managedFields": entries}}));
    let identity =
        json!({"apiVersion": "cloud.example.org/v1", "kind": "Widget", "metadata": {"name": "r"}});
    assert_eq!(held(&xr(json!({})), &observed), identity);
}

#[test]
fn on_a_real_api_server_applying_a_held_object_changes_nothing() {
    let Some(tools) = tools() else { return };
    let server = ApiServer::start(&tools);
    let deployment = |metadata: Value, spec: Value| {
        let metadata = with(json!({"name": "web", "namespace": "default"}), metadata);
        json!({"apiVersion": "apps/v1", "kind": "Deployment", "metadata": metadata, "spec": spec})
    };
    let secret = |rest| {
        with(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "web"}}), rest)
    };
    let cases = [
        (
            "/apis/apps/v1/namespaces/default/deployments/web",
            deployment(
                json!({"labels": {"a.b/c": "ours"}, "finalizers": ["example.org/ours"]}),
                json!({
                    "selector": {"matchLabels": {"app": "web"}},
                    "template": {"metadata": {"labels": {"app": "web"}}, "spec": {"containers": [
                        {"name": "z", "image": "z", "args": ["b", "a"], "ports": [{"containerPort": 80}]},
                        {"name": "a", "image": "a", "env": [{"name": "OURS", "value": "1"}]},
                    ]}},
                }),
            ),
            deployment(
                json!({"labels": {"x": "theirs"}, "finalizers": ["example.org/theirs"]}),
                json!({
                    "replicas": 3,
                    "template": {"spec": {"containers": [
                        {"name": "z", "ports": [{"containerPort": 81}]},
                        {"name": "sidecar", "image": "s"},
                        {"name": "a", "image": "taken-over", "env": [{"name": "THEIRS", "value": "1"}]},
                    ]}},
                }),
            ),
        ),
        (
            "/api/v1/namespaces/default/secrets/web",
            secret(json!({"data": {"a": "MQ=="}, "stringData": {"b": "2"}})),
            secret(json!({"data": {"c": "Mw=="}})),
        ),
    ];
    for (path, ours, theirs) in cases {
        assert_eq!(server.apply(path, &our_manager(), &ours).0, 201);
        let (code, before) = server.apply(path, "provider", &theirs);
        assert_eq!(code, 200, "{before}");

        let held = held(&xr(json!({})), &before);
        assert_eq!(server.apply(path, &our_manager(), &held), (200, before));

        let changed = with(ours, json!({"metadata": {"annotations": {"changed": "true"}}}));
        assert_eq!(server.apply(path, &our_manager(), &changed).0, 200);
        assert_eq!(
            server.apply(path, &our_manager(), &held).0,
            409,
            "a stale hold must not undo a change"
        );
    }
}
