use serde_json::{Value, json};

use crate::assert_fatal;
use crate::patches::{patch, spec};

fn run(input: Value, transforms: &[Value]) -> Value {
    let transforming = json!({"fromFieldPath": "spec.x", "transforms": transforms});
    patch(json!({"x": input}), json!({"x": "old"}), transforming)
}

#[track_caller]
fn result(input: impl Into<Value>, transforms: &[Value]) -> Value {
    spec(&run(input.into(), transforms)).get("x").unwrap().clone()
}

fn string(operation: Value) -> Value {
    json!({"type": "string", "string": operation})
}

fn format(fmt: &str) -> Value {
    string(json!({"type": "Format", "fmt": fmt}))
}

fn convert(to: &str) -> Value {
    json!({"type": "convert", "convert": {"toType": to}})
}

#[test]
fn observed_numbers_are_floats_until_converted() {
    assert_eq!(result(5432, &[format("%d")]), "%!d(float64=5432)");
    assert_eq!(result(5432, &[convert("int64"), format("%d")]), "5432");
    assert_eq!(result(123456789012_i64, &[format("id-%v")]), "id-1.23456789012e+11");
    assert_eq!(result(123456789012_i64, &[convert("string")]), "123456789012");
    // A tie between two shortest forms goes to the even digit.
    assert_eq!(result(2_f64.powi(50) + 0.25, &[convert("string")]), "1125899906842624.2");
}

#[test]
fn join_leaves_most_of_a_long_separator_at_the_end() {
    let join = string(json!({"type": "Join", "join": {"separator": ", "}}));
    assert_eq!(result(["a", "b"], &[join]), "a, b,");
}

#[test]
fn a_clamp_compares_the_truncated_input() {
    let clamp = [json!({"type": "math", "math": {"type": "ClampMax", "clampMax": 10}})];
    assert_eq!(result(10.9, &clamp), 10.9);
    assert_eq!(result(11.2, &clamp), 10);
}

#[test]
fn only_one_is_true() {
    assert_eq!(result(2, &[convert("bool")]), false);
    assert_eq!(result(1, &[convert("bool")]), true);
}

#[test]
fn a_match_that_finds_nothing_writes_null() {
    let patterns = json!([{"type": "literal", "literal": "y", "result": 1}]);
    assert_eq!(
        result("x", &[json!({"type": "match", "match": {"patterns": patterns}})]),
        json!(null)
    );
}

#[test]
fn a_hash_is_of_a_strings_bytes_or_of_json() {
    let hash = |name| [string(json!({"type": "Convert", "convert": name}))];
    assert_eq!(result("abc", &hash("ToAdler32")), "38600999");
    assert_eq!(result(3, &hash("ToSha256")), result("3", &hash("ToSha256")));
}

#[test]
fn an_integer_past_a_double_is_rounded_when_written() {
    assert_eq!(result("9007199254740993", &[convert("int")]), 9007199254740992_i64);
}

#[test]
fn a_string_cannot_grow_without_bound() {
    let grow =
        string(json!({"type": "Replace", "replace": {"search": "a", "replace": "a".repeat(3000)}}));
    assert_fatal(&run("a".into(), &[grow.clone(), grow]), &["transforms[1]", "limit of 4 MiB"]);
}
