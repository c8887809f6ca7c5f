use crossfn_test_support::calls::fatal_message;
use serde_json::json;

use crate::patches::patch;
use crate::{assert_fatal, call};

#[test]
fn a_failed_patch_names_the_resource_the_index_and_the_fields() {
    let mapping = json!({
        "fromFieldPath": "spec.size",
        "toFieldPath": "spec.class",
        "transforms": [{"type": "map", "map": {"large": 2, "small": 1}}],
    });
    let response = patch(json!({"size": "huge"}), json!({}), mapping);
    let expected = concat!(
        r#"cannot render composed resource "a" "FromCompositeFieldPath" patch at index 0 "#,
        r#"(from spec.size to spec.class): transforms[0] (map) failed on "huge": "#,
        r#"it is not one of the keys ["large", "small"]"#,
    );
    assert_eq!(fatal_message(&response), Some(expected));
}

#[test]
fn a_faulty_input_names_the_field() {
    let faulty = |field| patch(json!({}), json!({}), field);
    let parts = ["invalid Function input: resources[0].patches[0].fromFieldPath: Required value"];
    assert_fatal(&faulty(json!({})), &parts);
    let parts = ["resources[0].patches[0].policy", "mergeOptions"];
    assert_fatal(&faulty(json!({"policy": {"mergeOptions": {}}})), &parts);
    assert_fatal(&faulty(json!({"fromFieldPath": "a", "policy": [null, null]})), &["policy"]);

    let sets = json!([{"name": "s"}, {"name": "t", "patches": [{"type": "Nope"}]}]);
    assert_fatal(&call(json!({"input": {"patchSets": sets}})), &["patchSets[1].patches[0].type"]);
}

#[test]
fn an_unknown_patch_set_is_named() {
    let response = patch(json!({}), json!({}), json!({"type": "PatchSet", "patchSetName": "tags"}));
    assert_fatal(&response, &[r#"resource "a""#, "patches[0]", r#""tags""#]);
}

#[test]
fn a_composed_resources_values_stay_out_of_errors() {
    for transform in [
        json!({"type": "map", "map": {"a": 1}}),
        json!({"type": "convert", "convert": {"toType": "int"}}),
        json!({"type": "convert", "convert": {"toType": "object", "format": "json"}}),
        json!({"type": "string", "string": {"type": "Convert", "convert": "FromBase64"}}),
        json!({"type": "string", "string": {"type": "Regexp", "regexp": {"match": "^$"}}}),
    ] {
        let reading = json!({"type": "ToCompositeFieldPath", "fromFieldPath": "data.p", "transforms": [transform]});
        let response = call(json!({
            "observed": {
                "composite": {"resource": {"kind": "X"}},
                "resources": {"a": {"resource": {"kind": "Secret", "data": {"p": "hunter2"}}}},
            },
            "input": {"resources": [{"name": "a", "base": {"kind": "Secret"}, "patches": [reading]}]},
        }));
        assert_fatal(&response, &["data.p", "failed on a string"]);
        assert!(!response.to_string().contains("hunter2"), "{response}");
    }
}

#[test]
fn a_very_deep_destination_is_refused() {
    let deep = json!({"fromFieldPath": "kind", "toFieldPath": vec!["a"; 100_000].join(".")});
    assert_fatal(&patch(json!({}), json!({}), deep), &["patch at index 0"]);
}
