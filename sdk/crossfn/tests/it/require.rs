//! Requirements: not fetched, absent and found are distinct, and none of them deletes anything.

use crossfn::RequestBuilder;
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

fn existing() -> RequestBuilder {
    let status = json!({"id": "kept", "conditions": [{"type": "Ready", "status": "True"}]});
    let request = Request::builder().composite(xr(status)).observed("db", live("db"));
    request.desired("earlier", widget(json!({})))
}

#[test]
fn an_unanswered_requirement_holds_everything() {
    let rsp = call(existing(), compose);
    assert_eq!((rsp.fatal_message(), keys(&rsp)), (None, vec!["db".into(), "earlier".into()]));
    assert_eq!(body(&rsp, "db")["spec"], json!({"size": 1}));
    assert_eq!(
        (status(&rsp), xr_ready(&rsp), ready(&rsp, "db")),
        (Some(json!({"id": "kept"})), Some(false), Some(false))
    );
    let message = r#"the step waits for Crossplane to fetch ConfigMap "tags" in namespace "team""#;
    assert_eq!(condition(&rsp, "NeedsMet"), Some(("False", "Waiting", message)));
}

#[test]
fn an_absent_requirement_stops_the_pipeline() {
    assert_eq!(
        call(existing().required("tags", NONE), compose).fatal_message(),
        Some(r#"the step needs ConfigMap "tags" in namespace "team", which does not exist"#)
    );
}

#[test]
fn one_name_for_two_selectors_is_an_error() {
    let rsp = call(app().required("tags", [config("team")]), |_, rsp| {
        rsp.require("tags", selector()).one::<Value>()?;
        rsp.require("tags", selector()).one::<Value>()?;
        Ok(rsp.require("tags", selector().named("other")).one::<Value>().map(drop)?)
    });
    assert_eq!(
        rsp.fatal_message(),
        Some(r#"cannot require two things as "tags"; give each its own name"#)
    );
}

#[test]
fn inside_a_closure_only_that_resource_waits() {
    for request in [app(), app().required("tags", NONE)] {
        let rsp = call(request, |_, rsp| {
            let tags = rsp.require("tags", selector());
            rsp.compose("vpc", widget(json!({})))?;
            rsp.compose_with("db", |_| Ok(widget(tags.one()?))).map(drop)
        });
        assert_eq!((keys(&rsp), rsp.waiting()[0].key()), (vec!["vpc".into()], Some("db")));
    }
}

#[test]
fn answers_from_crossplane_v1_are_filtered_by_namespace() {
    let items = ["other", "team"].map(|namespace| json!({"resource": config(namespace)}));
    let request = json!({"observed": {}, "extraResources": {"tags": {"items": items}}});
    let rsp = Function::from_fn(compose).call(&Request::decode(encode_request(&request)).unwrap());
    assert_eq!(body(&rsp, "db")["spec"], "team");
}

#[test]
fn what_crossplane_v1_cannot_find_is_not_taken_to_be_absent() {
    let read = |selector: Selector, fields: &[&str]| {
        let mut request = json!({"observed": {}});
        fields.iter().for_each(|field| request[field] = json!({"tags": {}}));
        let function = Function::from_fn(move |_, rsp| {
            let tags: Option<Value> = rsp.require("tags", selector.clone()).optional()?;
            rsp.compose("db", widget(json!(tags.is_some()))).map(drop)
        });
        function.call(&Request::decode(encode_request(&request)).unwrap())
    };
    let (v1, v2) = (["extraResources"], ["extraResources", "requiredResources"]);
    assert_eq!(
        read(selector(), &v1).fatal_message().unwrap(),
        r#"the step needs ConfigMap "tags" in namespace "team", which Crossplane v1 can find only by its labels"#
    );

    let by_labels = selector().labels([("role", "tags")]);
    let cluster_scoped = Selector::new("v1", "Namespace").named("team");
    for rsp in [read(selector(), &v2), read(by_labels, &v1), read(cluster_scoped, &v1)] {
        assert_eq!((&body(&rsp, "db")["spec"], rsp.results().len()), (&json!(false), 0));
    }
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
