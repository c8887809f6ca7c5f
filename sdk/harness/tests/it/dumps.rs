//! A diff over a dump that lacks some of what exists.

use crossfn_harness::{Diff, StandIn};
use serde_json::{Value, json};

use crate::script::{Files, composition, managed};

fn references(names: &[&str]) -> Value {
    let reference =
        |name| json!({"apiVersion": "cloud.example.org/v1", "kind": "Thing", "name": name});
    json!({"crossplane": {"resourceRefs": Value::from_iter(names.iter().map(reference))}})
}

fn dumped(key: &str, mut object: Value) -> Value {
    object["metadata"]["annotations"] = json!({"crossplane.io/composition-resource-name": key});
    object
}

/// Compares a Composition of `resources` with itself, for an XR that refers to `names`.
fn unchanged(resources: Value, names: &[&str], dump: &[Value]) -> Diff {
    let files = Files::new(references(names));
    let same = files.write("composition.yaml", composition("App", resources));
    let dump = files.write("dump.yaml", json!({"kind": "List", "items": dump}));
    let inner = files.write("inner.yaml", composition("Inner", json!({})));
    files.scenario().observed(dump).compositions(inner).diff(same).unwrap()
}

#[track_caller]
fn assert_unknown(diff: &Diff, what: &str) {
    let report = diff.check().unwrap_err().to_string();
    assert!(report.contains(&format!("cannot tell what becomes of {what},")), "{report}");
}

#[test]
fn every_reference_needs_a_counterpart() {
    let only_a = || json!({"a": managed("a")});
    unchanged(only_a(), &["a-x7k2p"], &[]).check().unwrap();
    assert_unknown(&unchanged(only_a(), &["a", "db"], &[]), "Thing/db");
    assert_unknown(&unchanged(only_a(), &["x", "y"], &[]), "1 of Thing/x, Thing/y");
    assert_unknown(&unchanged(only_a(), &["a", "db"], &[dumped("a", managed("a"))]), "Thing/db");
}

#[test]
fn a_dumped_resource_that_simulating_old_deletes_is_not_forgotten() {
    let dump = [dumped("db", managed("db"))];
    assert_unknown(&unchanged(json!({"a": managed("a")}), &["a", "db"], &dump), "Thing/db");
}

#[test]
fn the_references_of_a_nested_xr_count_too() {
    let mut inner =
        json!({"apiVersion": "example.org/v1", "kind": "Inner", "metadata": {"name": "in"}});
    let resources = json!({"in": inner});
    inner["spec"] = references(&["db"]);
    assert_unknown(&unchanged(resources, &[], &[dumped("in", inner)]), "Thing/db");
}

#[test]
fn a_simulated_state_that_is_not_ready_is_noted() {
    let files = Files::new(json!({"resources": {"a": managed("a")}}));
    let scenario = files.scenario().stand_in(StandIn::resource("a").stuck());
    let report = scenario.diff(files.path("composition.yaml")).unwrap().to_string();
    assert!(report.contains("may leave resources out: the XR does not become Ready"), "{report}");
}
