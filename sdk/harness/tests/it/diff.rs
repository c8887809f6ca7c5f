//! Previewing a new revision.

use crossfn_harness::{Diff, Scenario};
use serde_json::{Value, json};

use crate::script::{Files, composition, crd, managed, managed_with, xrd};

fn old() -> Value {
    json!({"db": managed_with("db", json!({"forProvider": {"size": "s"}}))})
}

/// Compares [`old`] with itself after `patch`.
fn diff_with(patch: Value, adjust: impl FnOnce(Scenario, &Files) -> Scenario) -> Diff {
    let files = Files::new(json!({}));
    files.write("composition.yaml", composition("App", old()));
    let mut new = old();
    crossfn::merge(&mut new, patch);
    new.as_object_mut().unwrap().retain(|_, resource| !resource.is_null());
    let mut new = composition("App", new);
    new["metadata"]["labels"] = json!({"channel": "beta"});
    adjust(files.scenario(), &files).diff(files.write("new.yaml", new)).unwrap()
}

fn diff(patch: Value) -> Diff {
    diff_with(patch, |scenario, _| scenario)
}

fn parameters(parameters: Value) -> Value {
    json!({"db": {"spec": {"forProvider": parameters}}})
}

#[track_caller]
fn assert_destructive(diff: &Diff, reason: &str) {
    let report = diff.check().unwrap_err().to_string();
    assert!(
        diff.is_destructive() && report.contains(&format!("DESTRUCTIVE: {reason}")),
        "{report}"
    );
}

#[test]
fn harmless_changes_are_shown_field_by_field() {
    assert!(diff(json!({})).is_empty());
    let mut patch = parameters(json!({"size": "l"}));
    patch["cache"] = managed("cache");
    let diff = diff(patch);
    diff.check().unwrap();
    let expected = "App/shop\n  + cache (Thing)\n  ~ db (Thing)\n      ~ spec.forProvider.size: \"s\" -> \"l\"\n\n\
        1 XR: 0 unchanged, 1 changed, 0 destructive, 0 failed, 0 skipped";
    assert_eq!(diff.to_string(), expected);
}

#[test]
fn a_renamed_key_is_a_deletion_even_if_the_object_keeps_its_name() {
    for name in ["db", "database"] {
        assert_destructive(&diff(json!({"db": null, "database": managed(name)})), "it is deleted");
    }
}

#[test]
fn a_change_of_kind_or_external_name_is_destructive_but_one_of_version_is_not() {
    assert_destructive(&diff(json!({"db": {"kind": "Other"}})), "its kind changes from Thing");
    let renamed =
        json!({"db": {"metadata": {"annotations": {"crossplane.io/external-name": "other"}}}});
    assert_destructive(&diff(renamed), "its external name changes");
    let diff = diff(json!({"db": {"apiVersion": "cloud.example.org/v2"}}));
    assert!(!diff.is_empty() && diff.check().is_ok(), "{diff}");
}

#[test]
fn the_crd_or_the_user_can_mark_a_field_immutable() {
    let with_crd =
        |scenario: Scenario, files: &Files| scenario.schemas(files.write("crd.yaml", crd()));
    assert_destructive(
        &diff_with(parameters(json!({"region": "us"})), with_crd),
        "its CRD forbids this",
    );
    diff_with(parameters(json!({"size": "l"})), with_crd).check().unwrap();

    let marked = |field: &'static str| {
        diff_with(parameters(json!({"size": "l"})), |scenario, _| scenario.immutable(field))
    };
    assert_destructive(
        &marked("Thing:spec.forProvider.size"),
        "spec.forProvider.size is marked immutable",
    );
    assert_destructive(&marked("spec.forProvider[*]"), "spec.forProvider.size is marked immutable");
    marked("spec.forProvider.region").check().unwrap();
    assert!(
        marked("Thign:spec.forProvider.size").to_string().contains("No resource that stays has")
    );
}

#[test]
fn an_xr_that_keeps_its_revision_is_skipped() {
    let skipped = |crossplane: Value| {
        let diff = diff_with(json!({"db": null}), |scenario, _| {
            scenario.patch_xr(json!({"spec": {"crossplane": crossplane}}))
        });
        assert_eq!(diff.to_string().contains("skipped:"), !diff.is_destructive(), "{diff}");
        !diff.is_destructive()
    };
    let channel =
        |channel| json!({"compositionRevisionSelector": {"matchLabels": {"channel": channel}}});
    assert!(skipped(json!({"compositionUpdatePolicy": "Manual"})));
    assert!(skipped(channel("stable")));
    assert!(skipped(json!({"compositionRef": {"name": "another"}})));
    assert!(!skipped(channel("beta")));
    assert!(!skipped(
        json!({"compositionUpdatePolicy": "Automatic", "compositionRef": {"name": "app"}})
    ));

    let mut manual = xrd();
    manual["spec"]["defaultCompositionUpdatePolicy"] = "Manual".into();
    assert!(
        diff_with(json!({"db": null}), |scenario, files| scenario
            .xrd(files.write("xrd.yaml", manual)))
        .is_empty()
    );
}

#[test]
fn a_dump_without_managed_fields_still_shows_what_is_removed() {
    let mut dumped =
        managed_with("db-in-cluster", json!({"forProvider": {"size": "s", "late": "kept"}}));
    dumped["metadata"]["annotations"] = json!({"crossplane.io/composition-resource-name": "db"});
    let files = Files::new(json!({}));
    files.write("composition.yaml", composition("App", old()));
    let new = files.write("new.yaml", composition("App", json!({"db": managed("db")})));
    let diff = files.scenario().observed(files.write("dump.yaml", dumped)).diff(new).unwrap();
    let report = diff.to_string();
    assert!(
        report.contains("- spec.forProvider.size: \"s\"") && !report.contains("late"),
        "{report}"
    );
    assert_eq!(json!(diff)["xrs"][0]["resources"][0]["object"], "Thing/db-in-cluster");
}

#[test]
fn a_new_finding_or_no_old_state_fails_the_diff() {
    let twin = diff(json!({"twin": managed("db")}));
    assert!(twin.check().unwrap_err().to_string().contains("same-object"), "{twin}");
    let broken =
        diff_with(json!({}), |scenario, _| scenario.patch_xr(json!({"spec": {"fail": "broken"}})));
    assert!(
        broken.check().unwrap_err().to_string().contains("cannot work out what exists"),
        "{broken}"
    );
}
