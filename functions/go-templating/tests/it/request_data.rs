//! The request is decoded only as far as the template reads it.

use crossfn_test_support::calls::encode_request;
use serde_json::{Value, json};

use crate::support::*;

/// Calls with an observed resource whose `spec` holds a string that is not UTF-8.
fn call_with_a_malformed_spec(body: &str) -> Value {
    let mut request = inline(&resource("a", body));
    let db = json!({"spec": {"name": "BROKEN"}, "status": {"id": "db-1"}});
    request["observed"]["resources"] = json!({"db": {"resource": db}});
    let mut bytes = encode_request(&request);
    let at = bytes.windows(6).position(|window| window == b"BROKEN").unwrap();
    bytes[at] = 0xff;
    send(&[], &bytes)
}

#[test]
fn what_is_not_read_is_not_decoded() {
    for db in [".observed.resources.db.resource", r#"(getComposedResource . "db")"#] {
        let response = call_with_a_malformed_spec(&format!("id: {{{{ {db}.status.id }}}}"));
        assert_eq!(composed(&response, "a")["id"], "db-1");
    }
}

#[test]
fn what_cannot_be_decoded_is_fatal_and_never_absent() {
    let response =
        call_with_a_malformed_spec("{{ if .observed.resources.db.resource.spec }}{{ end }}");
    fatal(&response, r#"observed resource "db""#);
}

#[test]
fn a_wide_object_reads_like_a_narrow_one() {
    for width in [2, 100] {
        let spec: Value =
            (0..width).map(|n| (format!("k{n}"), json!({"a.b": [n, null]}))).collect();
        let mut request =
            inline(&resource("a", "spec: {{ toJson .observed.composite.resource.spec }}"));
        request["observed"]["composite"]["resource"]["spec"] = spec.clone();
        assert_eq!(composed(&call(&request), "a")["spec"], spec);
    }
}

#[test]
fn a_copy_does_not_see_later_changes_to_the_original() {
    let body = r#"{{ $before := getCompositeResource . }}
{{- $_ := set .observed.composite.resource.spec "region" "us" }}
regions: [{{ $before.spec.region }}, {{ (getCompositeResource .).spec.region }}]"#;
    assert_eq!(rendered(body)["regions"], json!(["eu", "us"]));
}
