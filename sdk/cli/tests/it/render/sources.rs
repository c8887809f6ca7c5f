//! The ways to find a function, and what becomes of its process.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Command};

use crossfn_test_support::{binary, checkout, tools};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::scripted::Scripted;
use super::{
    RENDER, composing, composition, existing, failures, function, project, render_with, served,
    wait_until, with,
};
use crate::support::{Folder, Ran};

/// A process that ends with its test.
pub struct Background(pub Child);

impl Drop for Background {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

fn write_script(folder: &Folder, name: &str, body: &str) {
    // Written by another process, since a file that this one has open cannot be executed.
    folder.write("script", format!("#!/bin/sh\n{body}\n"));
    assert!(
        Command::new("cp")
            .arg(folder.path("script"))
            .arg(folder.path(name))
            .status()
            .unwrap()
            .success()
    );
    fs::set_permissions(folder.path(name), fs::Permissions::from_mode(0o755)).unwrap();
}

/// Whether any process still works in a folder. Only Linux can tell.
fn is_in_use(folder: &Folder) -> bool {
    let mut processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    processes.any(|process| {
        process.path().join("cwd").read_link().is_ok_and(|cwd| cwd == folder.path(""))
    })
}

/// A project whose first step composes a resource that exists and is ready, but does not say so.
/// Only if the second step, `function-auto-ready`, really runs is the XR ready.
pub fn awaiting_auto_ready() -> (Folder, Scripted) {
    let folder = project();
    folder.write("composition.yaml", composition("Site", &["fn", "function-auto-ready"]));
    let ready =
        json!({"kind": "Widget", "status": {"conditions": [{"type": "Ready", "status": "True"}]}});
    folder.write("observed.yaml", with(existing("a"), ready));
    (folder, Scripted::always(composing(json!({"apiVersion": "v1", "kind": "Widget"}))))
}

#[track_caller]
pub fn assert_ready(ran: &Ran) {
    let documents = ran.documents();
    let conditions = documents[0]["status"]["conditions"].as_array().unwrap();
    let ready = conditions.iter().find(|condition| condition["type"] == "Ready").unwrap();
    assert_eq!((documents.len(), &ready["status"]), (2, &json!("True")), "{}", ran.stdout);
}

#[test]
fn a_built_in_function_is_found_by_name_package_annotation_or_flag() {
    let (folder, server) = awaiting_auto_ready();
    let render =
        |more: &[&str]| render_with(&folder, &server, &[more, &["-o", "observed.yaml"]].concat());
    assert_ready(&render(&[]));
    let listed = |package, settings: &[_]| {
        folder.write("functions.yaml", function("function-auto-ready", package, settings));
    };
    listed("example.org/crossplane-contrib/function-auto-ready:v0.7.0", &[]);
    assert_eq!(render(&["functions.yaml"]).expect(0, &[]).stderr, "");
    listed("example.org/fork/function-auto-ready:v1", &[]);
    assert_ready(render(&["functions.yaml"]).expect(0, &["runs in place of example.org/fork/"]));
    listed("example.org/renamed:v1", &[("runtime", "Builtin")]);
    assert_ready(&render(&["functions.yaml"]));
    listed("example.org/function-auto-ready:v1", &[("runtime", "Docker")]);
    render(&["functions.yaml"]).expect(1, &["Docker cannot be reached"]);
    assert_ready(&render(&["functions.yaml", "--function", "function-auto-ready=builtin"]));
    render(&["--function-args", "function-auto-ready=--no-such-flag"])
        .expect(1, &["--no-such-flag"]);
}

#[test]
fn a_seed_makes_templates_repeatable() {
    let folder = project();
    let mut composition = composition("Site", &["function-go-templating"]);
    let template = "{apiVersion: v1, kind: ConfigMap, data: {id: x{{ randAlphaNum 20 }} },\n\
                    metadata: {annotations: { {{ setResourceNameAnnotation \"a\" }} } } }";
    composition["spec"]["pipeline"][0]["input"] = json!({
        "apiVersion": "gotemplating.fn.crossplane.io/v1beta1",
        "kind": "GoTemplate",
        "source": "Inline",
        "inline": {"template": format!("# flow style\n{template}")},
    });
    folder.write("composition.yaml", composition);
    let id = |flags: &[&str]| {
        folder.run(RENDER.iter().chain(flags)).documents()[1]["data"]["id"].clone()
    };
    assert_eq!(id(&["--seed=1"]), id(&["--seed=1"]));
    assert_ne!(id(&["--seed=1"]), id(&["--seed=2"]));
    assert_ne!(id(&[]), id(&[]));
}

#[test]
fn a_binary_starts_once_with_its_flags_and_leaves_nothing_behind() {
    let (folder, server) = awaiting_auto_ready();
    let steps = ["fn", "function-auto-ready", "function-auto-ready"];
    folder.write("composition.yaml", composition("Site", &steps));
    let real = binary("function-auto-ready");
    write_script(&folder, "wrapper", &format!("echo \"$*\" >>starts\n'{}' \"$@\"", real.display()));
    let source = [
        "--function=function-auto-ready=wrapper",
        "--function-args=function-auto-ready=--ttl '5s'",
    ];
    assert_ready(&render_with(&folder, &server, &[source, ["-o", "observed.yaml"]].concat()));
    let starts = fs::read_to_string(folder.path("starts")).unwrap();
    assert!(
        starts.starts_with("--insecure --address 127.0.0.1:") && starts.ends_with(" --ttl 5s\n")
    );
    assert_eq!(starts.lines().count(), 1);
    wait_until("the wrapper's child is gone", || !is_in_use(&folder));
}

#[test]
fn a_binary_of_the_workspace_is_built_and_a_failed_build_is_quoted() {
    let (folder, server) = awaiting_auto_ready();
    folder.write("example/composition.yaml", composition("Site", &["fn", "function-mine"]));
    folder.write("Cargo.toml", "[package]\nname = 'function-mine'\nedition = '2024'\n[workspace]");
    let render = |composition, more: &[&str]| {
        let first = format!("--function=fn={}", server.address);
        let mut command = folder.command();
        command.args(["render", "xr.yaml", composition, "-o", "observed.yaml", &first]).args(more);
        Ran::from(command.env("CARGO_TARGET_DIR", folder.path("target")).output().unwrap())
    };
    folder.write("src/main.rs", "fn main() { misspelt() }");
    render("example/composition.yaml", &[])
        .expect(1, &["cargo cannot build function-mine", "`misspelt`"]);

    let real = binary("function-auto-ready");
    let run_real =
        format!("std::process::Command::new({real:?}).args(std::env::args().skip(1)).status()");
    folder.write("src/main.rs", format!("fn main() {{ {run_real}.unwrap(); }}"));
    assert_ready(&render("example/composition.yaml", &[]));
    assert_ready(&render("composition.yaml", &["--function", "function-auto-ready=."]));
}

#[test]
fn a_child_that_dies_or_hangs_is_reported_with_its_output() {
    let folder = project();
    let render =
        |timeout| folder.run(RENDER.iter().chain(&["--function=fn=child", "--timeout", timeout]));
    write_script(&folder, "child", "echo out of cheese >&2; exit 3");
    render("10m").expect(1, &["ended with exit status: 3", "| out of cheese"]);
    write_script(&folder, "child", "echo still thinking; sleep 600");
    render("5s").expect(1, &["before the timeout", "| still thinking"]);
    wait_until("the child is gone", || !is_in_use(&folder));
    fs::set_permissions(folder.path("child"), fs::Permissions::from_mode(0o644)).unwrap();
    render("10m").expect(1, &["cannot run", "executable"]);
}

#[test]
fn no_signal_leaves_a_child_running() {
    for (signal, code) in
        [(Signal::INT, Some(130)), (Signal::TERM, Some(143)), (Signal::KILL, None)]
    {
        let folder = project();
        write_script(&folder, "child", "trap '' INT TERM; sleep 600 & touch started; wait");
        let mut command = folder.command();
        command.args(RENDER).args(["--function=fn=child", "--timeout=10m"]);
        let mut render = Background(command.spawn().unwrap());
        wait_until("the child has started", || folder.path("started").exists());
        assert_eq!(is_in_use(&folder), cfg!(target_os = "linux"));
        kill_process(Pid::from_child(&render.0), signal).unwrap();
        assert_eq!(render.0.wait().unwrap().code(), code);
        wait_until("the child is gone", || !is_in_use(&folder));
    }
}

#[test]
fn a_server_may_have_only_v1beta1_and_its_errors_are_quoted() {
    let folder = project();
    let old = Scripted::new(
        |path, _| if path.contains(".v1beta1.") { Ok(json!({})) } else { Err((12, "")) },
    );
    folder.write("functions.yaml", served("fn", &format!("dns:///{}", old.address)));
    folder.run(RENDER.iter().chain(&["functions.yaml"])).expect(0, &[]);
    let tags: Vec<_> =
        old.take_requests().iter().map(|request| request["meta"]["tag"].clone()).collect();
    assert!(tags[0] == tags[1] && tags[0].as_str().unwrap().len() == 64);

    let failing = Scripted::new(|_, _| Err((13, "disk 100%25 full")));
    render_with(&folder, &failing, &[]).expect(1, &["gRPC status Internal: disk 100% full"]);
    let nowhere = format!("--function=fn=unix:{}", folder.path("nothing.sock").display());
    folder
        .run(RENDER.iter().chain(&[&*nowhere, "--timeout=1s"]))
        .expect(1, &["before the timeout"]);
}

#[test]
fn a_python_function_and_ours_make_one_pipeline() {
    let Some(tools) = tools() else { return };
    let (folder, _) = awaiting_auto_ready();
    let script = checkout().join("sdk/cli/tests/it/render/widget.py");
    let python = tools.path("python/bin/python");
    write_script(
        &folder,
        "widget",
        &format!("exec '{}' '{}' \"$@\"", python.display(), script.display()),
    );
    let ours =
        format!("--function=function-auto-ready={}", binary("function-auto-ready").display());
    let render =
        || folder.run(RENDER.iter().chain(&["--function=fn=widget", &ours, "-o", "observed.yaml"]));
    let ran = render();
    assert_ready(&ran);
    assert_eq!(ran.documents()[1]["spec"], json!({"title": "Hello"}));

    folder.write("xr.yaml", with(super::site(), json!({"spec": {"title": "crash"}})));
    render().expect(1, &["ended with exit status: 7", "| crashing in the middle of a call"]);
}

#[test]
fn a_thousand_renders_give_the_same_bytes_and_leave_no_process() {
    let Some(_) = tools() else { return };
    let (folder, server) = awaiting_auto_ready();
    let child =
        format!("--function=function-auto-ready={}", binary("function-auto-ready").display());
    let render = || render_with(&folder, &server, &[&child, "-o", "observed.yaml"]);
    let first = render();
    assert_ready(&first);
    let failures = failures(&[(); 999], |()| match render() {
        ran if ran.code == Some(0) && ran.stdout == first.stdout => Ok(()),
        ran => Err(format!("{ran:?}")),
    });
    assert_eq!(failures, [""; 0]);
    assert!(!is_in_use(&folder));
}
