//! Corners of a reconcile, put to Crossplane's own engine and to ours.

use crossfn_test_support::{Tools, in_own_network, tools};
use serde_json::{Value, json};

use super::scripted::Scripted;
use super::upstream::{agree, upstream};
use super::{
    composing, composition, existing, failures, legacy_xrd, project, same, served, site, stream,
    with,
};

/// A case has a `name` and may have `xr` (changes to the site), `step` (changes to the step),
/// `response`, `args`, and `files` (lists of objects by file name).
fn cases() -> Vec<Value> {
    let config_map = |more| composing(with(json!({"apiVersion": "v1", "kind": "ConfigMap"}), more));
    let require = |selector| json!({"requirements": {"resources": {"r": selector}}});
    let sites =
        || require(json!({"apiVersion": "example.org/v1", "kind": "Site", "matchLabels": {}}));
    let condition = |kind, reason| json!({"type": kind, "status": "True", "reason": reason, "lastTransitionTime": "2020-01-01T00:00:00Z"});
    let settled = json!({"conditions": [
        condition("Responsive", "WatchCircuitClosed"),
        condition("Synced", "ReconcileSuccess"),
        condition("Ready", "Available"),
    ]});
    let root_label = json!({"labels": {"crossplane.io/composite": "root"}});
    let paused =
        json!({"crossplane.io/paused": "true", "crossplane.io/reconcile-requested-at": "1"});
    let deleting = json!({
        "deletionTimestamp": "2020-01-01T00:00:00Z",
        "finalizers": ["example.org/keep"],
        "generation": 2,
        "annotations": {"crossplane.io/reconcile-requested-at": "1"},
    });
    let secret = |data| json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s", "namespace": "web"}, "data": data});
    let credential =
        json!({"name": "c", "source": "Secret", "secretRef": {"name": "s", "namespace": "web"}});
    let bootstrap = |more| {
        let requirement =
            with(json!({"requirementName": "r", "apiVersion": "v1", "kind": "ConfigMap"}), more);
        json!({"requirements": {"requiredResources": [requirement]}})
    };
    let v2_xrd = with(legacy_xrd(), json!({"apiVersion": "apiextensions.crossplane.io/v2"}));
    let (observed, required, xrd) = (["-o", "f.yaml"], ["-e", "f.yaml"], ["--xrd", "f.yaml"]);
    vec![
        json!({"name": "null metadata", "response": config_map(json!({"metadata": null}))}),
        json!({"name": "null labels", "response": config_map(json!({"metadata": {"labels": null}}))}),
        json!({"name": "numeric name", "response": config_map(json!({"metadata": {"name": 5}}))}),
        json!({"name": "name with an empty part", "response": config_map(json!({"metadata": {"name": "a..b"}}))}),
        json!({"name": "no apiVersion or kind", "response": composing(json!({"data": {}}))}),
        json!({"name": "no object", "response": {"desired": {"resources": {"a": {}}}}}),
        json!({"name": "null status", "response": config_map(json!({"status": null}))}),
        json!({"name": "text status", "response": config_map(json!({"status": "up"}))}),
        json!({"name": "no conditions", "response": config_map(json!({"status": {"conditions": []}}))}),
        json!({"name": "text conditions", "response": config_map(json!({"status": {"conditions": "x"}}))}),
        json!({"name": "partial owner", "response": config_map(json!({"metadata": {"ownerReferences": [
            {"name": "o", "controller": false, "extra": 1},
        ]}}))}),
        json!({"name": "server's metadata", "response": config_map(json!({"metadata": {
            "name": "n", "resourceVersion": "7", "creationTimestamp": null, "managedFields": [{"manager": "m"}],
        }}))}),
        json!({"name": "XR spec and labels", "args": ["-x"], "response": {"desired": {"composite": {"resource": {
            "metadata": {"name": "other", "labels": {"a": "b"}}, "spec": {"title": "Other"},
        }}}}}),
        json!({"name": "settled with a label", "xr": {"metadata": root_label, "status": settled}}),
        json!({"name": "settled, printed in full", "xr": {"status": settled}, "args": ["-x"]}),
        json!({"name": "settled, with its Composition", "xr": {
            "metadata": root_label, "status": settled, "spec": {"crossplane": {"compositionRef": {"name": "site"}}},
        }}),
        json!({"name": "another Composition", "xr": {"spec": {"crossplane": {"compositionRef": {"name": "x"}}}}}),
        json!({"name": "paused with a request", "xr": {"metadata": {"annotations": paused, "generation": 2}}}),
        json!({"name": "deleting with a request", "xr": {"metadata": deleting}}),
        json!({"name": "XR with a numeric label", "xr": {"metadata": {"labels": {"a": 1, "b": "c"}}}}),
        json!({"name": "time with an offset", "xr": {"status": {"conditions": [
            {"type": "A", "status": "True", "lastTransitionTime": "2020-01-01T01:00:00.5+01:00"}, {"type": "B"},
        ]}}}),
        json!({"name": "XR selects its kind", "response": sites()}),
        json!({"name": "labelled XR selects its kind", "xr": {"metadata": root_label}, "response": sites()}),
        json!({"name": "XR among the required", "args": required, "response": config_map(json!({})),
            "files": {"f.yaml": [with(site(), json!({"metadata": {"uid": "other"}}))]}}),
        json!({"name": "observed with no name", "args": observed, "response": config_map(json!({})),
            "files": {"f.yaml": [with(existing("a"), json!({"metadata": {"name": ""}}))]}}),
        json!({"name": "observed with a uid", "args": observed, "response": config_map(json!({})),
            "files": {"f.yaml": [with(existing("a"), json!({"metadata": {"uid": "u", "resourceVersion": "5"}}))]}}),
        json!({"name": "observed with no namespace", "args": observed,
            "files": {"f.yaml": [with(existing("a"), json!({"metadata": {"namespace": ""}}))]}}),
        json!({"name": "connection Secret that is not base64", "args": ["-o", "f.yaml", "-e", "g.yaml"], "files": {
            "f.yaml": [with(existing("a"), json!({"spec": {"writeConnectionSecretToRef": {"name": "s"}}}))],
            "g.yaml": [secret(json!({"k": "not base64"}))],
        }}),
        json!({"name": "credential among the required", "step": {"credentials": [credential]}, "args": required,
            "files": {"f.yaml": [secret(json!({"k": "dg==", "empty": ""}))]}}),
        json!({"name": "credential of no source", "step": {"credentials": [{"name": "c", "source": "None"}]}}),
        json!({"name": "bootstrap of everything", "step": bootstrap(json!({})), "args": required,
            "files": {"f.yaml": [existing("b"), existing("a")]}}),
        json!({"name": "bootstrap by name and labels", "args": required,
            "step": bootstrap(json!({"name": "a", "namespace": "web", "matchLabels": {"x": "y"}})),
            "files": {"f.yaml": [existing("a")]}}),
        json!({"name": "bootstrap schema", "step": {"requirements": {"requiredSchemas": [
            {"requirementName": "s", "apiVersion": "v1", "kind": "ConfigMap"},
        ]}}}),
        json!({"name": "empty input", "step": {"input": {}}}),
        json!({"name": "v2 XRD with no scope", "args": xrd, "files": {"f.yaml": [v2_xrd]}}),
        json!({"name": "legacy XR with an update policy", "args": ["--xrd", "f.yaml", "-x"],
        "xr": {"metadata": {"namespace": ""}},
        "files": {"f.yaml": [with(legacy_xrd(), json!({"spec": {"defaultCompositionUpdatePolicy": "Manual"}}))]},
        "response": {"conditions": [
            {"type": "Ready", "target": "TARGET_COMPOSITE_AND_CLAIM"},
            {"type": "Mine", "target": "TARGET_COMPOSITE_AND_CLAIM"},
        ]}}),
        json!({"name": "empty reason", "response": {"results": [{"severity": "SEVERITY_NORMAL", "reason": ""}]}}),
        json!({"name": "key that needs quoting", "response": {"desired": {"resources": {"é \"\t\u{1}'": {
            "resource": {"apiVersion": "v1", "kind": "ConfigMap"},
        }}}}}),
        json!({"name": "empty context value", "args": ["--context-values", "a="], "response": {"context": {}}}),
    ]
}

#[test]
fn crossplanes_engine_agrees_in_each_corner() {
    let Some(tools) = tools() else { return };
    in_own_network(|| {
        let cases = cases();
        let failures = failures(&cases, |case| {
            check(&tools, case).map_err(|why| format!("{}: {why}", case["name"]))
        });
        println!("{} of {} corners agree", cases.len() - failures.len(), cases.len());
        assert!(failures.is_empty(), "{}", failures.join("\n"));
    });
}

fn check(tools: &Tools, case: &Value) -> Result<(), String> {
    let or_empty = |field| case.get(field).cloned().unwrap_or(json!({}));
    let server = Scripted::always(or_empty("response"));
    let folder = project();
    let mut composition = composition("Site", &["fn"]);
    crossfn::merge(&mut composition["spec"]["pipeline"][0], or_empty("step"));
    folder.write("xr.yaml", with(site(), or_empty("xr")));
    folder.write("composition.yaml", composition);
    folder.write("functions.yaml", served("fn", &server.address));
    for (name, objects) in or_empty("files").as_object().unwrap() {
        folder.write(name, stream(objects.as_array().unwrap()));
    }
    let mut args =
        vec!["composition", "render", "xr.yaml", "composition.yaml", "functions.yaml", "-r"];
    args.extend(case["args"].as_array().into_iter().flatten().map(|arg| arg.as_str().unwrap()));

    let theirs = upstream(tools, &folder, &args);
    let their_requests = server.take_comparable_requests();
    agree(&theirs, &folder.run(&args))?;
    same(&their_requests, &server.take_comparable_requests())
        .map_err(|why| format!("requests: {why}"))
}
