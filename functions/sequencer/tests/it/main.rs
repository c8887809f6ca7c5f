//! The function, called as Crossplane calls it.
#![allow(clippy::unwrap_used, reason = "a broken fixture should fail the test that uses it")]

mod order;
mod usages;

use crossfn::Request;
use crossfn_test_support::calls::{Replay, assert_fatal, decode_response, encode_request};
use function_sequencer::function;
use serde_json::{Value, json};

fn serve(args: &[String], request: &[u8]) -> Vec<u8> {
    function().with_args(args).unwrap().call(&Request::decode(request).unwrap()).encode()
}

/// Calls the function in protobuf JSON.
fn call(request: Value) -> Value {
    decode_response(&serve(&[], &encode_request(&request)))
}

#[test]
fn answers_recorded_calls_as_upstream_did() {
    let without = |key: &'static str| {
        move |ours: &mut Value| {
            ours["desired"]["resources"].as_object_mut().unwrap().remove(key).unwrap();
        }
    };
    Replay::of("sequencer")
        .differs("usage: a Usage of the other API as the user", without("b-a-usage-a-usage"))
        .differs("usage: a desired Usage as the used one", without("b-guard-usage"))
        .run(serve);
}

#[test]
fn the_ttl_is_a_flag() {
    let request = encode_request(&json!({"desired": {}}));
    let ttl = |flag: &str| decode_response(&serve(&[flag.into()], &request))["meta"]["ttl"].clone();
    assert_eq!([ttl("--ttl=5m"), ttl("--ttl=none")], [json!("300s"), Value::Null]);
}

#[test]
fn the_packaged_crd_is_fresh() {
    crossfn::schema::assert_fresh(function().crd(), "package/input.yaml");
}
