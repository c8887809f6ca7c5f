//! What is found in a folder, how it is paired, and what cannot run.

use std::io::Write;
use std::process::Stdio;

use super::*;

#[test]
fn documents_are_sorted_by_what_they_are_and_ignore_files_count() {
    let repository = Repository::with_app();
    let broken = "apiVersion: apiextensions.crossplane.io/v1\nkind: Composition\nspec: [";
    let utf16 = xr("App", "wide", json!({})).encode_utf16().collect::<Vec<_>>();
    let utf16 = [0xfeff].into_iter().chain(utf16).flat_map(u16::to_le_bytes);
    std::fs::write(repository.0.path("composition.yml"), Vec::from_iter(utf16)).unwrap();
    repository
        .write(".gitignore", "out/\n")
        .write("out/broken.yaml", broken)
        .write("tsconfig.json", "{ // not ours\n")
        .write("chart/templates/xr.yaml", "apiVersion: example.org/v1\nkind: App\n{{- end }}")
        .write("overlay/kustomization.yaml", "patches: [{path: part.yaml}]")
        .write("overlay/part.yaml", xr("App", "shop", json!({"$patch": "delete"})))
        .write("tests/patch.yaml", xr("App", "shop", json!({"size": 5})))
        .write("tests/assert.yaml", xr("App", "shop", json!({"(length(size))": 5})));
    let report = repository.report(0, "");
    let case = |example| {
        let file = "apis/app/composition.yaml";
        json!({"file": file, "composition": "app", "example": example, "ran": true, "ready": true})
    };
    let mut cases = report["cases"].clone();
    cases
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .for_each(|it| _ = it.as_object_mut().unwrap().remove("xr"));
    assert_eq!(cases, json!([case("composition.yml"), case("examples/shop.yaml")]));
    assert_eq!((&report["version"], report.get("changes")), (&json!(1), None));
    assert!(repository.check("").stdout.contains("2 files not read"));

    repository.write("apis/broken.yaml", broken);
    let report = repository.report(1, "");
    assert_eq!(listed(&report, "findings"), ["unreadable"]);
    assert_eq!(report["cases"][1]["ready"], true);
}

#[test]
fn a_mistake_is_said_once_however_many_xrs_show_it() {
    let repository = Repository::with_app();
    let nested = composed("app", "example.org/v1", "App", "{}");
    repository
        .edit("apis/app/composition.yaml", "{{ if $spec.cache }}", r#"{{ fail "no" }}{{ if 1 }}"#)
        .write("examples/blog.yaml", xr("App", "blog", json!({})))
        .write(
            "apis/site.yaml",
            [composition("Site", &nested), xr("Site", "a", json!({}))].join("---\n"),
        );
    let report = repository.report(1, "");
    assert_eq!(report["cases"].as_array().unwrap().len(), 3);
    assert_eq!(listed(&report, "findings"), ["failure"]);
    assert!(repository.check("").stdout.contains(r#"| {{ fail "no" }}"#));
}

#[test]
fn each_example_runs_with_what_it_selects_and_with_the_nearest_copies() {
    let repository = Repository::with_app();
    let other =
        with_environment("App").replace("{name: app}", "{name: gold, labels: {tier: gold}}");
    let gold = json!({"crossplane": {"compositionSelector": {"matchLabels": {"tier": "gold"}}}});
    repository
        .remove("examples/shop.yaml")
        .write("apis/app/gold.yaml", other.replace("name: backup", r#"name: {{ fail "no" }}"#))
        .write("dev/xr.yaml", xr("App", "a", gold.clone()))
        .write("dev/environment.yaml", environment(false))
        .write("prod/xr.yaml", xr("App", "a", gold))
        .write("prod/environment.yaml", environment(true));
    let report = repository.report(1, "");
    let cases = report["cases"].as_array().unwrap().iter();
    let cases =
        Value::from_iter(cases.map(|it| json!([it["composition"], it["example"], it["ready"]])));
    assert_eq!(
        cases,
        json!([
            ["app", null, true],
            ["gold", "dev/xr.yaml", true],
            ["gold", "prod/xr.yaml", false]
        ])
    );
    assert!(listed(&report, "notes").contains(&"nearest-copy".into()));
}

#[test]
fn an_xr_is_made_from_the_xrd_and_shows_no_more_than_warnings() {
    let text = |more: Value| {
        let mut schema = json!({"type": "string"});
        crossfn::merge(&mut schema, more);
        schema
    };
    let fields = json!({
        "account": text(json!({"pattern": "^[0-9]{12}$"})),
        "name": text(json!({"pattern": "^db-[a-z]+$", "minLength": 9, "maxLength": 10})),
        "tier": text(json!({"enum": ["gold", "iron"]})),
        "since": text(json!({"format": "date-time"})),
        "disk": {"type": "integer", "minimum": 20, "exclusiveMinimum": true, "multipleOf": 10},
        "share": {"type": "number", "minimum": 0.2, "maximum": 0.4},
        "zones": {"type": "array", "minItems": 2, "x-kubernetes-list-type": "set", "items": text(json!({}))},
        "tags": {"type": "object", "minProperties": 1, "additionalProperties": text(json!({}))},
    });
    let required = Vec::from_iter(fields.as_object().unwrap().keys());
    let mut spec = json!({"properties": fields, "required": required});
    for optional in ["key", "password"] {
        spec["properties"][optional] = text(json!({}));
    }
    spec["x-kubernetes-validations"] = json!([{"rule": "has(self.key) != has(self.password)"}]);
    let repository = Repository(Folder::new());
    repository
        .write("xrd.yaml", xrd("App", spec))
        .write("a.yaml", composition("App", r#"{{ fail "no" }}"#));
    let report = repository.report(0, "");
    assert_eq!(
        (&report["cases"][0]["ran"], &report["cases"][0]["example"]),
        (&json!(true), &Value::Null)
    );
    assert_eq!(listed(&report, "warnings"), ["failure"]);
    repository.report(1, "--strict");
}

#[test]
fn what_is_lacking_is_a_reason_and_nothing_checked_is_a_failure() {
    let repository = Repository(Folder::new());
    repository.check("").expect(1, &["nothing was checked"]);
    let foreign = composition("Job", "").replace("function-auto-ready", "function-python");
    repository
        .write("a.yaml", [with_environment("App"), xr("App", "a", json!({}))].join("---\n"))
        .write("b.yaml", [foreign, xr("Job", "a", json!({}))].join("---\n"));
    let report = repository.report(1, "");
    for (case, lack) in
        report["cases"].as_array().unwrap().iter().zip(["cluster", "function-python"])
    {
        assert!(case["ran"] == false && case["reason"].as_str().unwrap().contains(lack), "{case}");
    }
    assert_eq!(report["findings"], json!([]));
    repository.write("c.json", environment(true));
    assert!(repository.check("").expect(0, &[]).stdout.contains("1 case that did not run"));
}

#[test]
fn a_template_function_that_only_upstream_has_is_a_finding_only_with_our_image() {
    let repository = Repository::with_app();
    repository.edit("apis/app/composition.yaml", "north", "{{ bcrypt \"a\" }}");
    for (publisher, findings) in [("crossplane-contrib", 0), ("our-team", 1)] {
        let package = format!("example.invalid/{publisher}/function-go-templating:v0.12.2");
        let function = json!({
            "apiVersion": "pkg.crossplane.io/v1",
            "kind": "Function",
            "metadata": {"name": "function-go-templating"},
            "spec": {"package": package},
        });
        let report = repository.write("function.json", function).report(1, "");
        assert_eq!(listed(&report, "findings").len(), findings, "{report:#}");
        let reason = report["cases"][0]["reason"].to_string();
        assert_eq!(reason.contains("needs upstream's image"), findings == 0, "{reason}");
    }
}

#[test]
fn standard_input_and_suites_are_checked_too() {
    let repository = Repository::with_app();
    let mut command = repository.0.command();
    command
        .args(["check", "-", "examples", "--format=json"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut child = command.spawn().unwrap();
    child.stdin.take().unwrap().write_all(composition("App", &thing("db")).as_bytes()).unwrap();
    let report: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(
        (&report["cases"][0]["file"], &report["cases"][0]["ready"]),
        (&json!("<stdin>"), &json!(true))
    );

    let inputs = json!({"xr": "../../examples/shop.yaml"});
    let case = json!({"name": "both", "expect": {"count": 2}});
    repository
        .write("apis/app/a.test.yaml", json!({"version": 1, "inputs": inputs, "cases": [case]}));
    let coverage = repository.check("--coverage");
    assert!(coverage.expect(0, &[]).stdout.contains("1 of 1 branches"), "{}", coverage.stdout);
    repository.edit("apis/app/a.test.yaml", r#""count":2"#, r#""count":3"#);
    let report = repository.report(1, "");
    assert_eq!(
        (listed(&report, "findings"), &report["findings"][0]["line"]),
        (vec!["failed-case".into()], &json!(1))
    );
}

#[test]
fn the_tree_reaches_no_file_outside_it_and_no_address() {
    let repository = Repository(Folder::new());
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let annotations = json!({
        "render.crossplane.io/runtime": "Development",
        "render.crossplane.io/runtime-development-target": listener.local_addr().unwrap().to_string(),
    });
    let function = json!({
        "apiVersion": "pkg.crossplane.io/v1",
        "kind": "Function",
        "metadata": {"name": "function-auto-ready", "annotations": annotations},
        "spec": {"package": "registry.example.org/crossplane-contrib/function-auto-ready:v0.7.0"},
    });
    repository
        .write("private/a.yaml", "apiVersion: example.org/v1\nkind: App\nhunter2: [")
        .write("project/function.yaml", function)
        .write("project/xr.yaml", xr("App", "a", json!({})))
        .write("project/templates/db.yaml", thing("db"));
    let link =
        |to: &str, name| std::os::unix::fs::symlink(repository.0.path(to), repository.0.path(name));
    link("private", "project/linked").and(link("private/a.yaml", "project/a.yaml")).unwrap();
    let private = repository.0.path("private").display().to_string();
    for (folder, code) in [("/templates", 0), ("../private", 1), ("linked", 1), (&private, 1)] {
        let source = format!("source: FileSystem\n      fileSystem: {{dirPath: {folder}}}");
        let ran = repository.write("project/c.yaml", pipeline("App", "", &source)).check("project");
        assert!(ran.code == Some(code) && !ran.stdout.contains("hunter2"), "{folder}: {ran:?}");
    }
    assert!(listener.accept().is_err());
}

#[test]
fn a_snippet_shows_no_secret() {
    let repository = Repository::with_app();
    let secret = composed("login", "v1", "Secret", "{}")
        .replace("spec: {}", "stringData:\n  word: hunter2{{ fail \"no\" }}");
    let ran = repository.write("apis/app/composition.yaml", composition("App", &secret)).check("");
    assert!(ran.code == Some(1) && !ran.stdout.contains("hunter2"), "{}", ran.stdout);
}

#[test]
fn another_example_exists_for_a_step_that_needs_it() {
    let repository = Repository::with_app();
    let part = composed("app", "example.org/v1", "App", "{}")
        .replace("metadata:", "metadata:\n  name: shop");
    let requirement = "---\napiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1\nkind: ExtraResources\n\
        requirements: {job: {apiVersion: example.org/v1, kind: Job, matchName: a, namespace: web}}\n\
        {{ with .extraResources }}{{ $_ := index .job.items 0 }}{{ end }}";
    repository
        .edit(
            "apis/app/xrd.yaml",
            "          spec:\n",
            "          spec:\n            required: [size]\n",
        )
        .write("b.yaml", [composition("Job", &part), xr("Job", "a", json!({}))].join("---\n"))
        .write(
            "c.yaml",
            [composition("Run", requirement), xr("Run", "a", json!({}))].join("---\n"),
        );
    let report = repository.report(0, "");
    assert!(
        report["cases"].as_array().unwrap().iter().all(|case| case["ready"] == true),
        "{report:#}"
    );
}

#[test]
fn a_required_status_field_that_only_a_real_provider_gives_is_no_finding() {
    let text = json!({"type": "string"});
    let mut definition = crossfn_kube::yaml::values(&xrd("App", json!({}))).unwrap().remove(0);
    definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["status"] = json!({
        "type": "object",
        "properties": {"role": {"type": "object", "required": ["serial"], "properties": {"id": text, "serial": text}}},
    });
    let copy = |it| json!({"type": "ToCompositeFieldPath", "fromFieldPath": format!("status.atProvider.{it}"), "toFieldPath": format!("status.role.{it}")});
    let base =
        json!({"apiVersion": "cloud.example.com/v1", "kind": "Thing", "spec": {"forProvider": {}}});
    let composition = json!({
        "apiVersion": "apiextensions.crossplane.io/v1",
        "kind": "Composition",
        "metadata": {"name": "app"},
        "spec": {
            "compositeTypeRef": {"apiVersion": "example.org/v1", "kind": "App"},
            "resources": [{"name": "role", "base": base, "patches": [copy("id"), copy("serial")]}],
        },
    });
    let repository = Repository(Folder::new());
    repository
        .write("a.json", definition)
        .write("b.json", composition)
        .write("c.yaml", xr("App", "a", json!({})));
    assert!(listed(&repository.report(0, ""), "warnings")[0].starts_with("status-rejected"));
}

#[test]
fn a_wait_for_a_field_in_a_copy_of_a_providers_status_is_no_finding() {
    let patch = |kind: &str, from: &str, to: &str| {
        let policy = json!({"fromFieldPath": "Required"});
        json!({"type": format!("{kind}CompositeFieldPath"), "fromFieldPath": from, "toFieldPath": to, "policy": policy})
    };
    let resource = |name: &str, kind: &str, patch: Value| {
        let group = if kind == "Thing" { "cloud.example.com" } else { "example.org" };
        let spec = if kind == "Thing" { json!({"forProvider": {}}) } else { json!({}) };
        let base = json!({"apiVersion": format!("{group}/v1"), "kind": kind, "spec": spec});
        json!({"name": name, "base": base, "patches": [patch]})
    };
    let composition = |kind: &str, resources: &[Value]| {
        json!({
            "apiVersion": "apiextensions.crossplane.io/v1",
            "kind": "Composition",
            "metadata": {"name": kind.to_lowercase()},
            "spec": {"compositeTypeRef": {"apiVersion": "example.org/v1", "kind": kind}, "resources": resources},
        })
    };
    let release = resource("release", "Thing", patch("To", "status.atProvider", "status.release"));
    let install = resource("install", "Install", patch("To", "status.release", "status.copy"));
    let repository = Repository(Folder::new());
    repository.write("install.json", composition("Install", &[release]));
    repository.write("xr.yaml", xr("App", "a", json!({})));
    for (awaited, status) in [("status.copy.state", 0), ("status.other.state", 1)] {
        let user = resource("user", "Thing", patch("From", awaited, "spec.forProvider.state"));
        repository.write("app.json", composition("App", &[install.clone(), user]));
        let notes = repository.report(status, "")["notes"].to_string();
        let explained = "reads status.atProvider.state, which install/release does not have";
        assert_eq!(notes.contains(explained), status == 0, "{notes}");
    }
}
