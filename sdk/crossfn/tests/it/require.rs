//! Requirements: not fetched, absent and found are distinct, and none of them deletes anything.

use crossfn::prelude::*;
use crossfn_test_support::calls::encode_request;

use crate::fixtures::*;

const NONE: [Value; 0] = [];

fn config(namespace: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "tags", "namespace": namespace}})
}

fn selector() -> Selector {
    Selector::new("v1", "ConfigMap").named("tags").namespace("team")
}

fn compose(_: &Request, rsp: &mut Response) -> Result {
    rsp.compose("early", widget(json!({})))?;
    let config: Value = rsp.require("tags", selector()).one()?;
    rsp.compose("db", widget(config["metadata"]["namespace"].clone())).map(drop)
}

#[test]
fn both_generations_of_the_field_ask_the_same_on_every_call() {
    let asked = |request| on_the_wire(&call(request, compose))["requirements"].take();
    let tags = json!({"tags": {"apiVersion": "v1", "kind": "ConfigMap", "matchName": "tags", "namespace": "team"}});
    assert_eq!(asked(app()), json!({"resources": tags, "extraResources": tags}));
    assert_eq!(asked(app().required("tags", [config("team")])), asked(app()));
}

#[test]
fn an_unanswered_or_absent_requirement_holds_everything() {
    let existing = || {
        let status = json!({"id": "kept", "conditions": [{"type": "Ready", "status": "True"}]});
        Request::builder()
            .composite(xr(status))
            .observed("db", live("db"))
            .desired("earlier", widget(json!({})))
    };
    let tags = r#"ConfigMap "tags" in namespace "team""#;
    let cases = [
        (existing(), format!("the step waits for Crossplane to fetch {tags}")),
        (
            existing().required("tags", NONE),
            format!("the step waits for {tags}, which does not exist"),
        ),
    ];
    for (request, message) in cases {
        let rsp = call(request, compose);
        assert_eq!((rsp.fatal_message(), keys(&rsp)), (None, vec!["db".into(), "earlier".into()]));
        assert_eq!(body(&rsp, "db")["spec"], json!({"size": 1}));
        assert_eq!(
            (status(&rsp), xr_ready(&rsp), ready(&rsp, "db")),
            (Some(json!({"id": "kept"})), Some(false), Some(false))
        );
        assert_eq!(condition(&rsp, "NeedsMet"), Some(("False", "Waiting", &*message)));
    }
}

#[test]
fn inside_a_closure_only_that_resource_waits() {
    let rsp = call(app(), |_, rsp| {
        let tags = rsp.require("tags", selector());
        rsp.compose("vpc", widget(json!({})))?;
        rsp.compose_with("db", |_| Ok(widget(tags.one()?))).map(drop)
    });
    assert_eq!((keys(&rsp), rsp.waiting()[0].key()), (vec!["vpc".into()], Some("db")));
}

#[test]
fn answers_from_crossplane_v1_are_filtered_by_namespace() {
    let items = ["other", "team"].map(|namespace| json!({"resource": config(namespace)}));
    let request = json!({"observed": {}, "extraResources": {"tags": {"items": items}}});
    let rsp = Function::from_fn(compose).call(&Request::decode(encode_request(&request)).unwrap());
    assert_eq!(body(&rsp, "db")["spec"], "team");
}

#[test]
fn optional_many_and_schemas() {
    let request = app()
        .required("none", NONE)
        .required("two", [config("a"), config("b")])
        .schema("known", json!({"type": "object"}));
    let rsp = call(request, |_, rsp| {
        let labelled = || Selector::new("v1", "ConfigMap").labels([("team", "a")]);
        let (none, two) = (rsp.require("none", labelled()), rsp.require("two", labelled()));
        assert_eq!((none.optional::<Value>()?, two.all::<Value>()?.len()), (None, 2));
        assert_eq!(
            rsp.require_schema("known", "v1", "Pod").get()?.unwrap().field::<&str>("type")?,
            "object"
        );
        assert!(!rsp.require_schema("later", "v1", "Pod").is_fetched());
        Ok(two.one::<Value>().map(drop)?)
    });
    assert_eq!(
        rsp.fatal_message(),
        Some(r#"expected one ConfigMap with labels {"team": "a"}, found 2"#)
    );
}

#[test]
fn an_operation_asks_but_does_not_wait() {
    assert_eq!(call(Request::builder(), compose).fatal_message(), None);
    let absent = call(Request::builder().required("tags", NONE), compose);
    assert!(absent.fatal_message().unwrap().ends_with("which does not exist"));
}
