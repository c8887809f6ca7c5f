//! Any bytes, as an object and as each part of a request.
#![no_main]

use crossfn::internal::{from_struct, pb, to_struct};
use crossfn::prelude::*;
use libfuzzer_sys::fuzz_target;
use prost::Message;

fuzz_target!(|bytes: &[u8]| {
    if let Ok(object) = from_struct(bytes) {
        assert_eq!(from_struct(&to_struct(&object).unwrap()).unwrap(), object);
    }
    answer(bytes.to_vec());

    let object = Some(bytes.to_vec().into());
    let resource = pb::Resource { resource: object.clone(), ..Default::default() };
    let state = pb::State {
        composite: Some(resource.clone()),
        resources: [("held".into(), resource.clone()), ("merged".into(), resource)].into(),
        ..Default::default()
    };
    let mut request =
        pb::RunFunctionRequest { observed: Some(state.clone()), ..Default::default() };
    answer(request.encode_to_vec());
    (request.desired, request.context) = (Some(state), object);
    answer(request.encode_to_vec());
});

/// Whatever is accepted must give a response that another protobuf library can read.
fn answer(request: Vec<u8>) {
    let Ok(request) = Request::decode(request) else { return };
    let response = Function::from_fn(use_everything).call(&request).encode();
    let response = pb::RunFunctionResponse::decode(&response[..]).unwrap();
    let desired = response.desired.unwrap_or_default();
    let resources = desired.resources.into_values().chain(desired.composite);
    for object in resources.filter_map(|resource| resource.resource).chain(response.context) {
        if let Err(error) = prost_types::Struct::decode(object).map_err(|error| error.to_string()) {
            // prost stops at a lesser depth, and refuses a field of the wrong type where Go skips it.
            assert!(error.contains("recursion limit") || error.contains("wire type"), "{error}");
        }
    }
}

fn use_everything(req: &Request, rsp: &mut Response) -> Result {
    req.outline(|object| object.parse().unwrap_or_default());
    for resource in req.observed_resources() {
        let _ = (
            resource.is_healthy(),
            resource.conditions(),
            resource.keys(),
            format!("{resource:?}"),
        );
    }
    let overlay = json!({"apiVersion": "v1", "kind": "A", "spec": {"a": {"b": 1}}});
    let _ = rsp.hold("held", "ever");
    let _ = rsp.compose("merged", overlay);
    let _ = rsp.set_field("merged", "spec.a.c[1]", true);
    let _ = rsp.status_from("a.b", "held", "status.id");
    rsp.set_context("a", 1)
}
