//! Where a cluster differs from a render.

use crossfn_harness::{Result, Scenario, Simulation};
use serde_json::{Value, json};

use crate::script::{
    Files, NAME, change, crd, kinds, managed, managed_with, script, simulate, xrd,
};

fn with_schemas(spec: Value) -> Simulation {
    let files = Files::new(spec);
    files.write("xrd.yaml", xrd());
    files.scenario().schemas(files.write("crd.yaml", crd())).simulate().unwrap()
}

fn status<'a>(simulation: &'a Simulation, kind: &str) -> &'a Value {
    &simulation.condition(kind).unwrap()["status"]
}

#[test]
fn what_is_no_longer_returned_is_removed() -> Result {
    let a = managed_with("a", json!({"forProvider": {"size": "s"}}));
    let mut simulation =
        with_schemas(json!({"resources": {"a": a, "b": managed("b")}, "status": {"id": "1"}}));
    assert_eq!(simulation.xr()["status"]["id"], "1");
    change(
        &mut simulation,
        json!({"status": null, "resources": {"a": {"spec": {"forProvider": {"size": null}}}, "b": null}}),
    );
    assert_eq!(simulation.resource("a")?["spec"]["forProvider"], json!({"region": "eu"}));
    assert!(simulation.xr()["status"]["id"].is_null());
    assert_eq!(simulation.keys(), ["a"]);

    change(&mut simulation, json!({"resources": null}));
    assert!(simulation.keys().is_empty() && simulation.is_ready());
    simulation.check()
}

#[test]
fn a_fatal_result_touches_nothing_and_leaves_ready_standing() -> Result {
    let mut simulation =
        with_schemas(json!({"resources": {"a": managed("a")}, "status": {"id": "1"}}));
    simulation.patch_xr(json!({"spec": {"fail": "broken", "resources": null, "status": null}}))?;
    assert!(simulation.settle().unwrap_err().to_string().contains("broken"));
    assert_eq!(
        (status(&simulation, "Ready"), status(&simulation, "Synced")),
        (&json!("True"), &json!("False"))
    );
    assert_eq!((simulation.keys().len(), &simulation.xr()["status"]["id"]), (1, &json!("1")));
    Ok(())
}

#[test]
fn an_undeclared_field_stops_applying() -> Result {
    let mut simulation = with_schemas(json!({}));
    let bad = managed_with("b", json!({"forProvider": {"sise": "s"}}));
    simulation.patch_xr(
        json!({"spec": {"resources": {"a": managed("a"), "b": bad, "c": managed("c")}}}),
    )?;
    let error = simulation.settle().unwrap_err().to_string();
    assert!(
        error.contains(r#"cannot apply composed resource "b": spec.forProvider.sise"#),
        "{error}"
    );
    assert_eq!(simulation.keys(), ["a"]);
    assert_eq!(status(&simulation, "Synced"), "False");
    Ok(())
}

#[test]
fn an_invalid_resource_is_unsynced_and_the_others_are_applied() {
    let mut bad = managed("a");
    bad["spec"]["forProvider"] = json!({"size": "s"});
    let simulation = with_schemas(json!({"resources": {"a": bad, "b": managed("b")}}));
    assert_eq!(simulation.keys(), ["b"]);
    assert_eq!(simulation.condition("Synced").unwrap()["message"], "Unsynced resources: a");
    assert_eq!(kinds(&simulation), ["rejected"]);
}

#[test]
fn emptying_an_object_is_refused_but_omitting_it_is_not() {
    let tags = |tags| json!({"resources": {"a": managed_with("a", json!({"forProvider": {"tags": tags}}))}});
    let mut simulation = with_schemas(tags(json!({"team": "x"})));
    change(&mut simulation, tags(json!({"team": null})));
    assert_eq!(kinds(&simulation), ["rejected"]);
    change(&mut simulation, tags(Value::Null));
    assert_eq!(kinds(&simulation), [""; 0]);
}

#[test]
fn a_status_that_the_xrd_refuses_freezes_whole() {
    for bad in [json!({"undeclared": 1}), json!({"id": 2}), json!({"tags": {"team": null}})] {
        let mut simulation = with_schemas(json!({"status": {"id": "1", "tags": {"team": "x"}}}));
        let before = simulation.xr()["status"].clone();
        change(&mut simulation, json!({"status": bad, "resources": {"a": managed("a")}}));
        assert_eq!(simulation.xr()["status"], before, "{bad}");
        assert_eq!(
            (simulation.keys().len(), kinds(&simulation)),
            (1, vec!["status-rejected".to_owned()])
        );
        assert_eq!(simulation.results()[0].severity(), crossfn::Severity::Warning);
    }
    let simulation = with_schemas(json!({"status": {"id": null}}));
    assert_eq!(kinds(&simulation), ["status-rejected"]);
}

#[test]
fn two_keys_for_one_object_are_a_finding() {
    let simulation = simulate(json!({"a": managed("same"), "b": managed("same")}));
    let report = simulation.check().unwrap_err().to_string();
    assert!(report.starts_with("same-object: a and b are both Thing/same"), "{report}");
}

#[test]
fn a_constant_resource_version_is_a_silent_conflict() {
    let mut pinned = managed("a");
    pinned["metadata"]["resourceVersion"] = "999".into();
    assert_eq!(kinds(&simulate(json!({"a": pinned}))), ["conflict"]);
}

#[test]
fn a_namespaced_xr_cannot_compose_a_cluster_scoped_kind() {
    let files = Files::new(json!({"resources": {"a": {"apiVersion": "v1", "kind": "Namespace"}}}));
    let error = files
        .scenario()
        .patch_xr(json!({"metadata": {"namespace": "shop"}}))
        .simulate()
        .unwrap_err();
    assert!(error.to_string().contains("cannot apply cluster scoped composed resource"), "{error}");
}

#[test]
fn what_crossplane_first_applies_to_a_restored_object_becomes_its_alone() -> Result {
    let mut restored = managed_with("a", json!({"forProvider": {"size": "s", "late": "kept"}}));
    restored["metadata"]["annotations"] = json!({"crossplane.io/composition-resource-name": "a"});
    restored["metadata"]["managedFields"] = json!([
        {"manager": "velero", "operation": "Update", "fieldsV1": {"f:spec": {"f:forProvider": {"f:size": {}}}}},
    ]);
    let files = Files::new(
        json!({"resources": {"a": managed_with("a", json!({"forProvider": {"size": "s"}}))}}),
    );
    let mut simulation =
        files.scenario().observed(files.write("observed.yaml", restored)).simulate()?;
    change(&mut simulation, json!({"resources": {"a": {"spec": {"forProvider": {"size": null}}}}}));
    assert_eq!(
        simulation.resource("a")?["spec"]["forProvider"],
        json!({"region": "eu", "late": "kept"})
    );
    assert!(simulation.created().is_empty());
    Ok(())
}

#[test]
fn a_resource_that_old_references_hide_is_not_deleted_but_goes_with_the_xr() -> Result {
    let mut simulation = simulate(json!({"a": managed("a")}));
    change(&mut simulation, json!({"crossplane": {"resourceRefs": []}, "resources": null}));
    assert!(simulation.deleted().is_empty() && simulation.resource("a").is_ok());
    assert!(simulation.teardown()?.deleted().contains("a"));
    Ok(())
}

#[test]
fn pausing_stops_composing_and_deletion() -> Result {
    let pause = |value| json!({"metadata": {"annotations": {"crossplane.io/paused": value}}});
    let mut simulation = simulate(json!({"a": managed("a")}));
    simulation.patch_xr(pause(json!("true")))?;
    change(&mut simulation, json!({"resources": {"b": managed("b")}}));
    assert_eq!(simulation.keys(), ["a"]);
    let report = simulation.teardown()?.check().unwrap_err().to_string();
    assert!(report.starts_with("stuck: App/shop is paused"), "{report}");

    simulation.patch("a", pause(json!("true")))?;
    simulation.patch_xr(pause(Value::Null))?;
    simulation.settle()?;
    assert!(simulation.check().unwrap_err().to_string().starts_with("stuck: a is paused"));
    simulation.patch("a", pause(Value::Null))?;
    simulation.settle()?;
    assert!(simulation.keys().is_empty());
    simulation.check()
}

#[test]
fn a_claim_gets_status_and_connection_details_and_takes_its_xr_along() -> Result {
    let files = Files::new(json!({}));
    let mut composition = crate::script::composition("App", json!({"a": managed("a")}));
    composition["spec"]["writeConnectionSecretsToNamespace"] = "crossplane-system".into();
    let claim = json!({
        "apiVersion": "example.org/v1",
        "kind": "AppClaim",
        "metadata": {"name": "shop", "namespace": "team"},
        "spec": {
            "status": {"id": "1"},
            "details": {"user": "u", "password": "p"},
            "writeConnectionSecretToRef": {"name": "shop-connection"},
            "compositeDeletePolicy": "Foreground",
        },
    });
    let mut simulation = Scenario::new(
        files.write("claim.yaml", claim),
        files.write("composition.yaml", composition),
    )
    .xrd(files.write("xrd.yaml", xrd()))
    .function(NAME, crossfn::Function::from_fn(script))
    .simulate()?;
    simulation.check()?;
    assert_eq!(simulation.resource("AppClaim/shop")?["status"]["id"], "1");
    assert_eq!(
        simulation.resource("a")?["metadata"]["labels"]["crossplane.io/claim-namespace"],
        "team"
    );

    change(&mut simulation, json!({"status": null, "details": {"user": null}}));
    assert!(simulation.resource("AppClaim/shop")?["status"]["id"].is_null());
    assert_eq!(simulation.connection_details()["user"], "u", "a key is never lost");
    assert_eq!(
        simulation.resource("Secret/shop-connection")?["data"],
        json!({"user": "dQ==", "password": "cA=="})
    );

    simulation.delete("AppClaim/shop")?;
    simulation.reconcile()?;
    assert!(simulation.resource("AppClaim/shop").is_ok(), "it waits in the foreground");
    simulation.settle()?;
    for gone in ["AppClaim/shop", "Secret/shop-connection", "a"] {
        assert!(simulation.resource(gone).is_err(), "{gone}");
    }
    Ok(())
}
