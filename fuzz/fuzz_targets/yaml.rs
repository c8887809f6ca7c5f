//! Any bytes as a YAML file. What is read must survive being written and read again.
#![no_main]

use crossfn_kube::yaml;
use libfuzzer_sys::fuzz_target;
use serde_json::{Value, json};

fuzz_target!(|bytes: &[u8]| {
    match yaml::read("fuzz.yaml", bytes) {
        Ok(documents) => documents.iter().for_each(|document| {
            let _ = document.error("a.b[0]", "wrong").to_string();
            assert_survives(&document.value);
        }),
        Err(error) => drop(error.to_string()),
    }
    if let Ok(text) = str::from_utf8(bytes) {
        assert_survives(&json!({text: [text]}));
        if let Ok(node) = yaml::v3::from_str(text) {
            yaml::v3::to_string(&node);
        }
    }
});

fn assert_survives(value: &Value) {
    let written = yaml::to_string(value);
    assert_eq!(
        &yaml::read_value("written.yaml", written.as_bytes()).unwrap().value,
        value,
        "{written}"
    );
}
