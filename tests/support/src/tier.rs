//! The second tier: tests that need reference data or programs beyond Rust.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

/// The root of this repository.
pub fn checkout() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).unwrap()
}

/// A path in the reference data, or `None` after saying that this test is skipped.
pub fn shared(path: &str) -> Option<PathBuf> {
    folder_from("CROSSFN_SHARED").map(|root| root.join(path))
}

/// What `.ci/install-tools` installed, or `None` after saying that this test is skipped.
pub fn tools() -> Option<Tools> {
    folder_from("CROSSFN_TOOLS").map(|root| Tools { root })
}

/// The programs of the second tier.
pub struct Tools {
    root: PathBuf,
}

impl Tools {
    /// A path in the tools folder, such as `bin/kubectl` or `python/bin/python`.
    pub fn path(&self, path: &str) -> PathBuf {
        self.root.join(path)
    }
}

/// Every line of a JSON Lines file.
pub fn json_lines(path: &Path) -> Vec<Value> {
    let text = std::fs::read_to_string(path).unwrap();
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// Runs `body` in a network namespace that has only loopback, by running the current test again
/// in a child process. For programs that listen on every interface or on fixed ports.
pub fn in_own_network(body: impl FnOnce()) {
    const INSIDE: &str = "CROSSFN_TEST_IN_OWN_NETWORK";
    if std::env::var_os(INSIDE).is_some() {
        return body();
    }
    let output = Command::new("unshare")
        .args(["-n", "sh", "-c", r#"ip link set lo up && exec "$@""#, "sh"])
        .arg(std::env::current_exe().unwrap())
        .args([&current_test(), "--exact", "--include-ignored", "--nocapture"])
        .env(INSIDE, "1")
        .output()
        .unwrap();
    let stdout = String::from_utf8_lossy(&output.stdout);
    print!("{stdout}{}", String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success() && stdout.contains(" 1 passed"), "failed in its own network");
}

fn folder_from(variable: &str) -> Option<PathBuf> {
    let folder = std::env::var_os(variable).map(PathBuf::from);
    if folder.is_none() {
        // Not `eprintln!`, which the test runner hides for a test that passes.
        let notice = format!("skipped {}: {variable} is not set\n", current_test());
        std::io::stderr().write_all(notice.as_bytes()).unwrap();
    }
    folder
}

fn current_test() -> String {
    std::thread::current().name().unwrap().to_owned()
}
