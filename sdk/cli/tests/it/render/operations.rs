//! What `operation render` checks and warns of.

use serde_json::{Value, json};

use super::scripted::Scripted;
use super::{composing, project, site, with};
use crate::schemas::CRD;
use crate::support::{Folder, Ran};

pub fn operation() -> Value {
    json!({
        "apiVersion": "ops.crossplane.io/v1alpha1",
        "kind": "Operation",
        "metadata": {"name": "backup"},
        "spec": {"mode": "Pipeline", "pipeline": [{"step": "run", "functionRef": {"name": "fn"}}]},
    })
}

/// Renders `op.yaml` with `server` as the function `fn`.
pub fn operate(folder: &Folder, server: &Scripted, args: &[&str]) -> Ran {
    let source = format!("--function=fn={}", server.address);
    folder.run(["operation", "render", "op.yaml", &source].iter().chain(args))
}

#[test]
fn a_part_is_checked_alone_or_merged_into_the_object_that_was_given() {
    let instance = |spec| {
        json!({"apiVersion": "cloud.example.org/v1", "kind": "Instance",
            "metadata": {"name": "db"}, "spec": spec})
    };
    let folder = Folder::new();
    folder.write("op.yaml", operation()).write("crd.yaml", CRD);
    folder.write("db.yaml", instance(json!({"storage": 30})));
    let apply = |spec, more: &[&str]| {
        let server = Scripted::always(composing(instance(spec)));
        operate(&folder, &server, &[&["--schemas", "crd.yaml"], more].concat())
    };
    apply(json!({"user": "admin"}), &[]).expect(0, &[]);
    apply(json!({"user": "Admin"}), &[]).expect(1, &["spec.user", "should match"]);
    apply(json!({"storage": 20}), &[]).expect(0, &[]);
    for flag in ["-e", "-w"] {
        apply(json!({"user": "admin"}), &[flag, "db.yaml"]).expect(0, &[]);
        apply(json!({"storage": 20}), &[flag, "db.yaml"]).expect(1, &["cannot shrink"]);
    }
}

#[test]
fn a_watch_operation_warns_of_a_run_that_a_cluster_would_not_start() {
    let (folder, server) = (project(), Scripted::always(json!({})));
    let run = |changes, args: &[&str]| {
        let watch = with(json!({"apiVersion": "example.org/v1", "kind": "Site"}), changes);
        let spec = json!({"watch": watch, "operationTemplate": {"spec": operation()["spec"]}});
        let kind = json!({"apiVersion": "ops.crossplane.io/v1alpha1", "kind": "WatchOperation"});
        operate(folder.write("op.yaml", with(kind, json!({"spec": spec}))), &server, args)
    };
    let watched = ["-w", "xr.yaml"];
    let fitting = run(json!({"namespace": site()["metadata"]["namespace"]}), &watched);
    assert_eq!(fitting.stderr, "");
    assert_eq!(fitting.documents()[0]["metadata"], json!({"resourceVersion": "999"}));
    run(json!({}), &[]).expect(0, &["pass one with -w"]);
    run(json!({"kind": "Page"}), &watched).expect(0, &["watches only Page of example.org/v1"]);
    run(json!({"namespace": "ops"}), &watched).expect(0, &["watches only the namespace ops"]);
    run(json!({"matchLabels": {"a": "b"}}), &watched).expect(0, &["with the label a"]);
}

#[test]
fn wrong_files_get_hints_for_this_command() {
    let (folder, server) = (project(), Scripted::always(json!({})));
    folder.write("op.yaml", operation());
    operate(&folder, &server, &["xr.yaml"]).expect(1, &["The Functions come last"]);
    folder.write("op.yaml", with(operation(), json!({"kind": "Cronoperation"})));
    operate(&folder, &server, &[]).expect(1, &["did you mean `kind: CronOperation`?"]);
}
