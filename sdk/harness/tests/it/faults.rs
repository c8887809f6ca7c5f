//! Which faults are tried, and that skipping some changes no outcome.

use crossfn::prelude::{Function, Selector};
use crossfn_harness::Result;
use serde_json::{Value, json};

use crate::script::{Files, NAME, composition, managed, managed_with};

fn deletions(function: Function) -> String {
    let files = Files::new(json!({}));
    let zone =
        |name| json!({"apiVersion": "example.org/v1", "kind": "Zone", "metadata": {"name": name}});
    let scenario = files.with(function).required_object(zone("a")).required_object(zone("b"));
    let faults = scenario.simulate().unwrap().faults().unwrap();
    faults.check().err().map(|error| error.to_string()).unwrap_or_default()
}

#[test]
fn a_resource_is_deleted_by_hand() {
    let report = deletions(Function::from_fn(|req, rsp| {
        rsp.compose("a", managed("a"))?;
        req.observed("a").map(|_| rsp.compose("b", managed("b"))).transpose()?;
        Ok(())
    }));
    assert!(
        report.starts_with("fault-deletes: b is deleted\n  when a is deleted by hand"),
        "{report}"
    );
}

#[test]
fn dropping_what_is_only_observed_loses_nothing() {
    let report = deletions(Function::from_fn(|req, rsp| {
        rsp.compose("a", managed("a"))?;
        let mut b = managed_with("b", json!({"managementPolicies": ["Observe"]}));
        b["metadata"]["annotations"] = json!({"crossplane.io/external-name": "imported"});
        req.observed("a").map(|_| rsp.compose("b", b)).transpose()?;
        Ok(())
    }));
    assert_eq!(report, "");
}

#[test]
fn the_xr_loses_its_status() {
    let report = deletions(Function::from_fn(|req, rsp| {
        rsp.compose("a", managed("a"))?;
        if !req.composite::<Value>()?["status"]["id"].is_null() {
            rsp.compose("b", managed("b"))?;
        }
        rsp.replace_composite(crossfn::Verbatim(json!({"status": {"id": "1"}})))?;
        Ok(())
    }));
    assert!(report.contains("b is deleted\n  when the XR loses its status"), "{report}");
}

#[test]
fn a_selector_matches_nothing_and_an_external_name_is_lost() {
    let report = deletions(Function::from_fn(|_, rsp| {
        let zones = rsp.require("zones", Selector::new("example.org/v1", "Zone"));
        let Some(zones) = zones.resources() else { return Ok(()) };
        let mut a = managed("a");
        if !zones.is_empty() {
            a["metadata"]["annotations"] = json!({"crossplane.io/external-name": "imported"});
        }
        rsp.compose("a", a).map(drop)
    }));
    let expected =
        "fault-deletes: a loses its external name\n  when there is no example.org/v1 Zone";
    assert!(report.starts_with(expected), "{report}");
}

#[test]
fn losing_its_own_usages_is_no_finding() {
    let report = deletions(Function::from_fn(|_, rsp| {
        rsp.usages_for_needs();
        let a = rsp.compose("a", managed("a"))?;
        rsp.compose_with("b", |needs| Ok(needs.ready(&a).map(|_| managed("b"))?)).map(drop)
    }));
    assert_eq!(report, "");
}

#[test]
fn a_fault_wakes_a_nested_xr_that_only_lists_what_it_touches() -> Result {
    let function = Function::from_fn(|req, rsp| {
        if req.observed_composite().is_some_and(|xr| xr.kind() == Some("App")) {
            rsp.compose("a", managed("a"))?;
            let child = json!({"apiVersion": "example.org/v1", "kind": "Network", "spec": {}});
            return rsp.compose("network", child).map(drop);
        }
        // It lists the outer XR's resource, which is none of its own.
        let things = rsp.require("things", Selector::new("cloud.example.org/v1", "Thing"));
        if things.all::<Value>()?.iter().any(|it| it["status"]["atProvider"]["id"].is_string()) {
            rsp.compose("map", json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "default"}}))?;
        }
        Ok(())
    });
    let files = Files::new(json!({}));
    let nested = files.write("network.yaml", composition("Network", json!({})));
    let mut simulation = files.with(function).compositions(nested).simulate()?;
    let report = simulation.faults()?.check().unwrap_err().to_string();
    assert!(report.contains("network/map is deleted"), "{report}");
    assert!(report.contains("when a loses status.atProvider.id"), "{report}");
    assert!(!report.contains("when a loses status.atProvider.arn"), "{report}");
    Ok(())
}

fn resource(key: &str) -> Value {
    managed_with(key, json!({"writeConnectionSecretToRef": {"name": key, "namespace": "default"}}))
}

/// Two resources by patches, and then three by a template, which read one another at random.
fn random_pipeline(rng: &mut fastrand::Rng) -> Vec<Value> {
    let step = |name: &str, input: Value| json!({"step": name, "functionRef": {"name": format!("function-{name}")}, "input": input});
    let up = json!({"type": "ToCompositeFieldPath", "fromFieldPath": "status.atProvider.id", "toFieldPath": "status.id"});
    let down = json!({"fromFieldPath": "status.id", "toFieldPath": "spec.forProvider.parent"});
    let patched = [("r0", up), ("r1", down)].map(|(key, patch)| {
        json!({"name": key, "base": resource(key), "patches": Vec::from_iter(rng.bool().then_some(patch))})
    });
    let mut template = String::new();
    for index in 2..5 {
        let (other, key) = (format!("r{}", rng.usize(..index)), format!("r{index}"));
        let observed = |path: &str| format!(r#"dig "resources" "{other}" {path} "" .observed"#);
        let conditions = [
            "true".to_owned(),
            observed(r#""resource" "kind""#),
            observed(r#""resource" "status" "atProvider" "arn""#),
            observed(r#""connectionDetails" "port""#),
            format!(r#"contains "Available" (toJson ({}))"#, observed(r#""resource" "status""#)),
            r#"dig "resources" "r0" "ready" "" .desired"#.to_owned(),
            r#"dig "status" "conditions" "" .observed.composite.resource"#.to_owned(),
            r#"dig "status" "id" "" .observed.composite.resource"#.to_owned(),
        ];
        let mut object = resource(&key);
        object["metadata"]["annotations"] =
            json!({"gotemplating.fn.crossplane.io/composition-resource-name": key});
        let condition = &conditions[rng.usize(..conditions.len())];
        template += &format!("{{{{ if {condition} }}}}\n---\n{object}\n{{{{ end }}}}\n");
    }
    let patches = json!({"apiVersion": "pt.fn.crossplane.io/v1beta1", "kind": "Resources", "resources": patched});
    let template = json!({
        "apiVersion": "gotemplating.fn.crossplane.io/v1beta1",
        "kind": "GoTemplate",
        "source": "Inline",
        "inline": {"template": template},
    });
    let ready = json!({"apiVersion": "autoready.fn.crossplane.io/v1beta1", "kind": "Input"});
    vec![
        step("patch-and-transform", patches),
        step("go-templating", template),
        step("auto-ready", ready),
    ]
}

#[test]
fn the_faults_that_are_skipped_would_have_changed_nothing() -> Result {
    let mut harmful = 0;
    for seed in 0..4 {
        let outcomes = |steps: &[Value]| -> Result<Value> {
            let (files, mut composition) = (Files::new(json!({})), composition("App", json!({})));
            composition["spec"]["pipeline"] = steps.into();
            files.write("composition.yaml", composition);
            let faults = files.with(Function::from_fn(|_, _| Ok(()))).simulate()?.faults()?;
            Ok(json!(faults)["outcomes"].take())
        };
        let mut steps = random_pipeline(&mut fastrand::Rng::with_seed(seed));
        let with_skipping = outcomes(&steps)?;
        // Nothing is known of what this step reads, so every fault is run.
        steps.push(json!({"step": "idle", "functionRef": {"name": NAME}}));
        assert_eq!(with_skipping, outcomes(&steps)?, "seed {seed}");
        harmful += with_skipping.as_array().unwrap().len();
    }
    assert!(harmful > 5, "the pipelines try too little: {harmful}");
    Ok(())
}
