//! Any text as a Go template, parsed and run.
#![no_main]

use function_go_templating::internal::{parses, render};
use libfuzzer_sys::fuzz_target;
use serde_json::json;

fuzz_target!(|template: &str| {
    parses(template, "[[", "]]");
    let data =
        json!({"s": "héllo", "n": 3, "f": 1.5, "l": ["b", 1, null], "m": {"a": {"b": true}}});
    render(template, &data);
});
