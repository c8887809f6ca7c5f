//! Calls written as protobuf JSON.

use crossfn::Request;
use crossfn_test_support::calls;
use function_go_templating::function;
use serde_json::{Value, json};

pub const XR: &str = "apiVersion: example.org/v1\nkind: App\n";
pub const META: &str = "apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1\n";

/// A request with an observed XR and this input.
pub fn request(input: Value) -> Value {
    let xr = json!({"apiVersion": "example.org/v1", "kind": "App", "spec": {"region": "eu"}});
    json!({"input": input, "observed": {"composite": {"resource": xr}}})
}

pub fn inline(template: &str) -> Value {
    request(json!({"source": "Inline", "inline": {"template": template}}))
}

pub fn call_with(args: &[&str], request: &Value) -> Value {
    send(args, &calls::encode_request(request))
}

pub fn send(args: &[&str], request: &[u8]) -> Value {
    let function = function().with_args(args).unwrap();
    calls::decode_response(&function.call(&Request::decode(request).unwrap()).encode())
}

pub fn call(request: &Value) -> Value {
    call_with(&[], request)
}

/// Five lines that start a composed resource, then `body`.
pub fn resource(name: &str, body: &str) -> String {
    format!(
        "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  annotations:\n    \
         {{{{ setResourceNameAnnotation {name:?} }}}}\n{body}"
    )
}

/// A resource of a response that has no results.
#[track_caller]
pub fn composed(response: &Value, name: &str) -> Value {
    assert_eq!(response["results"], Value::Null);
    response["desired"]["resources"][name]["resource"].clone()
}

/// The resource that has `body` as its template.
#[track_caller]
pub fn rendered(body: &str) -> Value {
    composed(&call(&inline(&resource("a", body))), "a")
}

/// Checks that the response is fatal and says `part`, and gives its whole message.
#[track_caller]
pub fn fatal(response: &Value, part: &str) -> String {
    let message = calls::fatal_message(response).unwrap_or_else(|| panic!("not fatal: {response}"));
    assert!(message.contains(part), "{message}");
    message.to_owned()
}
