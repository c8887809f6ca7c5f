//! The ways of writing a command line that `crossplane` and a shell allow.

use std::process::Command;

use serde_json::json;

use super::scripted::Scripted;
use super::{composition, legacy_xrd, project, render_with};
use crate::schemas::CRD;
use crate::support::Ran;

#[test]
fn switches_take_a_value_and_the_last_of_a_repeated_flag_counts() {
    let (folder, server) = (project(), Scripted::always(json!({"context": {"k": "v"}})));
    let shown = |flags: &str| {
        let ran = render_with(&folder, &server, &Vec::from_iter(flags.split(' ')));
        ["title: Hello", "kind: Context"].map(|part| ran.expect(0, &[]).stdout.contains(part))
    };
    assert_eq!(shown("--include-full-xr=TRUE --include-context=false"), [true, false]);
    assert_eq!(shown("-x -x --timeout 1ns --timeout 1m --verbose=0"), [true, false]);
    assert_eq!(shown("-xc --include-full-xr=no"), [false, true]);
    render_with(&folder, &server, &["--include-context=on"]).expect(2, &["true or false"]);
    let ran = folder.run(["render", "-x", "xr.yaml", "-c", "composition.yaml"]);
    ran.expect(1, &["cannot find function"]);
}

#[test]
fn compositions_are_split_at_commas() {
    let (folder, server) = (project(), Scripted::always(json!({})));
    folder.write("a.yaml", composition("A", &["fn"])).write("b.yaml", composition("B", &["fn"]));
    render_with(&folder, &server, &["--compositions", "a.yaml,b.yaml"]).expect(0, &[]);
}

#[test]
fn every_input_may_be_a_pipe() {
    let (folder, server) = (project(), Scripted::always(json!({})));
    folder.write("crd.yaml", CRD).write("xrd.yaml", legacy_xrd());
    let script = r#""$0" render <(cat xr.yaml) <(cat composition.yaml) --xrd <(cat xrd.yaml) \
        --schemas <(cat crd.yaml) --function "fn=$1""#;
    let crossfn = folder.command();
    let mut shell = Command::new("bash");
    shell.envs(crossfn.get_envs().filter_map(|(key, value)| Some((key, value?))));
    shell.current_dir(folder.path("")).args(["-c", script]).arg(crossfn.get_program());
    let ran = Ran::from(shell.arg(&server.address).output().unwrap());
    // Only the XR checked against the XRD gives this.
    assert!(ran.expect(1, &["spec.title"]).stdout.contains("kind: Site"), "{ran:?}");
}
