//! Previewing a new revision.

use crossfn::{Function, Request, Response};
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
    for mistyped in ["Thign:spec.forProvider.size", "spec.forProvider.sise"] {
        let report = marked(mistyped).check().unwrap_err().to_string();
        assert!(report.contains("no resource has the immutable field"), "{report}");
    }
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

#[test]
fn a_diff_fails_if_no_xr_uses_the_composition() {
    let with = |crossplane: Value| {
        diff_with(json!({"db": null}), |scenario, _| {
            let scenario = scenario.immutable("spec.forProvider.size");
            scenario.patch_xr(json!({"spec": {"crossplane": crossplane}}))
        })
    };
    let other = with(json!({"compositionRef": {"name": "another"}}));
    assert!(other.check().unwrap_err().to_string().contains("nothing was compared"), "{other}");
    assert!(!other.is_empty());
    with(json!({"compositionUpdatePolicy": "Manual"})).check().unwrap();
    with(json!({"compositionRevisionSelector": {"matchLabels": {"a": "b"}}})).check().unwrap();
}

#[test]
fn an_xr_with_a_misspelt_group_is_listed() {
    let diff = diff_with(json!({}), |scenario, files| {
        let typo =
            json!({"apiVersion": "exampel.org/v1", "kind": "App", "metadata": {"name": "b"}});
        scenario.observed(files.write("typo.yaml", typo))
    });
    let expected = "App/b\n  skipped: its kind is App.exampel.org, not App.example.org";
    assert!(diff.to_string().contains(expected), "{diff}");
}

#[test]
fn a_paused_xr_is_compared_and_a_terminating_one_is_skipped() {
    let with = |metadata: Value| {
        diff_with(json!({"db": null}), |scenario, _| {
            scenario.patch_xr(json!({"metadata": metadata}))
        })
    };
    let paused = with(json!({"annotations": {"crossplane.io/paused": "true"}}));
    assert_destructive(&paused, "it is deleted");
    let leaving = with(json!({"deletionTimestamp": "2024-01-01T00:00:00Z"}));
    assert!(leaving.is_empty() && leaving.to_string().contains("is being deleted"), "{leaving}");
}

#[test]
fn a_claim_settles_when_its_composition_is_renamed() {
    let files = Files::new(json!({}));
    let metadata = json!({"name": "shop", "namespace": "team"});
    let claim = json!({"apiVersion": "example.org/v1", "kind": "AppClaim", "metadata": metadata, "spec": {}});
    files.write("xr.yaml", claim);
    files.write("xrd.yaml", xrd());
    files.write("composition.yaml", composition("App", old()));
    let mut renamed = composition("App", old());
    renamed["metadata"]["name"] = "renamed".into();
    let diff = files.scenario().diff(files.write("new.yaml", renamed)).unwrap();
    assert!(diff.to_string().contains("1 unchanged"), "{diff}");
}

#[test]
fn a_nested_xr_is_opened_or_its_composition_is_asked_for() {
    let outer = |resources: Value| {
        let inner = json!({"apiVersion": "example.org/v1", "kind": "Inner", "spec": {"resources": resources}});
        composition("App", json!({"in": inner}))
    };
    let files = Files::new(json!({}));
    files.write("composition.yaml", outer(json!({"a": managed("a"), "db": managed("db")})));
    let new = files.write("new.yaml", outer(json!({"a": managed("a")})));
    let closed = files.scenario().diff(&new).unwrap().to_string();
    assert!(closed.contains("in looks like an XR; pass --compositions"), "{closed}");

    let inner = files.write("inner.yaml", composition("Inner", json!({})));
    let opened = files.scenario().compositions(inner).diff(&new).unwrap().to_string();
    assert!(opened.contains("- in/db (Thing)"), "{opened}");
    assert!(!opened.contains("resourceRefs") && !opened.contains("--compositions"), "{opened}");
}

#[test]
fn a_resource_that_the_change_leaves_held_is_a_finding() {
    fn needing(req: &Request, rsp: &mut Response) -> crossfn::Result {
        let path = req.input::<Value>()?["resources"].as_str().unwrap().to_owned();
        rsp.compose("vpc", managed("vpc"))?;
        rsp.compose_with("db", |needs| Ok(needs.string("vpc", path).map(|_| managed("db"))?))?;
        Ok(())
    }
    let files = Files::new(json!({}));
    files.write("composition.yaml", composition("App", json!("status.atProvider.id")));
    let new = files.write("new.yaml", composition("App", json!("status.atProvider.ID")));
    let diff = files.with(Function::from_fn(needing)).diff(&new).unwrap();
    let report = diff.check().unwrap_err().to_string();
    assert!(report.contains("newly-held: the pipeline now holds db"), "{report}");
    assert!(report.contains(r#"waiting for status.atProvider.ID of "vpc""#), "{report}");

    // A new XR gets nowhere, and the report blames the wait and not the VPC.
    std::fs::rename(new, files.path("composition.yaml")).unwrap();
    let simulation = files.with(Function::from_fn(needing)).simulate().unwrap();
    let report = simulation.check().unwrap_err().to_string();
    assert!(report.contains(r#"App/shop: "db" waits for"#) && !report.contains("vpc:"), "{report}");
}
