//! One API for connection details, whatever the XR's layout.

use crossfn::prelude::*;
use crossfn_test_support::calls::encode_request;

use crate::fixtures::*;

fn publish(_: &Request, rsp: &mut Response) -> Result {
    let db = rsp.compose("db", widget(json!({})))?;
    rsp.set_connection_detail("port", "5432");
    rsp.connection_detail_from("password", db, "attribute.password")
}

#[test]
fn a_v2_xr_gets_a_composed_secret() {
    let rsp = call(app().connection_detail("db", "attribute.password", "hunter2"), publish);
    assert_eq!(
        body(&rsp, "connection-secret"),
        json!({
            "apiVersion": "v1", "kind": "Secret", "type": "connection.crossplane.io/v1alpha1",
            "metadata": {"name": "shop-connection", "namespace": "team"},
            "data": {"port": "NTQzMg==", "password": "aHVudGVyMg=="},
        })
    );
    assert!(rsp.desired_composite().is_none());
    let shown = format!("{rsp:#?} {:#?}", rsp.desired("connection-secret"));
    assert!(!shown.contains("hunter2") && !shown.contains("aHVudGVyMg"), "{shown}");
}

#[test]
fn the_secret_waits_or_is_held_whole() {
    let waiting = call(app(), publish);
    assert_eq!((keys(&waiting), xr_ready(&waiting)), (vec!["db".into()], Some(false)));

    let secret = json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "data": {"password": "b2xk"}});
    let held = call(app().observed("connection-secret", &secret), publish);
    assert_eq!((body(&held, "connection-secret"), xr_ready(&held)), (secret, None));
}

#[test]
fn a_legacy_xr_gets_native_details_and_keeps_those_that_go_missing() {
    let details =
        |rsp: &Response| on_the_wire(rsp)["desired"]["composite"]["connectionDetails"].take();
    let rsp = call(legacy().connection_detail("db", "attribute.password", "new"), publish);
    assert_eq!(
        (details(&rsp), keys(&rsp)),
        (json!({"port": "NTQzMg==", "password": "bmV3"}), vec!["db".into()])
    );

    let xr = json!({"resource": {"metadata": {"name": "shop"}}, "connectionDetails": {"password": "b2xk"}});
    let request = Request::decode(encode_request(&json!({"observed": {"composite": xr}}))).unwrap();
    let held = Function::from_fn(publish).call(&request);
    assert_eq!(details(&held)["password"], "b2xk");
    assert!(held.waiting()[0].is_held());
}

#[test]
fn a_cluster_scoped_xr_must_say_where_its_secret_goes() {
    let request = || {
        let xr = json!({"metadata": {"name": "shop"}, "spec": {"crossplane": {}}});
        Request::builder().composite(xr).connection_detail("db", "attribute.password", "x")
    };
    assert!(call(request(), publish).fatal_message().unwrap().contains("needs a namespace"));
    let rsp = call(request(), |req, rsp| {
        rsp.set_connection_secret("db", Some("infra"));
        publish(req, rsp)
    });
    assert_eq!(
        body(&rsp, "connection-secret")["metadata"],
        json!({"name": "db", "namespace": "infra"})
    );
}
