//! Upstream's surprises, which Compositions rest on.

use serde_json::{Value, json};

use crate::support::*;

#[test]
fn an_absent_field_prints_no_value() {
    assert_eq!(
        rendered("region: {{ .observed.composite.resource.spec.nope }}")["region"],
        "<no value>"
    );
}

#[test]
fn before_anything_exists_index_fails_but_a_field_does_not() {
    fatal(&call(&inline(r#"{{ index .observed.resources "db" }}"#)), "index of untyped nil");
    assert_eq!(rendered("db: {{ .observed.resources.db }}")["db"], "<no value>");
}

#[test]
fn the_word_no_is_false_unless_quoted() {
    assert_eq!(rendered(r#"country: {{ "no" }}"#)["country"], false);
    assert_eq!(rendered(r#"country: {{ "no" | quote }}"#)["country"], "no");
}

#[test]
fn ready_must_be_quoted() {
    let ready = |value| {
        call(&inline(&resource("a", &format!("    gotemplating.fn.crossplane.io/ready: {value}"))))
    };
    fatal(&ready("True"), "ready]: must be a string");
    assert_eq!(ready(r#""True""#)["desired"]["resources"]["a"]["ready"], "READY_TRUE");
}

#[test]
fn a_name_of_digits_reads_as_a_number() {
    fatal(&call(&inline(&resource("7", ""))), "composition-resource-name]: must be a string");
}

#[test]
fn statuses_merge_objects_and_replace_lists() {
    let text =
        format!("{XR}status: {{l: [1], m: {{a: 1}}}}\n---\n{XR}status: {{l: [], m: {{b: 2}}}}");
    let expected = json!({"status": {"l": [], "m": {"a": 1, "b": 2}}});
    assert_eq!(call(&inline(&text))["desired"]["composite"]["resource"], expected);
}

#[test]
fn a_null_connection_detail_voids_them_all_but_no_value_is_empty() {
    let details = |b: &str| {
        let response = call(&inline(&format!(
            "{META}kind: CompositeConnectionDetails\ndata: {{a: eA==, b: {b}}}"
        )));
        assert_eq!(response["results"], Value::Null);
        response["desired"]["composite"]["connectionDetails"].clone()
    };
    assert_eq!(details(""), Value::Null);
    assert_eq!(details("{{ .nope }} "), json!({"a": "eA==", "b": ""}));
}

#[test]
fn a_printed_map_is_a_string() {
    assert_eq!(rendered(r#"tags: {{ dict "a" 1 }}"#)["tags"], "map[a:1]");
}

#[test]
fn trimming_before_a_separator_joins_two_documents() {
    let text = resource("first", "v: {{ \"a\" -}}\n---\n") + &resource("second", "");
    let response = call(&inline(&text));
    assert_eq!(composed(&response, "first"), Value::Null);
    assert_eq!(composed(&response, "second")["v"], "a---");
}

#[test]
fn only_white_space_adds_nothing() {
    let response = call(&inline(" {{/* nothing */}}\n"));
    assert_eq!(response["results"], Value::Null);
    assert_eq!(response["desired"], json!({"composite": {"resource": {}}}));
}

#[test]
fn an_integer_too_large_for_a_double_is_rounded() {
    assert_eq!(rendered("id: 9007199254740993")["id"], 9_007_199_254_740_992_i64);
}

#[test]
fn the_same_text_is_parsed_anew_for_other_delimiters() {
    let text = "kind: App\napiVersion: example.org/v1\nstatus: {a: '{{ 1 }} [[ 2 ]]'}";
    let status =
        |request: &Value| call(request)["desired"]["composite"]["resource"]["status"]["a"].clone();
    let mut request = inline(text);
    assert_eq!(status(&request), "1 [[ 2 ]]");
    request["input"]["delims"] = json!({"left": "[[", "right": "]]"});
    assert_eq!(status(&request), "{{ 1 }} 2");
}

#[test]
fn the_seed_flag_makes_calls_repeat() {
    let request =
        inline(&resource("a", r#"v: x{{ randAlphaNum 20 }}{{ randomChoice "a" "b" "c" }}"#));
    let value = |args| composed(&call_with(args, &request), "a")["v"].clone();
    assert_eq!(value(&["--seed", "7"]), value(&["--seed", "7"]));
    assert_ne!(value(&["--seed", "7"]), value(&["--seed", "8"]));
    assert_ne!(value(&[]), value(&[]));
}
