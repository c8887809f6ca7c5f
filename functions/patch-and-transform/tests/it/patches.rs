use serde_json::{Value, json};

use crate::{assert_fatal, call};

/// Composes one resource, `a`, whose base has the spec `base`, for an XR with the spec `xr`.
pub fn patch(xr: Value, base: Value, patch: Value) -> Value {
    call(json!({
        "observed": {"composite": {"resource": {"apiVersion": "e/v1", "kind": "X", "spec": xr}}},
        "input": {
            "resources": [{"name": "a", "base": {"kind": "A", "spec": base}, "patches": [patch]}],
        },
    }))
}

#[track_caller]
pub fn spec(response: &Value) -> &Value {
    assert_eq!(response["results"], Value::Null);
    &response["desired"]["resources"]["a"]["resource"]["spec"]
}

fn merged(old: Value, new: Value, policy: &str) -> Value {
    let merge = json!({"fromFieldPath": "spec.x", "policy": {"toFieldPath": policy}});
    spec(&patch(json!({"x": new}), json!({"x": old}), merge))["x"].clone()
}

fn write(base: Value, path: &str) -> Value {
    patch(json!({"x": "c"}), base, json!({"fromFieldPath": "spec.x", "toFieldPath": path}))
}

#[test]
fn merging_keeps_only_values_that_are_not_empty() {
    let result = merged(json!({"a": 0, "b": "x"}), json!({"a": 5, "b": "y"}), "MergeObjects");
    assert_eq!(result, json!({"a": 5, "b": "x"}));
    let result = merged(json!({"o": {}}), json!({"o": {"a": null}}), "MergeObjects");
    assert_eq!(result, json!({"o": {"a": null}}));
}

#[test]
fn appending_drops_duplicates_only_at_the_top() {
    let append = |old, new| merged(old, new, "ForceMergeObjectsAppendArrays");
    assert_eq!(append(json!([1]), json!([1, 2])), json!([1, 2]));
    assert_eq!(append(json!({"l": [1]}), json!({"l": [1, 2]})), json!({"l": [1, 1, 2]}));
}

#[test]
fn an_earlier_steps_numbers_are_duplicates_only_after_a_write() {
    let append = json!({"fromFieldPath": "spec.ports", "policy": {"toFieldPath": "AppendArray"}});
    let ports = |patches| {
        let xr = json!({"kind": "X", "spec": {"ports": [80, 443]}});
        let response = call(json!({
            "observed": {"composite": {"resource": xr}},
            "desired": {"resources": {"a": {"resource": {"kind": "A", "spec": {"ports": [80]}}}}},
            "input": {"resources": [{"name": "a", "patches": patches}]},
        }));
        spec(&response)["ports"].clone()
    };
    assert_eq!(ports(json!([append])), json!([80, 80, 443]));
    assert_eq!(ports(json!([{"fromFieldPath": "kind"}, append])), json!([80, 443]));
}

#[test]
fn a_wildcard_writes_only_fields_that_are_there() {
    let response = write(json!({"rules": [{"cidr": ""}, {}]}), "spec.rules[*].cidr");
    assert_eq!(spec(&response), &json!({"rules": [{"cidr": "c"}, {}]}));
    assert_fatal(&write(json!({"rules": [{}]}), "spec.rules[*].cidr"), &["matches no field"]);
}

#[test]
fn a_wildcard_over_a_star_key_is_fatal() {
    assert_fatal(&write(json!({"m": {"*": "a"}}), "spec.m[*]"), &["spec.m[*]"]);
}

#[test]
fn a_null_field_on_the_way_is_fatal() {
    let response = write(json!({"forProvider": null}), "spec.forProvider.region");
    assert_fatal(&response, &["spec.forProvider"]);
}

#[test]
fn a_new_list_is_padded() {
    assert_eq!(spec(&write(json!({}), "spec.items[2]")), &json!({"items": [null, null, "c"]}));
}

#[test]
fn a_required_read_of_a_new_resource_is_skipped_silently() {
    let required = json!({
        "type": "ToCompositeFieldPath",
        "fromFieldPath": "status.id",
        "policy": {"fromFieldPath": "Required"},
    });
    assert_eq!(spec(&patch(json!({}), json!({"a": 1}), required)), &json!({"a": 1}));
}
