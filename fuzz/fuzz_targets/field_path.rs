//! Any text as a field path.
#![no_main]

use crossfn::{FieldPath, Request};
use libfuzzer_sys::fuzz_target;
use serde_json::{Value, json};

fuzz_target!(|text: &str| {
    let Ok(path) = FieldPath::parse(text) else { return };
    let _ = path.to_string();
    let mut object = json!({"a": {"b": [1, null, {"c": "d"}], "e.f": null}, "*": [[]], "0": true});

    let request = Request::builder().composite(&object).build().unwrap();
    let from_wire = request.observed_composite().unwrap().field::<Value>(&path);
    assert_eq!(from_wire.as_ref().ok(), path.field(&object).ok());
    for found in path.expand(&object).unwrap_or_default() {
        found.field(&object).unwrap();
    }
    if path.set(&mut object, json!("set")).is_ok() && !path.segments().is_empty() {
        assert_eq!(path.field(&object).unwrap(), "set");
        path.remove(&mut object).unwrap();
        assert_ne!(path.field(&object).ok(), Some(&json!("set")));
    }
});
