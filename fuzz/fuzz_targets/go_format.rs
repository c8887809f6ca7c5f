//! Any bytes as a format, a number, a duration and a regular expression of Go's.
#![no_main]

use crossfn_kube::go::{Numbers, Value, duration, fmt, regex, strconv};
use libfuzzer_sys::fuzz_target;
use serde_json::json;

fuzz_target!(|input: (f64, i64, &[u8])| {
    let (float, integer, bytes) = input;
    let object = json!({"a": [1.5, null, "é"], "b": {}});
    let args = [
        Value::from(integer),
        Value::from(float),
        Value::from(bytes),
        Value::from_json(&object, Numbers::Float64),
        Value::from(true),
        Value::NIL,
    ];
    fmt::sprintf(bytes, &args);

    let printed = String::from_utf8(fmt::text(&Value::from(float))).unwrap();
    assert!(float.is_nan() || strconv::parse_float(&printed) == Some(float), "{printed}");
    assert_eq!(duration::parse(&duration::format(integer)).unwrap(), integer);

    if let Ok(text) = str::from_utf8(bytes) {
        let _ = (strconv::parse_float(text), strconv::parse_int(text), duration::parse(text));
        if let Ok(pattern) = regex::Regex::new(text) {
            pattern.replace_all(text, text);
        }
    }
});
