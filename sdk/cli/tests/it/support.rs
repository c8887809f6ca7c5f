//! Runs the built command in a scratch folder.

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Output};

use crossfn_kube::yaml;
use serde_json::{Value, json};
use tempfile::TempDir;

pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Writes a file, and makes the folders above it.
    pub fn write(&self, name: &str, text: impl ToString) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text.to_string()).unwrap();
        self
    }

    /// The command, in this folder, and cut off from the machine's Docker and its logins.
    pub fn command(&self) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_crossfn"));
        command.current_dir(self.0.path());
        command.env("DOCKER_HOST", format!("unix://{}", self.path("no-docker.sock").display()));
        command.env("DOCKER_CONFIG", self.path("docker"));
        command.env("REGISTRY_AUTH_FILE", self.path("auth.json"));
        command.env("CROSSFN_CACHE", self.path(".cache"));
        command
    }

    pub fn run(&self, args: impl IntoIterator<Item: AsRef<OsStr>>) -> Ran {
        self.command().args(args).output().unwrap().into()
    }
}

/// A command that has ended.
#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Ran {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            code: output.status.code(),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }
}

impl Ran {
    /// The documents on stdout of a command that must have succeeded.
    #[track_caller]
    pub fn documents(&self) -> Vec<Value> {
        assert_eq!(self.code, Some(0), "{}", self.stderr);
        yaml::values(&self.stdout).unwrap()
    }

    /// Checks the exit status, and that stderr holds each of `parts`.
    #[track_caller]
    pub fn expect(&self, code: i32, parts: &[&str]) -> &Self {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        for part in parts {
            assert!(self.stderr.contains(part), "no {part:?} in:\n{}", self.stderr);
        }
        self
    }
}

/// A Composition for `App`: this Go template, and then auto-ready.
pub fn composition(template: &str) -> Value {
    let input = json!({
        "apiVersion": "gotemplating.fn.crossplane.io/v1beta1",
        "kind": "GoTemplate",
        "source": "Inline",
        "inline": {"template": template},
    });
    json!({
        "apiVersion": "apiextensions.crossplane.io/v1",
        "kind": "Composition",
        "metadata": {"name": "app"},
        "spec": {
            "compositeTypeRef": {"apiVersion": "example.org/v1", "kind": "App"},
            "mode": "Pipeline",
            "pipeline": [
                {"step": "compose", "functionRef": {"name": "function-go-templating"}, "input": input},
                {"step": "ready", "functionRef": {"name": "function-auto-ready"}},
            ],
        },
    })
}
