//! `crossfn simulate`, `test` and `diff`.

mod corpus;
mod diff;
mod suites;

use serde_json::{Value, json};

use crate::support::{Folder, Ran, composition};

const PASSWORD: &str = "correct-horse-battery";

/// A database in a network, with a Usage between them. The password ends up in a plain field.
const TEMPLATE: &str = r#"
apiVersion: ec2.aws.upbound.io/v1beta1
kind: VPC
metadata: {name: vpc, annotations: {gotemplating.fn.crossplane.io/composition-resource-name: vpc}}
spec: {forProvider: {region: {{ .observed.composite.resource.spec.region }} }, deletionPolicy: Orphan}
{{ with dig "resources" "vpc" "resource" "status" "atProvider" "id" "" .observed }}
---
apiVersion: rds.aws.upbound.io/v1beta1
kind: Instance
metadata: {name: db, annotations: {gotemplating.fn.crossplane.io/composition-resource-name: db}}
spec:
  forProvider:
    url: "db://{{ dig "resources" "db" "connectionDetails" "password" "" $.observed | b64dec }}"
  writeConnectionSecretToRef: {name: db, namespace: default}
---
apiVersion: protection.crossplane.io/v1beta1
kind: ClusterUsage
metadata: {name: usage, annotations: {gotemplating.fn.crossplane.io/composition-resource-name: usage}}
spec:
  of: {apiVersion: ec2.aws.upbound.io/v1beta1, kind: VPC, resourceRef: {name: vpc}}
  by: {apiVersion: rds.aws.upbound.io/v1beta1, kind: Instance, resourceRef: {name: db}}
{{ end }}
"#;

fn xr(name: &str) -> Value {
    json!({"apiVersion": "example.org/v1", "kind": "App", "metadata": {"name": name}, "spec": {"region": "eu"}})
}

fn folder() -> Folder {
    let folder = Folder::new();
    let stand_ins = json!([{"resource": "db", "connectionDetails": {"password": PASSWORD}}]);
    folder.write("xr.yaml", xr("shop")).write("composition.yaml", composition(TEMPLATE));
    folder.write("stand-ins.yaml", json!({"version": 1, "standIns": stand_ins}));
    folder
}

fn simulate(flags: &[&str]) -> Ran {
    let args = ["simulate", "xr.yaml", "composition.yaml", "--stand-ins", "stand-ins.yaml"];
    let ran = folder().run(args.iter().chain(flags));
    assert!(!ran.stdout.contains(PASSWORD) && !ran.stderr.contains(PASSWORD), "{}", ran.stdout);
    ran
}

#[track_caller]
fn assert_prints(ran: &Ran, code: i32, parts: &[&str]) {
    for part in parts {
        assert!(ran.stdout.contains(part), "no {part:?} in:\n{}{}", ran.stdout, ran.stderr);
    }
    ran.expect(code, &[]);
}

#[test]
fn tells_each_reconcile_and_the_teardown() {
    let parts = [
        "Reconcile 1\n  created  vpc\nReconcile 2\n  ready    vpc\nReconcile 3\n  created  db, usage\n",
        "  changed  db\n           ~ spec.forProvider.url: \"db://\" -> \"db://<redacted>\"\n",
        "NAME                    RESOURCE   SYNCED   READY   STATUS\n\
         App/shop                           True     True    Available\n\
         ├─ VPC/vpc              vpc        True     True    Available\n\
         ├─ ClusterUsage/usage   usage      -        True    Available\n\
         └─ Instance/db          db         True     True    Available\n",
        "  refused  vpc: it is protected by usage\n",
        "Deletion order: db -> usage -> vpc\nLeft in the cloud by policy: vpc\n",
        "with no findings.\n",
    ];
    assert_prints(&simulate(&["--delete"]), 0, &parts);
}

#[test]
fn a_fault_that_deletes_is_a_finding() {
    let parts = [
        "fault-deletes: db is deleted\n  when vpc loses status.atProvider.id\n",
        "When db loses the connection detail password\n  changed  db\n",
    ];
    assert_prints(&simulate(&["--faults"]), 1, &parts);
}

#[test]
fn prints_json_and_mermaid() {
    let ran = simulate(&["--delete=foreground", "--faults", "--format", "json"]);
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!((&report["version"], &report["ready"]), (&json!(1), &json!(true)));
    assert_eq!(report["creationOrder"][1], json!({"resource": "db", "began": 3, "ended": 3}));
    assert_eq!(report["teardown"]["deletionOrder"][2]["resource"], "vpc");
    assert_eq!(report["faults"]["findings"][0]["kind"], "fault-deletes");

    let parts =
        ["flowchart LR\n", "  n1[\"vpc<br>VPC/vpc\"]\n  n0 --> n1\n", "  n3 -. uses .-> n1\n"];
    assert_prints(&simulate(&["--format", "mermaid"]), 0, &parts);
}

#[test]
fn a_failing_resource_is_not_blamed_on_what_a_stand_in_lacks() {
    let folder = folder();
    folder.write(
        "stuck.yaml",
        "version: 1\nstandIns: [{kind: VPC, state: failing, message: denied}]",
    );
    let ran = folder.run(["simulate", "xr.yaml", "composition.yaml", "--stand-ins", "stuck.yaml"]);
    assert_prints(&ran, 1, &["False    False   ReconcileError: denied", "never-ready: App/shop"]);
    assert!(!(ran.stdout + &ran.stderr).contains("does not have"));
}

#[test]
fn a_ready_run_notes_the_field_that_a_resource_waits_for() {
    let folder = folder();
    folder.write("composition.yaml", composition(&TEMPLATE.replace(r#""id""#, r#""ownerId""#)));
    let unfilled = "reads status.atProvider.ownerId, which vpc does not have";
    let ran = folder.run(["simulate", "xr.yaml", "composition.yaml", "--faults"]);
    assert_prints(&ran, 0, &["with no findings"]);
    assert!(ran.stderr.contains(unfilled), "{}", ran.stderr);
    let ran = folder.run(["diff", "composition.yaml", "composition.yaml", "xr.yaml"]);
    assert_prints(&ran, 0, &[unfilled]);
}

#[test]
fn a_stand_in_is_suggested_only_for_a_failure_that_it_could_mend() {
    let folder = folder();
    let late = r#"{{ with .observed.resources }}{{ .vpc.resource.status.atProvider.address | default (fail "none") }}{{ end }}"#;
    for (template, suggests) in [(format!("{TEMPLATE}{late}"), true), ("a: [".to_owned(), false)] {
        folder.write("composition.yaml", composition(&template));
        let ran = folder.run(["simulate", "xr.yaml", "composition.yaml"]);
        assert_prints(&ran, 1, &["Not Ready"]);
        // A failure for want of a real value is only a warning.
        assert_eq!(ran.stdout.contains("failure: App/shop"), !suggests, "{}", ran.stdout);
        assert_eq!(ran.stderr.contains("set it with a stand-in"), suggests, "{}", ran.stderr);
    }
}

#[test]
fn the_tree_shows_both_keys_of_one_object() {
    let folder = folder();
    let settings = |key| {
        format!(
            "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: same, annotations: {{gotemplating.fn.crossplane.io/composition-resource-name: {key}}}}}\n"
        )
    };
    folder.write("composition.yaml", composition(&(settings("one") + &settings("two"))));
    let ran = folder.run(["simulate", "xr.yaml", "composition.yaml"]);
    assert_prints(&ran, 1, &["├─ ConfigMap/same   one ", "└─ ConfigMap/same   two "]);
}

#[test]
fn a_repeated_key_in_the_stand_ins_is_refused() {
    let folder = folder();
    folder.write("twice.yaml", "version: 1\nstandIns: [{kind: VPC, state: stuck}]\nstandIns: []");
    let ran = folder.run(["simulate", "xr.yaml", "composition.yaml", "--stand-ins", "twice.yaml"]);
    assert_prints(&ran, 1, &[]);
    assert!(
        ran.stderr.contains("twice.yaml:3") && ran.stderr.contains("written twice"),
        "{}",
        ran.stderr
    );
}

#[test]
fn a_cascade_without_its_equals_sign_is_named() {
    simulate(&["--delete", "foreground"]).expect(2, &["write --delete=foreground"]);
}
