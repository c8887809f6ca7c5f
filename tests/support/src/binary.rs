//! The workspace's own programs, for tests in other crates.

use std::path::PathBuf;
use std::process::Command;

use serde_json::Value;

/// Builds one of the workspace's binaries if it is stale, and returns its path.
pub fn binary(name: &str) -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    // Cargo sets these for a test, and build scripts that watch them would run again.
    for (key, _) in std::env::vars() {
        if key.starts_with("CARGO_PKG_") || key.starts_with("CARGO_MANIFEST_") {
            cargo.env_remove(key);
        }
    }
    let output = cargo
        .args(["build", "--workspace", "--message-format=json-render-diagnostics", "--bin", name])
        // This turns on the dev-dependencies' features, so that what `cargo test` built is fresh.
        .arg("--examples")
        .current_dir(crate::checkout())
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>();
    let built = messages.filter_map(|message| Some(message.ok()?["executable"].as_str()?.into()));
    built.last().unwrap()
}
