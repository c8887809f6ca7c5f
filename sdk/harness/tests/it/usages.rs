//! Teardown, and dropping what Usages protect.

use crossfn_harness::{Propagation, Result, Simulation, StandIn};
use serde_json::{Value, json};

use crate::script::{change, kinds, managed, managed_with, simulate};

fn usage(replay: bool) -> Value {
    let end = |name| json!({"apiVersion": "cloud.example.org/v1", "kind": "Thing", "resourceRef": {"name": name}});
    json!({
        "apiVersion": "protection.crossplane.io/v1beta1",
        "kind": "ClusterUsage",
        "spec": {"of": end("of"), "by": end("by"), "replayDeletion": replay},
    })
}

fn protected(replay: bool) -> Simulation {
    simulate(json!({"of": managed("of"), "by": managed("by"), "usage": usage(replay)}))
}

fn drop_keys(simulation: &mut Simulation, keys: &[&str]) {
    change(
        simulation,
        json!({"resources": keys.iter().map(|key| (*key, Value::Null)).collect::<Value>()}),
    );
}

#[test]
fn both_policies_keep_the_order_with_or_without_replay() -> Result {
    for propagation in [Propagation::Background, Propagation::Foreground] {
        for replay in [false, true] {
            let teardown = protected(replay).teardown_with(propagation)?;
            assert!(
                teardown.deleted().before("by", "of"),
                "{propagation:?}: {}",
                teardown.deleted()
            );
            teardown.check()?;
        }
    }
    Ok(())
}

#[test]
fn without_a_usage_there_is_no_order() -> Result {
    let settings =
        json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"namespace": "default"}});
    let teardown =
        simulate(json!({"a": managed("a"), "b": managed("b"), "c": settings})).teardown()?;
    for [first, second] in [["a", "b"], ["b", "a"], ["c", "a"], ["a", "c"]] {
        assert!(!teardown.deleted().before(first, second), "{first} {second}");
    }
    teardown.check()
}

#[test]
fn in_the_foreground_the_xr_and_the_usage_wait_terminating() -> Result {
    for (propagation, waits) in [(Propagation::Background, false), (Propagation::Foreground, true)]
    {
        let mut simulation = protected(true);
        simulation.stand_in(StandIn::resource("by").undeletable());
        let report = simulation.teardown_with(propagation)?.check().unwrap_err().to_string();
        for line in [
            "by is never done deleting",
            "of cannot be deleted: it is protected by usage",
            "usage waits for by to go",
        ] {
            assert!(report.contains(line), "{report}");
        }
        assert_eq!(
            simulation.condition("Ready").is_some_and(|ready| ready["reason"] == "Deleting"),
            waits
        );
        assert_eq!(
            simulation.resource("usage")?["metadata"]["deletionTimestamp"].is_string(),
            waits
        );
        let annotations = &simulation.resource("of")?["metadata"]["annotations"];
        assert_eq!(annotations["usage.crossplane.io/deletion-attempt-with-policy"], "Background");
    }
    Ok(())
}

#[test]
fn policies_orphan_what_is_in_the_cloud() -> Result {
    let teardown = simulate(json!({
        "a": managed_with("a", json!({"deletionPolicy": "Orphan", "managementPolicies": ["*"]})),
        "b": managed_with("b", json!({"managementPolicies": ["Observe", "Create"]})),
        "c": managed_with("c", json!({"deletionPolicy": "Orphan", "managementPolicies": ["Observe", "Delete"]})),
        "d": managed("d"),
    }))
    .teardown()?;
    assert_eq!(teardown.orphaned(), ["a", "b"]);
    teardown.check()
}

#[test]
fn a_selector_is_resolved_once() -> Result {
    let (mut of, mut usage) = (managed("of"), usage(false));
    of["metadata"]["labels"] = json!({"role": "of"});
    usage["spec"]["of"] = json!({
        "apiVersion": "cloud.example.org/v1",
        "kind": "Thing",
        "resourceSelector": {"matchLabels": {"role": "of"}, "matchControllerRef": true},
    });
    let simulation = simulate(json!({"of": of, "by": managed("by"), "usage": usage}));
    let usage = simulation.resource("usage")?;
    assert_eq!(usage["spec"]["of"]["resourceRef"]["name"], "of");
    assert_eq!(
        usage["metadata"]["annotations"]["crossplane.io/usage-details"],
        "Thing/by uses Thing/of"
    );
    assert_eq!(simulation.resource("of")?["metadata"]["labels"]["crossplane.io/in-use"], "true");
    simulation.check()
}

#[test]
fn replay_remembers_a_stray_deletion() {
    for replay in [false, true] {
        let mut simulation = protected(replay);
        assert!(simulation.delete("of").unwrap_err().to_string().contains("protected by usage"));
        drop_keys(&mut simulation, &["by", "usage"]);
        assert_eq!(simulation.deleted().contains("of"), replay);
    }
}

#[test]
fn dropping_what_is_protected_is_stuck_silently() {
    let mut simulation = protected(true);
    change(&mut simulation, json!({"resources": {"of": null, "new": managed("new")}}));
    assert_eq!(simulation.keys(), ["by", "of", "usage"]);
    assert!(simulation.is_ready() && simulation.condition("Synced").unwrap()["status"] == "True");
    assert_eq!(kinds(&simulation), ["protected-drop"]);
}

#[test]
fn dropping_the_user_leaves_the_protection() {
    let mut simulation = protected(true);
    drop_keys(&mut simulation, &["by"]);
    assert_eq!(simulation.keys(), ["of", "usage"]);
    assert!(simulation.delete("of").is_err());
}

#[test]
fn dropping_the_usage_with_one_end_is_fine() -> Result {
    for (end, other) in [("of", "by"), ("by", "of")] {
        let mut simulation = protected(false);
        drop_keys(&mut simulation, &["usage", end]);
        assert_eq!(simulation.keys(), [other]);
        assert!(
            simulation.resource(other)?["metadata"]["labels"]["crossplane.io/in-use"].is_null()
        );
        simulation.check()?;
    }
    Ok(())
}

#[test]
fn dropping_all_three_loses_the_order_but_dropping_them_in_turn_keeps_it() -> Result {
    let mut simulation = protected(true);
    drop_keys(&mut simulation, &["of", "by", "usage"]);
    assert!(simulation.keys().is_empty() && !simulation.deleted().before("by", "of"));
    assert_eq!(kinds(&simulation), ["usage-dropped"]);

    let mut simulation = protected(true);
    ["by", "usage", "of"].iter().for_each(|key| drop_keys(&mut simulation, &[key]));
    assert!(simulation.deleted().before("by", "of"));
    simulation.check()
}
