//! What render says about wrong arguments and files.

use serde_json::json;

use super::scripted::Scripted;
use super::{RENDER, composition, function, legacy_xrd, project, render_with, site, stream, with};

#[test]
fn swapped_arguments_are_named_as_such() {
    let folder = project();
    folder.write("functions.yaml", function("fn", "fn", &[]));
    let swapped = "are the arguments swapped?";
    let ran = folder.run(["render", "composition.yaml", "xr.yaml"]);
    ran.expect(1, &["composition.yaml:3", "expected an XR, but found Composition/site", swapped]);
    let ran = folder.run(["render", "xr.yaml", "functions.yaml", "composition.yaml"]);
    ran.expect(1, &["expected a Composition, but found Function/fn", swapped]);
    assert_eq!(ran.stdout, "");
}

#[test]
fn a_mismatched_type_reference_is_shown_at_its_line() {
    let folder = project();
    folder.write("xr.yaml", with(site(), json!({"apiVersion": "example.org/v2"})));
    let place = "composition.yaml:8: spec.compositeTypeRef.apiVersion";
    folder.run(RENDER).expect(1, &[place, r#"but the XR has "example.org/v2""#, "hint:"]);
}

#[test]
fn an_xrd_must_have_the_xrs_version() {
    let folder = project();
    let mut xrd = legacy_xrd();
    xrd["spec"]["versions"][0]["name"] = "v2".into();
    folder.write("xrd.yaml", xrd);
    let ran = folder.run(RENDER.iter().chain(&["--xrd", "xrd.yaml"]));
    ran.expect(1, &["spec.versions", "defines Site of example.org/v2"]);
}

#[test]
fn a_step_without_a_function_is_shown_at_its_line() {
    let folder = project();
    let broken = with(composition("Site", &[]), json!({"spec": {"pipeline": [{"step": "a"}]}}));
    folder.write("composition.yaml", stream([&broken]));
    folder.run(RENDER).expect(1, &["composition.yaml:12", "functionRef"]);
}

#[test]
fn wrong_usage_exits_2() {
    let folder = project();
    folder
        .run(["render", "missing.yaml", "composition.yaml"])
        .expect(2, &["missing.yaml", "hint:"]);
    for (flags, says) in [
        (&["--function", "fn=nowhere"][..], "does not exist"),
        (&["--function-args", "fn='open"], "quote"),
        (&["--timeout", "5"], "90s"),
        (&["--context-values", r#"a={"b":"c;d"}"#], r"\;"),
        (&["--crossplane-image=a", "--crossplane-version=b"], "cannot be used with"),
    ] {
        folder.run(RENDER.iter().chain(flags)).expect(2, &[says]);
    }
}

#[test]
fn folders_must_hold_something() {
    let folder = project();
    folder.write("empty/deeper/a.yaml", site());
    folder.run(RENDER.iter().chain(&["-o", "empty"])).expect(1, &["no .yaml or .yml file"]);
    folder.run(RENDER.iter().chain(&["-s", "empty"])).expect(1, &["no .json file"]);
}

#[test]
fn a_function_that_cannot_be_found_says_where_it_was_looked_for() {
    let folder = project();
    folder.run(RENDER).expect(1, &[r#"cannot find function "fn""#, "--function fn=SOURCE"]);
    folder.write("functions.yaml", function("fm", "example.org/fm:v1", &[]));
    let with_functions = || folder.run(RENDER.iter().chain(&["functions.yaml"]));
    with_functions().expect(1, &["not among the Functions"]);
    folder.write("functions.yaml", function("fn", "example.org/fn:v1", &[]));
    with_functions().expect(1, &["Docker cannot be reached", "DOCKER_HOST"]);
}

#[test]
fn flags_for_upstreams_engine_are_accepted_with_a_note() {
    let (folder, server) = (project(), Scripted::always(json!({})));
    let plain = render_with(&folder, &server, &[]);
    assert_eq!(plain.stderr, "");
    let flags =
        ["--crossplane-version=v2", "--crossplane-docker-network=n", "-fp.yaml", "--cache-dir=c"];
    let more = ["--max-concurrency=2", "--verbose", "--config=c", "--function-args=fm=-d"];
    let ran = render_with(&folder, &server, &[flags, more].concat());
    ran.expect(0, &["--crossplane-version does nothing", r#"no step uses the function "fm""#]);
    assert_eq!((ran.stderr.lines().count(), ran.stdout), (8, plain.stdout));
}

#[test]
fn an_operation_refuses_what_a_cluster_would_not_run() {
    let folder = project();
    let server =
        Scripted::always(super::composing(json!({"apiVersion": "v1", "kind": "ConfigMap"})));
    let operation = json!({
        "apiVersion": "ops.crossplane.io/v1alpha1",
        "kind": "Operation",
        "metadata": {"name": "backup"},
        "spec": {"mode": "Pipeline", "pipeline": [{"step": "run", "functionRef": {"name": "fn"}}]},
    });
    let source = format!("--function=fn={}", server.address);
    let run =
        |file, more: &[&str]| folder.run(["operation", "render", file, &source].iter().chain(more));
    folder.write("op.yaml", &operation);
    run("op.yaml", &[]).expect(1, &[r#"resource "a": it has no name"#]);
    run("xr.yaml", &[]).expect(1, &["expected an Operation"]);
    folder.write("two.yaml", stream([&site(), &site()]));
    run("op.yaml", &["-w", "two.yaml"]).expect(1, &["expected one watched resource, but found 2"]);
    let done = json!({"status": {"conditions": [{"type": "Succeeded", "status": "True"}]}});
    folder.write("op.yaml", with(operation, done));
    run("op.yaml", &[]).expect(1, &["has finished"]);
    folder.run(["render", "op.yaml", "composition.yaml"]).expect(1, &["crossfn operation render"]);
}

#[test]
fn a_misspelt_kind_is_not_taken_for_swapped_arguments() {
    for kind in ["COMPOSITION", "Composition."] {
        let misspelt = with(composition("Site", &["fn"]), json!({"kind": kind}));
        let ran = project().write("composition.yaml", misspelt).run(RENDER);
        ran.expect(1, &["did you mean `kind: Composition`?"]);
    }
}

#[test]
fn the_docker_runtime_needs_an_image() {
    let folder = project();
    folder.write("composition.yaml", composition("Site", &["function-auto-ready"]));
    let ran = folder.run(RENDER.iter().chain(&["-a", "render.crossplane.io/runtime=Docker"]));
    ran.expect(1, &["has the runtime Docker, but no Function gives its image"]);
}

#[test]
fn an_observed_resource_without_a_name_is_not_ignored_in_silence() {
    let (folder, server) = (project(), Scripted::always(json!({})));
    folder.write("o.yaml", with(super::existing("a"), json!({"metadata": {"name": ""}})));
    render_with(&folder, &server, &["-o", "o.yaml"])
        .expect(0, &[r#"observed resource "a" (ConfigMap) is ignored"#]);
}
