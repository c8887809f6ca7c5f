//! Renders public Compositions with the built-in functions, and compares with upstream's output.

use std::path::{Path, PathBuf};

use crossfn_kube::yaml;
use crossfn_test_support::{json_lines, shared};
use serde_json::Value;

use super::{failures, same, stream};
use crate::support::Folder;

/// Cases that fail as they were published, and what the error must say.
const BROKEN: [(&str, &str); 3] = [
    ("awslabs-serverless-microservice", "v0.1.4, is not the one built in"),
    ("fn-sequencer-conditional", "no such key"),
    ("sthings-old-cilium", "parse"),
];

pub const CEL_GATE: &str = "--feature-gates=CELHealthcheckCustomizations=true";

pub struct Case {
    pub name: String,
    pub path: PathBuf,
}

impl Case {
    /// Each folder inside `parent` that has an XR.
    pub fn all_in(parent: &Path) -> Vec<Self> {
        let mut paths: Vec<_> =
            parent.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        let named =
            |path: PathBuf| Self { name: path.file_name().unwrap().to_str().unwrap().into(), path };
        paths.into_iter().map(named).filter(|case| case.path.join("xr.yaml").exists()).collect()
    }

    pub fn file(&self, name: &str) -> String {
        self.path.join(name).to_str().unwrap().into()
    }

    /// The flags for those of the optional files that the case has.
    pub fn flags(&self, wanted: &[&str]) -> Vec<String> {
        let all = [
            ("observed", "-o"),
            ("required", "-e"),
            ("credentials", "--function-credentials"),
            ("xrd", "--xrd"),
        ];
        let files = all.iter().filter(|(name, _)| wanted.contains(name));
        let flags =
            files.map(|(name, flag)| [flag.to_string(), self.file(&format!("{name}.yaml"))]);
        flags.filter(|[_, file]| Path::new(file).exists()).flatten().collect()
    }

    pub fn rounds(&self) -> Vec<Value> {
        json_lines(&self.path.join("rounds.jsonl"))
    }

    fn args(&self, xr: &str, files: &[&str]) -> Vec<String> {
        let mut args = vec![
            "render".into(),
            xr.into(),
            self.file("composition.yaml"),
            self.file("functions.yaml"),
        ];
        args.extend(["-a".into(), "render.crossplane.io/runtime=Builtin".into()]);
        if self.name == "fn-auto-ready-cel" {
            args.push(format!("--function-args=function-auto-ready={CEL_GATE}"));
        }
        args.extend(self.flags(files));
        args
    }
}

#[test]
fn every_round_matches_in_full() {
    let Some(corpus) = shared("corpus") else { return };
    let cases = Case::all_in(&corpus);
    let rounds =
        cases.iter().flat_map(|case| (1..).zip(case.rounds()).map(move |round| (case, round)));
    let rounds: Vec<_> = rounds.collect();
    let failures = failures(&rounds, |(case, (number, round))| {
        check_round(case, round).map_err(|why| format!("{} round {number}: {why}", case.name))
    });
    println!("{} of {} rounds match", rounds.len() - failures.len(), rounds.len());
    assert!(rounds.len() > 200 && failures.is_empty(), "{}", failures.join("\n"));
}

fn check_round(case: &Case, round: &Value) -> Result<(), String> {
    let folder = Folder::new();
    folder.write("xr.yaml", &round["xr"]);
    folder.write("observed.yaml", stream(round["observed"].as_array().into_iter().flatten()));
    let mut args = case.args("xr.yaml", &["required", "credentials", "xrd"]);
    args.extend(["-c", "-o", "observed.yaml"].map(String::from));
    let ran = folder.run(args);
    let cause = BROKEN.iter().find(|(name, _)| *name == case.name).map_or("", |(_, cause)| cause);
    match ran.code {
        code if round["exit"] != code.unwrap() => {
            Err(format!("exit {code:?}: {:.600}", ran.stderr))
        }
        Some(0) => same(round["output"].as_array().unwrap(), &ran.documents()),
        _ if ran.stderr.contains(cause) => Ok(()),
        _ => Err(format!("the error does not say {cause:?}: {}", ran.stderr)),
    }
}

/// The other cases' published output came from older releases, and their rounds replace it.
#[test]
fn snapshots_that_their_authors_check_match_in_full() {
    let Some(corpus) = shared("corpus") else { return };
    let mut cases = Case::all_in(&corpus);
    cases.retain(|case| {
        case.name.starts_with("sthings-") && case.path.join("expected.yaml").exists()
    });
    let failures = failures(&cases, |case| {
        let expected = yaml::read_file(&case.path.join("expected.yaml")).unwrap();
        let expected: Vec<_> = expected.into_iter().map(|document| document.value).collect();
        let ran = Folder::new()
            .run(case.args(&case.file("xr.yaml"), &["observed", "required", "credentials"]));
        same(&expected, &ran.documents()).map_err(|why| format!("{}: {why}", case.name))
    });
    println!("{} of {} snapshots match", cases.len() - failures.len(), cases.len());
    assert!(!cases.is_empty() && failures.is_empty(), "{}", failures.join("\n"));
}
