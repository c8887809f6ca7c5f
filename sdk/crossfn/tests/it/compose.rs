//! Errors change nothing, earlier steps are safe, and only what was set is sent.

use std::time::Duration;

use crossfn::Verbatim;
use crossfn::prelude::*;

use crate::fixtures::*;

fn refusal(resource: Value) -> String {
    let rsp = call(app(), move |_, rsp| rsp.compose("a", &resource).map(drop));
    rsp.fatal_message().unwrap().into()
}

#[test]
fn an_error_or_a_panic_returns_the_incoming_state() {
    let request = || app().desired("earlier", widget(json!({}))).context("kept", 1);
    let untouched = on_the_wire(&call(request(), |_, _| Ok(())));
    let endings: [fn(&mut Response) -> Result; 3] = [
        |_| bail!("broken"),
        |_| panic!("broken"),
        |rsp| {
            rsp.fatal("broken");
            Ok(())
        },
    ];
    for ending in endings {
        let rsp = call(request(), move |_, rsp| {
            rsp.remove("earlier");
            rsp.compose("half", widget(json!({})))?;
            rsp.set_status(json!({"half": true}))?;
            rsp.set_context("kept", 2)?;
            rsp.require("half", Selector::new("v1", "ConfigMap"));
            ending(rsp)
        });
        let mut sent = on_the_wire(&rsp);
        let results = sent.as_object_mut().unwrap().remove("results").unwrap();
        assert_eq!(results[0]["severity"], "SEVERITY_FATAL");
        assert_eq!(sent, untouched);
    }
}

#[test]
fn only_an_explicit_fatal_result_keeps_conditions() {
    let run = |explicit: bool| {
        call(app(), move |_, rsp| {
            rsp.set_condition("Quota", false, "Exceeded");
            if !explicit {
                bail!("over quota");
            }
            rsp.fatal("over quota").with_reason("Quota").for_claim();
            Ok(())
        })
    };
    assert_eq!(condition(&run(false), "Quota"), None);
    assert_eq!(condition(&run(true), "Quota"), Some(("False", "Exceeded", "")));
    assert_eq!(on_the_wire(&run(true))["results"][0]["target"], "TARGET_COMPOSITE_AND_CLAIM");
}

#[test]
fn composing_onto_an_earlier_step_merges_deeply() {
    let earlier = widget(json!({"tags": {"a": "1"}, "zones": [1, 2], "size": 1, "note": null}));
    let rsp = call(app().desired("w", earlier), |_, rsp| {
        rsp.compose("w", json!({"spec": {"tags": {"b": "2"}, "zones": [3], "size": null}}))
            .map(drop)
    });
    let spec = json!({"tags": {"a": "1", "b": "2"}, "zones": [3], "size": 1, "note": null});
    assert_eq!(body(&rsp, "w"), widget(spec));
}

#[test]
fn replacing_editing_and_removing_are_calls_of_their_own() {
    let earlier = widget(json!({"old": 1, "gone": 2}));
    let request =
        app().desired("a", &earlier).ready("a", true).desired("b", &earlier).desired("c", &earlier);
    let rsp = call(request, |_, rsp| {
        rsp.replace("a", widget(json!({"new": 1})))?;
        rsp.remove_field("b", "spec.gone")?;
        rsp.set_field("b", "spec.list[1]", "x")?;
        rsp.set_external_name("b", "real")?;
        assert!(rsp.remove("c") && !rsp.remove("c"));
        Ok(())
    });
    assert_eq!(keys(&rsp), ["a", "b"]);
    assert_eq!((body(&rsp, "a"), ready(&rsp, "a")), (widget(json!({"new": 1})), None));
    assert_eq!(body(&rsp, "b")["spec"], json!({"old": 1, "list": [null, "x"]}));
    assert_eq!(rsp.desired("b").unwrap().external_name(), Some("real"));
}

#[test]
fn composing_a_key_twice_is_an_error() {
    let rsp = call(app(), |_, rsp| {
        rsp.compose("a", widget(json!({})))?;
        needing(rsp, "a", &["b"])
    });
    assert!(rsp.fatal_message().unwrap().starts_with(r#"cannot compose "a" twice"#));
}

#[test]
fn what_crossplane_would_get_silently_wrong_is_refused() {
    let meta = |metadata| with(widget(json!({})), json!({"metadata": metadata}));
    assert_eq!(
        refusal(meta(json!({"labels": {"example.org/size": 3}}))),
        r#"cannot compose "a": metadata.labels[example.org/size]: the value must be a string"#
    );
    assert!(
        refusal(meta(json!({"annotations": {"on": true}}))).contains("metadata.annotations.on")
    );
    assert!(refusal(meta(json!({"uid": "u"}))).contains("metadata.uid"));
    assert_eq!(
        refusal(json!({"apiVersion": "v1"})),
        r#"cannot compose "a": kind: a string is required"#
    );
    assert_eq!(refusal(json!([])), r#"cannot compose "a": not an object"#);

    let rsp = call(app().desired("a", widget(json!({}))), |_, rsp| {
        rsp.set_field("a", "metadata.labels.n", 1)
    });
    assert!(
        rsp.fatal_message().unwrap().ends_with("metadata.labels.n: the value must be a string")
    );
}

#[test]
fn verbatim_turns_every_rule_off() {
    let odd = json!({"metadata": {"labels": {"n": 1}}, "spec": null, "status": {}});
    let sent = odd.clone();
    let rsp = call(app(), move |_, rsp| {
        rsp.replace("raw", Verbatim(&sent))?;
        rsp.compose("tidy", with(widget(json!({"unset": null})), json!({"status": {"a": 1}})))?;
        rsp.replace_composite(Verbatim(&sent))
    });
    assert_eq!(body(&rsp, "raw"), odd);
    assert_eq!(body(&rsp, "tidy"), widget(json!({})));
    assert_eq!(status(&rsp), Some(json!({})));
}

#[test]
fn status_is_merged_without_nulls_or_empty_objects() {
    let request = app().desired_composite(json!({"status": {"earlier": 1}}));
    let rsp = call(request, |_, rsp| {
        rsp.set_status(
            json!({"a": {"b": {"c": null}}, "list": [null, 1, {}], "none": [], "text": ""}),
        )
    });
    assert_eq!(status(&rsp), Some(json!({"earlier": 1, "list": [1], "none": [], "text": ""})));
    assert_eq!(status(&call(app(), |_, rsp| rsp.set_status(json!({"a": null})))), None);
}

#[test]
fn context_output_and_ttl_reach_the_wire() {
    let rsp = call(app().context("kept", 1).context("a.b", 1).context("gone", 1), |_, rsp| {
        rsp.set_context("a.b", json!({"unset": null, "set": "x"}))?;
        rsp.set_context("gone", None::<u8>)?;
        rsp.set_ttl(Duration::from_millis(1500));
        rsp.set_output(json!({"done": true}))
    });
    let sent = on_the_wire(&rsp);
    assert_eq!(sent["context"]["a.b"], json!({"set": "x"}));
    assert_eq!((rsp.context("kept").unwrap(), rsp.context::<u8>("gone").unwrap()), (Some(1), None));
    assert_eq!((&sent["meta"]["ttl"], &sent["output"]), (&json!("1.500s"), &json!({"done": true})));
}

#[test]
fn unknown_protobuf_fields_come_back() {
    let (in_resource, in_state) = (b"\x7a\x06future", b"\x82\x01\x05later");
    let field = |tag: u8, payload: &[u8]| [&[tag, payload.len() as u8], payload].concat();
    let entry = [field(0x0a, b"w"), field(0x12, in_resource)].concat();
    let request = field(0x1a, &[&field(0x12, &entry)[..], in_state].concat());

    let function = Function::from_fn(|_, rsp| rsp.compose("w", widget(json!({}))).map(drop));
    let sent = function.call(&Request::decode(request).unwrap()).encode();
    for unknown in [&in_resource[..], in_state] {
        assert!(sent.windows(unknown.len()).any(|window| window == unknown));
    }
}
