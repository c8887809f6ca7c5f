//! From the stable state, missing data deletes nothing and changes no spec.

use crossfn::prelude::{Value, json};
use crossfn_harness::{Result, Simulation, StandIn};

use crate::scenario;

/// The UID and the content of every resource.
fn fingerprint(sim: &Simulation) -> Result<Vec<Value>> {
    let fields = |it: &Value| json!([it["metadata"]["uid"], it["spec"], it["data"]]);
    sim.keys().iter().map(|key| sim.resource(key).map(fields)).collect()
}

fn survives(awaited: &str, mishap: impl FnOnce(&mut Simulation) -> Result) -> Result {
    let mut sim = scenario().simulate()?;
    let stable = (fingerprint(&sim)?, sim.xr()["status"]["vpcId"].clone());
    mishap(&mut sim)?;
    for _ in 0..3 {
        sim.reconcile()?;
        assert!(sim.deleted().is_empty());
        assert_eq!((fingerprint(&sim)?, sim.xr()["status"]["vpcId"].clone()), stable);
    }
    let message =
        sim.condition("NeedsMet").and_then(|it| it["message"].as_str()).unwrap_or_default();
    assert!(message.contains(awaited), "{message}");
    Ok(())
}

#[test]
fn is_never_ready_early_and_then_stays_stable() -> Result {
    let mut sim = scenario().start()?;
    for _ in 0..20 {
        sim.reconcile()?;
        if sim.is_ready() {
            break;
        }
    }
    assert!(sim.is_ready());
    assert_eq!(sim.keys().len(), 10);
    for key in sim.keys().iter().filter(|key| *key != "connection-secret") {
        let mut conditions =
            sim.resource(key)?["status"]["conditions"].as_array().into_iter().flatten();
        assert!(conditions.any(|it| it["type"] == "Ready" && it["status"] == "True"), "{key}");
    }
    let stable = fingerprint(&sim)?;
    sim.settle()?;
    assert_eq!((fingerprint(&sim)?, sim.is_ready()), (stable, true));
    Ok(())
}

#[test]
fn an_id_that_is_missing_or_empty() -> Result {
    [json!(null), json!("")].iter().try_for_each(|id| {
        let patch = json!({"status": {"atProvider": {"id": id}}});
        survives(r#"id of "security-group""#, |sim| sim.patch("security-group", patch))
    })
}

#[test]
fn a_vpc_without_status() -> Result {
    survives(r#"id of "vpc""#, |sim| sim.patch("vpc", json!({"status": null})))
}

#[test]
fn missing_connection_details() -> Result {
    survives("connection detail", |sim| sim.patch("Secret/shop-staging-db", json!({"data": null})))
}

#[test]
fn a_deleted_config_map() -> Result {
    survives(r#"ConfigMap "tags""#, |sim| sim.delete("ConfigMap/tags"))
}

#[test]
fn a_path_that_is_never_filled_is_named_and_keeps_the_xr_unready() -> Result {
    let without_arn = StandIn::resource("role").status(json!({"atProvider": {"arn": null}}));
    let mut sim = scenario().stand_in(without_arn).start()?;
    (0..20).try_for_each(|_| sim.reconcile())?;
    assert!(!sim.is_ready());
    let message = sim.condition("NeedsMet").map(|condition| &condition["message"]);
    assert_eq!(
        message,
        Some(&json!(r#"status.roleArn waits for status.atProvider.arn of "role""#))
    );
    Ok(())
}
