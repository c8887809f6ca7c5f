//! The statuses that stand-ins give, and those that they leave alone.

use crossfn::Verbatim;
use crossfn::prelude::Function;
use crossfn_harness::{Result, StandIn};
use serde_json::{Value, json};

use crate::script::{Files, change, crd, kinds, managed, managed_with, simulate, xrd};

fn properties(definition: &mut Value) -> &mut Value {
    &mut definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]
}

#[test]
fn a_computed_field_is_filled_in_each_block_of_a_list() -> Result {
    let blocks =
        |fields| json!({"type": "array", "items": {"type": "object", "properties": fields}});
    let (mut crd, text) = (crd(), json!({"type": "string"}));
    let all = properties(&mut crd);
    all["spec"]["properties"]["forProvider"]["properties"]["disks"] = blocks(json!({"size": text}));
    all["status"]["properties"]["atProvider"]["properties"]["disks"] =
        blocks(json!({"size": text, "diskId": text}));
    let a = managed_with("a", json!({"forProvider": {"disks": [{"size": "s"}]}}));
    let files = Files::new(json!({"resources": {"a": a}}));
    let simulation = files.scenario().schemas(files.write("crd.yaml", crd)).simulate()?;
    let disk = &simulation.resource("a")?["status"]["atProvider"]["disks"][0];
    assert!(disk["size"] == "s" && disk["diskId"].is_string(), "{disk}");
    Ok(())
}

#[test]
fn a_kind_whose_crd_has_no_status_gets_none() -> Result {
    let mut crd = crd();
    *properties(&mut crd) = json!({"spec": {"type": "object"}});
    let plain = json!({"apiVersion": "cloud.example.org/v1", "kind": "Thing"});
    let files = Files::new(json!({"resources": {"a": plain}}));
    let simulation = files.scenario().schemas(files.write("crd.yaml", crd)).simulate()?;
    assert!(simulation.resource("a")?["status"].is_null() && !simulation.is_ready());
    Ok(())
}

#[test]
fn a_new_service_has_an_address_unless_it_asks_for_none() -> Result {
    let service = |more: Value| {
        let mut spec = json!({"ports": [{"port": 80}]});
        crossfn::merge(&mut spec, more);
        json!({"apiVersion": "v1", "kind": "Service", "metadata": {"namespace": "a"}, "spec": spec})
    };
    let mut simulation = simulate(json!({
        "usual": service(json!({})),
        "headless": service(json!({"clusterIP": "None"})),
        "alias": service(json!({"type": "ExternalName", "externalName": "example.org"})),
    }));
    let address = simulation.resource("usual")?["spec"]["clusterIP"].clone();
    assert!(address.as_str().unwrap().parse::<std::net::Ipv4Addr>().unwrap().is_private());
    assert_eq!(simulation.resource("headless")?["spec"]["clusterIP"], "None");
    assert!(simulation.resource("alias")?["spec"]["clusterIP"].is_null());
    change(&mut simulation, json!({"resources": {"usual": {"spec": {"ports": [{"port": 81}]}}}}));
    assert_eq!(simulation.resource("usual")?["spec"]["clusterIP"], address);
    Ok(())
}

#[test]
fn counts_that_fall_to_zero_leave_the_status() -> Result {
    let labels = json!({"app": "worker"});
    let pod = json!({"metadata": {"labels": labels}, "spec": {"containers": [{"name": "a", "image": "a"}]}});
    let mut simulation = simulate(json!({"a": {
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"namespace": "default"},
        "spec": {"replicas": 2, "selector": {"matchLabels": labels}, "template": pod},
    }}));
    assert_eq!(simulation.resource("a")?["status"]["availableReplicas"], 2);
    change(&mut simulation, json!({"resources": {"a": {"spec": {"replicas": 0}}}}));
    assert_eq!(simulation.resource("a")?["status"].get("availableReplicas"), None);
    Ok(())
}

#[test]
fn a_given_failure_lasts_until_the_spec_changes_or_an_override_ends_it() -> Result {
    let mut given = managed("a");
    given["metadata"]["annotations"] = json!({"crossplane.io/composition-resource-name": "a"});
    let failure =
        json!({"type": "Synced", "status": "False", "reason": "Error", "message": "quota"});
    given["status"] = json!({"conditions": [failure]});
    let files = Files::new(json!({"resources": {"a": managed("a")}}));
    let scenario = || files.scenario().observed(files.write("observed.yaml", &given));

    let mut simulation =
        scenario().stand_in(StandIn::resource("a").status(json!({}))).simulate()?;
    assert!(simulation.check().unwrap_err().to_string().contains("quota"));
    change(&mut simulation, json!({"resources": {"a": {"spec": {"forProvider": {"size": "s"}}}}}));
    simulation.check()?;
    scenario().stand_in(StandIn::resource("a").healthy()).simulate()?.check()
}

#[test]
fn only_a_real_value_is_held_against_a_schema() -> Result {
    let copies_id = || {
        Function::from_fn(|req, rsp| {
            rsp.compose("a", managed("first"))?;
            let id = req.observed("a").and_then(|a| a.field::<String>("status.atProvider.id").ok());
            id.map(|id| rsp.replace_composite(Verbatim(json!({"status": {"id": id}}))))
                .transpose()?;
            Ok(())
        })
    };
    let (files, mut xrd) = (Files::new(json!({})), xrd());
    properties(&mut xrd)["status"]["properties"]["id"]["pattern"] = "^t-[0-9]+$".into();
    files.write("xrd.yaml", xrd);
    files.with(copies_id()).simulate()?.check()?;
    let real = StandIn::resource("a").status(json!({"atProvider": {"id": "wrong"}}));
    assert_eq!(kinds(&files.with(copies_id()).stand_in(real).simulate()?), ["status-rejected"]);
    Ok(())
}

#[test]
fn a_claim_whose_status_has_a_default_settles_with_it() -> Result {
    let (files, mut xrd) = (Files::new(json!({})), xrd());
    properties(&mut xrd)["status"]["properties"]["id"]["default"] = "none".into();
    files.write("xrd.yaml", xrd);
    let claim = json!({"kind": "AppClaim", "metadata": {"namespace": "team"}});
    let simulation = files.scenario().patch_xr(claim).simulate()?;
    assert_eq!(simulation.resource("AppClaim/shop")?["status"]["id"], "none");
    simulation.check()
}

#[test]
fn a_pipeline_that_multiplies_its_resources_is_stopped() {
    let multiplies = Function::from_fn(|req, rsp| {
        let observed = req.observed_resources().len();
        let thing = json!({"apiVersion": "example.org/v1", "kind": "RuntimeConfig"});
        let count = if observed < 4 { observed + 1 } else { 2001 };
        (0..count).try_for_each(|index| rsp.compose(format!("r{index}"), &thing).map(drop))
    });
    let error = Files::new(json!({})).with(multiplies).simulate().unwrap_err().to_string();
    assert!(error.contains("keeps adding resources"), "{error}");
}
