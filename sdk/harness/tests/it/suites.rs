//! Each expectation of a suite passes when it holds, and fails when it does not.

use crossfn::Function;
use crossfn_harness::Suites;
use serde_json::{Value, json};

use crate::script::{Files, NAME, managed, script};

fn run_text(suite: &str) -> Result<(), String> {
    let secret = json!({"apiVersion": "v1", "kind": "Secret", "stringData": {"password": "hunter22", "port": "1"}});
    let files = Files::new(
        json!({"resources": {"a": managed("a"), "secret": secret}, "status": {"id": "1"}}),
    );
    let path = files.write("app.test.yaml", suite);
    let outcome = Suites::new(&path).function(NAME, Function::from_fn(script)).run();
    outcome.map_err(|error| error.to_string().replace(path.to_str().unwrap(), "FILE"))
}

fn run(mut case: Value) -> Result<(), String> {
    case["name"] = "case".into();
    run_text(&json!({"version": 1, "cases": [case]}).to_string())
}

#[track_caller]
fn assert_fails(case: Value, part: &str) {
    let report = run(case.clone()).expect_err(&case.to_string());
    assert!(report.contains(part) && !report.contains("hunter"), "{case}: {report}");
}

#[test]
fn expectations_of_state_hold_or_fail_in_both_modes() {
    for mode in ["render", "simulate"] {
        let ready = mode == "simulate";
        let expectations = [
            ("ready", json!(ready), json!(!ready), "the XR is"),
            (
                "xr",
                json!({"status": {"id": "1"}}),
                json!({"status": {"id": 1}}),
                "- status.id: 1\n    + status.id: \"1\"",
            ),
            ("resources", json!({"Thing/a": {}}), json!({"aa": {}}), "there is no resource `aa`"),
            (
                "resources",
                json!({"secret": {"stringData": {"password": "hunter22"}}}),
                json!({"secret": {"stringData": {"password": "hunter23"}}}),
                "+ stringData.password: \"<redacted>\"",
            ),
            ("absent", json!(["b"]), json!(["a"]), "a exists"),
            ("absent", json!(["b"]), json!(["Thing"]), "Thing is the kind of a"),
            ("count", json!(2), json!(1), "there are 2: a, secret"),
            (
                "conditions",
                json!([{"type": "Synced", "status": true}]),
                json!([{"type": "Synced", "status": "False"}]),
                "Synced True ReconcileSuccess",
            ),
            ("context", json!({"absent": null}), json!({"a": 1}), "+ a: absent"),
            (
                "connectionDetails",
                json!({"password": "hunter22", "port": 1}),
                json!({"password": "hunter23"}),
                "password has another value",
            ),
            ("held", json!([]), json!(["a"]), "what is held is nothing"),
            ("deleted", json!([]), json!(["a"]), "a is not deleted"),
        ];
        let all_right: Value =
            expectations.iter().map(|(field, right, ..)| (*field, right.clone())).collect();
        run(json!({"mode": mode, "expect": all_right})).unwrap();
        for (field, _, wrong, part) in expectations {
            assert_fails(json!({"mode": mode, "expect": {field: wrong}}), part);
        }
        assert_fails(
            json!({"mode": mode, "expect": {"results": [{"severity": "Warning"}]}}),
            "no such result",
        );
        assert_fails(
            json!({"mode": mode, "expect": {"snapshot": true}}),
            "case.yaml does not exist",
        );

        let failing = |expect| json!({"mode": mode, "patchXR": {"spec": {"fail": "broken"}}, "expect": expect});
        run(failing(
            json!({"failure": "broken", "results": [{"severity": "Warning", "message": "broken"}]}),
        ))
        .unwrap();
        assert_fails(failing(json!({"failure": "other"})), "failed in another way");
        assert_fails(failing(json!({"ready": false})), "the pipeline failed");
        assert_fails(json!({"mode": mode, "expect": {"failure": "x"}}), "did not fail");
    }
}

#[test]
fn steps_script_a_life() {
    run_text(
        r#"
version: 1
cases:
- name: life
  reconciles: 1
  expect: {ready: false}
  steps:
  - standIns: [{resource: a, state: stuck}]
    expect: {ready: false, findings: [never-ready]}
  - standIns: [{resource: a, state: healthy}]
    expect: {ready: true, survivesFaults: true}
  - patchXR: {spec: {resources: {b: {apiVersion: v1, kind: ConfigMap}}}}
    expect: {creationOrder: [a, b]}
  - patch: {resource: a, with: {status: {atProvider: {id: other}}}}
    expect: {resources: {a: {status: {atProvider: {id: other}}}}}
  - apply: {apiVersion: v1, kind: Namespace, metadata: {name: extra}}
    expect: {resources: {Namespace/extra: {}}}
  - delete: b
  - patchXR: {spec: {resources: {b: null}}}
    expect: {deleted: [b]}
  - composition: composition.yaml
  - deleteXR: foreground
    expect: {count: 0, deletionOrder: [b, a]}
"#,
    )
    .unwrap();
}

#[test]
fn what_a_case_does_not_expect_fails_it() {
    let step = |step| json!({"expect": {"ready": true}, "steps": [step]});
    assert_fails(
        step(json!({"patchXR": {"spec": {"resources": {"a": null}}}})),
        "unexpected deletion of a",
    );
    assert_fails(
        step(json!({"patchXR": {"spec": {"resources": {"twin": managed("a")}}}})),
        "unexpected same-object",
    );
    let undeletable = json!([{"resource": "a", "state": "undeletable"}]);
    let mut stuck = step(json!({"deleteXR": "background"}));
    stuck["inputs"] = json!({"standIns": undeletable});
    assert_fails(stuck, "unexpected stuck: a");
    for nothing in [
        json!({}),
        json!({"expect": {"resources": {}, "snapshot": false}, "steps": [{"delete": "a"}]}),
    ] {
        assert_fails(nothing, "this case expects nothing");
    }
    assert_fails(
        json!({"expect": {"creationOrder": ["a", "secret"]}}),
        "secret does not wait for a",
    );
    assert_fails(json!({"expect": {"findings": ["ready-early"]}}), "no finding has");
    assert_fails(json!({"expect": {"survivesFaults": false}}), "no fault deletes anything");
    assert_fails(
        json!({"mode": "render", "expect": {"survivesFaults": true}}),
        "a render cannot do this",
    );
}

#[test]
fn a_mistake_in_a_suite_is_named_with_its_line() {
    let case = "version: 1\ncases:\n- name: a\n  expect: {ready: true}\n";
    for (suite, parts) in [
        ("cases: []".to_owned(), ["FILE:1: version", "write `version: 1`"]),
        ("version: 2".to_owned(), ["FILE:1: version", "upgrade crossfn"]),
        ("version: 1\ncases: []".to_owned(), ["FILE:2: cases", "has no case"]),
        (format!("{case}  stesp: []"), ["FILE:5:", "did you mean `steps`?"]),
        (format!("{case}- name: a"), ["FILE:5: cases[1].name", "another case has this name"]),
        (format!("{case}---\n{case}"), ["FILE:6", "second document"]),
        (format!("{case}  expect: {{count: 2}}"), ["FILE:5", "written twice"]),
        (format!("{case}'cases': []"), ["FILE:5", "written twice"]),
        (r#"{"version": 1, "cases": [], "cases": []}"#.to_owned(), ["FILE:1", "written twice"]),
        (format!("{case}  <<: {{expect: {{count: 2}}}}"), ["FILE:5", "overrides a key"]),
        (format!("{case}  steps:\n  - expect:\n      failure:"), ["FILE:7", "has no value"]),
        (format!("{case}  steps:\n  - deleteXR:"), ["FILE:6", "has no value"]),
        (
            format!("{case}  steps:\n  - expect: {{xr: {{a: {{$exist: null}}}}}}"),
            ["FILE:6", "did you mean `$exists`?"],
        ),
        (
            format!("{case}  steps:\n  - expect: {{xr: {{a: {{$exists: false, b: null}}}}}}"),
            ["FILE:6", "must stand alone"],
        ),
        (format!("{case}  reconciles: 301"), ["FILE:3", "at most 300 reconciles"]),
        (
            format!("{case}  steps:\n  - {{delete: a, deleteXR: background}}"),
            ["FILE:6", "several actions"],
        ),
        (format!("{case}  steps:\n  - delete: secert"), ["FILE:6", "did you mean `secret`?"]),
        (
            format!("{case}  inputs:\n    required:\n    - {{metadata: {{}}}}"),
            ["FILE:7", "has no kind"],
        ),
        (
            format!("{case}  steps:\n  - name: later\n    expect:\n      count: 9"),
            ["FILE:8: later: count", "there are 2"],
        ),
    ] {
        let report = run_text(&suite).unwrap_err();
        assert!(parts.iter().all(|part| report.contains(part)), "{suite}\n{report}");
    }
}

#[test]
fn a_key_may_override_a_merged_one() {
    run_text("version: 1\ncases:\n- name: a\n  expect: {<<: {count: 9}, count: 2}").unwrap();
}

#[test]
fn a_deletion_that_was_undone_is_no_part_of_the_order() {
    let then = |step: Value, mut last: Value| {
        last["expect"] = json!({"deletionOrder": ["secret", "a"]});
        json!({"steps": [{"delete": "secret"}, step, last]})
    };
    assert_fails(then(json!({}), json!({"deleteXR": "background"})), "a does not wait for secret");
    assert_fails(then(json!({"delete": "a"}), json!({})), "secret is not part of the order");
}

#[test]
fn a_change_of_kind_must_be_named_as_a_deletion() {
    let case = |expect| {
        let patch = json!({"spec": {"resources": {"a": {"kind": "Other"}}}});
        json!({"steps": [{"patchXR": patch, "expect": expect}]})
    };
    assert_fails(case(json!({"deleted": []})), "a changes its kind");
    run(case(json!({"deleted": ["a"]}))).unwrap();

    let mut observed = managed("a");
    observed["kind"] = "Other".into();
    observed["metadata"]["annotations"] = json!({"crossplane.io/composition-resource-name": "a"});
    let rendered =
        json!({"mode": "render", "inputs": {"observed": observed}, "expect": {"count": 2}});
    assert_fails(rendered, "a changes its kind");
}

#[test]
fn a_file_of_credentials_is_never_quoted() {
    let files = Files::new(json!({}));
    files.write("login.yaml", "password: hunter22");
    let case =
        json!({"name": "case", "inputs": {"credentials": "login.yaml"}, "expect": {"ready": true}});
    let path = files.write("app.test.yaml", json!({"version": 1, "cases": [case]}));
    let report = Suites::new(path).function(NAME, Function::from_fn(script)).run().unwrap_err();
    let report = report.to_string();
    assert!(report.contains("expected a Secret") && !report.contains("hunter"), "{report}");
}

#[test]
fn a_deletion_that_is_named_covers_the_usages_of_that_resource() {
    let case = |other: &str| {
        let step = |resource| json!({"spec": {"resources": {"b": resource, other: resource}}});
        let mut dropped = json!({"patchXR": step(Value::Null), "expect": {"deleted": ["b"]}});
        dropped["name"] = "drop".into();
        let unnamed = json!({"apiVersion": "v1", "kind": "ConfigMap"});
        json!({"patchXR": step(unnamed), "steps": [dropped]})
    };
    run(case("b-uses-a")).unwrap();
    assert_fails(case("b-backup"), "unexpected deletion of b-backup");
}
