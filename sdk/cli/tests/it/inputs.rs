//! Every command reads its inputs alike, and names what it does not read.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Folder, Ran, composition};

const BUCKET: &str = "\
apiVersion: cloud.example.org/v1
kind: Bucket
metadata: {annotations: {gotemplating.fn.crossplane.io/composition-resource-name: bucket}}
spec: {forProvider: {region: eu}}
";

fn xr(name: &str) -> Value {
    let metadata = json!({"name": name, "namespace": "web"});
    json!({"apiVersion": "example.org/v1", "kind": "App", "metadata": metadata, "spec": {}})
}

fn xrd(version: &str) -> Value {
    let schema =
        json!({"openAPIV3Schema": {"type": "object", "properties": {"spec": {"type": "object"}}}});
    json!({
        "apiVersion": "apiextensions.crossplane.io/v2",
        "kind": "CompositeResourceDefinition",
        "metadata": {"name": "apps.example.org"},
        "spec": {
            "group": "example.org",
            "names": {"kind": "App", "plural": "apps"},
            "versions": [{"name": version, "served": true, "referenceable": true, "schema": schema}],
        },
    })
}

fn project() -> Folder {
    let folder = Folder::new();
    folder.write("xr.yaml", xr("shop")).write("composition.yaml", composition(BUCKET));
    folder
}

fn suite(cases: Value) -> Value {
    json!({"version": 1, "cases": cases})
}

fn run(folder: &Folder, line: &str) -> Ran {
    folder.run(line.split(' '))
}

/// Runs a line of Bash, in which `$0` is the command.
fn in_shell(folder: &Folder, line: &str) -> Ran {
    let mut shell = Command::new("bash");
    shell.args(["-c", line, env!("CARGO_BIN_EXE_crossfn")]).current_dir(folder.path(""));
    shell.output().unwrap().into()
}

#[track_caller]
fn assert_says(ran: &Ran, code: i32, part: &str) {
    let said = format!("{}{}", ran.stdout, ran.stderr);
    assert!(ran.code == Some(code) && said.contains(part), "{:?}, {part:?}:\n{said}", ran.code);
}

#[test]
fn diff_reads_a_folder_as_deep_as_validate_does() {
    let folder = project();
    folder
        .write("xrs/a.yaml", xr("a"))
        .write("xrs/team/b.yml", xr("b"))
        .write("xrs/c.json", xr("c"));
    folder.write("xrd.yaml", xrd("v1"));
    assert_says(&run(&folder, "diff composition.yaml composition.yaml xrs"), 0, "3 unchanged");
    assert_says(&run(&folder, "validate xrd.yaml xrs"), 0, "3 success cases");
}

#[test]
fn a_second_document_is_named() {
    let folder = project();
    folder.write("xr.yaml", format!("{}\n---\n{}", xr("shop"), xr("blog")));
    for command in ["render", "simulate"] {
        assert_says(&run(&folder, &format!("{command} xr.yaml composition.yaml")), 0, "xr.yaml:3");
    }
}

#[test]
fn a_pipe_is_read_once_for_all_who_need_it() {
    let folder = project();
    let cases = ["one", "two"].map(|name| json!({"name": name, "expect": {"ready": true}}));
    folder.write("definition.yaml", xrd("v1")).write("app.test.yaml", suite(json!(cases)));
    let diff = "$0 diff composition.yaml composition.yaml xr.yaml --xrd <(cat definition.yaml)";
    assert_says(&in_shell(&folder, diff), 0, "1 unchanged");
    assert_says(&in_shell(&folder, "$0 test --schemas <(cat definition.yaml)"), 0, "2 passed");
}

#[test]
fn one_dump_can_be_the_xr_and_its_surroundings() {
    let folder = project();
    let settings = json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "other", "namespace": "web"}});
    folder.write("dump.yaml", format!("{}\n---\n{settings}", xr("shop")));
    for command in ["render", "simulate"] {
        run(&folder, &format!("{command} dump.yaml composition.yaml -o dump.yaml -e dump.yaml"))
            .expect(0, &[]);
    }
}

#[test]
fn a_mistake_in_a_composition_that_is_not_used_fails_nothing() {
    let folder = project();
    let mut broken = composition(BUCKET);
    broken["metadata"]["name"] = "other".into();
    broken["spec"]["compositeTypeRef"]["kind"] = "Other".into();
    broken["spec"]["pipeline"][1]["step"] = "compose".into();
    folder.write("more/broken.yaml", broken);
    for command in ["render", "simulate"] {
        run(&folder, &format!("{command} xr.yaml composition.yaml --compositions more"))
            .expect(0, &[]);
    }
}

#[test]
fn an_error_names_the_cause_and_not_a_flag_that_was_given() {
    let folder = project();
    folder.write("xrd.yaml", xrd("v1alpha1"));
    for line in ["render xr.yaml composition.yaml --xrd xrd.yaml", "validate xrd.yaml xr.yaml"] {
        assert_says(&run(&folder, line), 1, "v1alpha1");
    }
    let mut aimless = composition(BUCKET);
    aimless["spec"].as_object_mut().unwrap().remove("compositeTypeRef");
    folder.write("composition.yaml", aimless);
    assert_says(&run(&folder, "render xr.yaml composition.yaml"), 1, "compositeTypeRef");
}

#[test]
fn yaml_that_kubectl_cannot_parse_is_refused() {
    let folder = project();
    folder.write("xrd.yaml", xrd("v1"));
    for spec in ["routes: [::/0]", "urls: [https://example.org/?a=1]"] {
        let head = "apiVersion: example.org/v1\nkind: App\nmetadata: {name: shop}";
        folder.write("xr.yaml", format!("{head}\nspec:\n  {spec}\n"));
        assert_says(&run(&folder, "validate xrd.yaml xr.yaml"), 1, "xr.yaml:5: invalid YAML");
    }
}

#[test]
fn a_patch_of_the_xr_beats_a_copy_among_the_required_objects() {
    let folder = project();
    let region = "region: {{ .observed.composite.resource.spec.region }}";
    folder.write(
        "composition.yaml",
        composition(&BUCKET.replace("region: eu", &format!("{region} "))),
    );
    let cases = ["render", "simulate"].map(|mode| {
        let expect = json!({"resources": {"bucket": {"spec": {"forProvider": {"region": "us"}}}}});
        json!({"name": mode, "mode": mode, "patchXR": {"spec": {"region": "us"}}, "expect": expect})
    });
    folder.write("required.yaml", xr("shop")).write("app.test.yaml", suite(json!(cases)));
    assert_says(&run(&folder, "test"), 0, "2 passed");
}

#[test]
fn drift_is_not_blamed_on_the_change() {
    let folder = project();
    let mut dump = run(&folder, "render xr.yaml composition.yaml -x").documents();
    dump[1]["spec"]["forProvider"]["region"] = "edited".into();
    folder.write("dump.yaml", crossfn_kube::yaml::to_stream(&dump));
    let ran = run(&folder, "diff composition.yaml composition.yaml dump.yaml");
    assert_says(&ran, 0, "1 unchanged");
    assert_says(&ran, 0, "drift: OLD");
}

#[test]
fn any_name_of_a_case_gives_a_snapshot_of_its_own_and_a_well_formed_report() {
    let folder = project();
    let names = ["\u{ffff}one", "\u{1b}two"].map(|end| "a long sentence ".repeat(5) + end);
    let cases = names.map(|name| json!({"name": name, "expect": {"snapshot": true}}));
    let text = suite(json!(cases)).to_string().replace('\u{ffff}', "\\uffff");
    folder.write("app.test.yaml", text);
    let ran = run(&folder, "test --update --junit report.xml");
    assert_eq!(folder.path("snapshots/app").read_dir().unwrap().count(), 2, "{ran:?}");
    let report = std::fs::read_to_string(folder.path("report.xml")).unwrap();
    assert!(!report.contains(['\u{ffff}', '\u{1b}']) && !ran.stdout.contains('\u{1b}'), "{report}");
}

#[test]
fn a_write_that_fails_leaves_the_old_snapshot() {
    let folder = project();
    folder.write("app.test.yaml", suite(json!([{"name": "it", "expect": {"snapshot": true}}])));
    run(&folder, "test --update").expect(0, &[]);
    let snapshot = || std::fs::read(folder.path("snapshots/app/it.yaml")).unwrap();
    let before = snapshot();
    folder.write("composition.yaml", composition(&BUCKET.replace(" eu", &" eu".repeat(5000))));
    assert_eq!(in_shell(&folder, "trap '' XFSZ; ulimit -f 4; $0 test --update").code, Some(1));
    assert_eq!(snapshot(), before);
}

#[test]
fn a_snapshot_notices_a_change_in_a_secret_without_holding_it() {
    let folder = project();
    let secret = |password: &str| {
        let head = BUCKET.replace("cloud.example.org/v1", "v1").replace("Bucket", "Secret");
        composition(&head.replace(
            "spec: {forProvider: {region: eu}}",
            &format!("stringData: {{password: {password}}}"),
        ))
    };
    folder.write("app.test.yaml", suite(json!([{"name": "it", "expect": {"snapshot": true}}])));
    folder.write("composition.yaml", secret("first-horse"));
    run(&folder, "test --update").expect(0, &[]);
    run(&folder, "test").expect(0, &[]);
    folder.write("composition.yaml", secret("other-horse"));
    let ran = run(&folder, "test");
    assert_says(&ran, 1, "password: ");
    let saved = std::fs::read_to_string(folder.path("snapshots/app/it.yaml")).unwrap();
    // The second is the end of both passwords in base64.
    for trace in ["horse", "aG9yc2U"] {
        assert!(!saved.contains(trace) && !format!("{ran:?}").contains(trace), "{saved}{ran:?}");
    }
}

#[test]
fn whatever_a_template_makes_of_a_secret_is_hidden() {
    let reads = r#"{{ $pem := (getCredentialData . "login").key | toString }}"#;
    let values = [
        r#"{{ printf "start:%s" ($pem | nindent 4) | quote }}"#,
        "{{ $pem | upper | quote }}",
        r#"{{ $pem | splitList "\n" | last | trunc 9 | quote }}"#,
    ];
    let folder = project();
    // "quartz-zebra\nwaltz-jumbo"
    let data = json!({"key": "cXVhcnR6LXplYnJhCndhbHR6LWp1bWJv"});
    let metadata = json!({"name": "login", "namespace": "web"});
    folder.write(
        "login.yaml",
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data}),
    );
    for value in values {
        let mut new =
            composition(&format!("{reads}\n{}", BUCKET.replace("eu}", &format!("{value} }}"))));
        new["spec"]["pipeline"][0]["credentials"] =
            json!([{"name": "login", "source": "Secret", "secretRef": metadata}]);
        folder.write("new.yaml", new);
        let flag = "--function-credentials login.yaml";
        let rendered = run(&folder, &format!("render xr.yaml new.yaml --explain {flag}"));
        assert!(rendered.stdout.to_lowercase().contains("waltz"), "{rendered:?}");
        let diff = run(&folder, &format!("diff composition.yaml new.yaml xr.yaml {flag}"));
        for shown in [rendered.stderr, diff.stdout] {
            assert!(
                shown.contains("<redacted>") && !shown.to_lowercase().contains("waltz"),
                "{shown}"
            );
        }
    }
}
