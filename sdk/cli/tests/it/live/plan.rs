//! What a plan shows, and when it gives no answer.

use crossfn_kube::yaml;
use serde_json::{Value, json};

use super::server::Server;
use super::shop::{self, TREE};
use crate::support::Ran;

const CACHE: &str = "if and $xr.spec.cache (not $xr.spec.lean)";
const LOSES_CACHE: [&str; 1] = ["deleted cache"];

fn plan(server: &Server, tree: &str, flags: &[&str]) -> Ran {
    server.folder.write("tree/all.yaml", tree);
    server.run(&[&["check", "tree", "--cluster", "--offline"], flags].concat())
}

struct Report(Value);

impl Report {
    #[track_caller]
    fn of(server: &Server, tree: &str, code: i32) -> Self {
        let ran = plan(server, tree, &["--format=json"]);
        assert_eq!(ran.code, Some(code), "{}{}", ran.stdout, ran.stderr);
        Self(serde_json::from_str(&ran.stdout).unwrap())
    }

    fn xr(&self, name: &str) -> &Value {
        let mut all = self.0["changes"].as_array().unwrap().iter();
        let is_it =
            |each: &&Value| each["xr"].as_str().unwrap().split(['/', ' ']).nth(1) == Some(name);
        all.find(is_it).unwrap_or(&Value::Null)
    }

    /// What happens to each resource of an XR that was answered.
    #[track_caller]
    fn actions(&self, name: &str) -> Vec<String> {
        let xr = self.xr(name);
        assert!(xr["error"].is_null(), "{xr}");
        let line =
            |each: &Value| format!("{} {}", each["action"], each["resource"]).replace('"', "");
        xr["resources"].as_array().unwrap().iter().map(line).collect()
    }
}

fn without_cache() -> String {
    TREE.replace(CACHE, "if false")
}

#[test]
fn the_tree_that_is_installed_changes_nothing_and_no_secret_is_asked_for() {
    let server = Server::start(shop::cluster(&["a", "b", "c"]));
    let report = Report::of(&server, TREE, 0);
    for name in ["a", "b", "c"] {
        assert!(
            report.actions(name).is_empty() && report.xr(name)["drift"].is_null(),
            "{}",
            report.0
        );
    }
    assert!(report.0["notes"].to_string().contains("the same placeholders"), "{}", report.0);
    let requests = &server.state().requests;
    assert!(requests.iter().all(|it| it.starts_with("GET ") && !it.contains("secrets")));
    assert_eq!(requests.iter().filter(|it| it.ends_with("/settings")).count(), 1);
}

#[test]
fn the_manual_shows_a_real_report_with_like_xrs_once_and_drift_apart() {
    let server = Server::start(shop::cluster(&["a", "b", "c"]));
    server.edit("Shop", "c", |xr| {
        xr["spec"]["crossplane"]["compositionUpdatePolicy"] = "Manual".into()
    });
    server.edit("Shop", "c", |xr| xr["spec"]["size"] = "medium".into());
    let ran = plan(&server, &without_cache().replace("{{ $xr.spec.size }}", "large"), &[]);
    let manual =
        std::fs::read_to_string(crossfn_test_support::checkout().join("docs/cluster.md")).unwrap();
    let shown = manual.split("```text\n").nth(1).unwrap().split("```").next().unwrap();
    assert!(ran.expect(1, &[]).stdout.contains(shown), "{}", ran.stdout);
    assert_eq!(ran.stdout.matches("[deleted]").count(), 1, "{}", ran.stdout);
}

#[test]
fn a_revision_selector_decides_whether_an_xr_gets_the_change() {
    let server = Server::start(shop::cluster(&["a"]));
    server.edit("CompositionRevision", "shops-1", |it| {
        it["metadata"]["labels"]["track"] = "stable".into()
    });
    server.edit("Shop", "a", |xr| {
        xr["spec"]["crossplane"]["compositionRevisionSelector"] =
            json!({"matchLabels": {"track": "stable"}});
    });
    assert!(Report::of(&server, &without_cache(), 0).actions("a").is_empty());
    let promoted =
        without_cache().replace("{name: shops}", "{name: shops, labels: {track: stable}}");
    assert_eq!(Report::of(&server, &promoted, 1).actions("a"), LOSES_CACHE);
}

#[test]
fn a_new_default_and_a_dropped_field_of_the_xrd_reach_the_xrs() {
    let server = Server::start(shop::cluster(&["a"]));
    let lean = TREE.replace("lean: {type: boolean}", "lean: {type: boolean, default: true}");
    assert_eq!(Report::of(&server, &lean, 1).actions("a"), LOSES_CACHE);
    let report = Report::of(&server, &TREE.replace("cache: {type: boolean}", ""), 1);
    assert_eq!(report.actions("a"), LOSES_CACHE);
    assert!(report.0["findings"].to_string().contains("breaking-xrd"), "{}", report.0);
}

#[test]
fn an_environment_config_alone_reaches_the_xrs_that_require_it() {
    let server = Server::start(shop::cluster(&["a"]));
    let config = TREE.rsplit("\n---\n").next().unwrap().replace("nightly", "hourly");
    assert_eq!(Report::of(&server, &config, 0).actions("a"), ["changed db"]);
}

#[test]
fn an_xr_or_a_claim_in_the_tree_is_an_edit_that_removes_what_it_leaves_out() {
    let mut xr = shop::written("a", &json!({"size": "small"}));
    xr["metadata"].as_object_mut().unwrap().remove("namespace");
    let server = Server::start(shop::cluster(&["a", "b"]));
    let report = Report::of(&server, &yaml::to_string(&xr), 1);
    assert_eq!(report.actions("a"), LOSES_CACHE);
    assert!(report.xr("b").is_null());

    server.folder.write("tree/all.yaml", format!("{TREE}---\n{}", yaml::to_string(&xr)));
    server.run(&["check", "tree", "--offline", "--cluster=other"]).expect(0, &[]);

    let mut claim = shop::written("mine", &json!({"size": "small"}));
    claim["kind"] = "ShopClaim".into();
    let server = Server::start(shop::legacy_cluster());
    assert_eq!(Report::of(&server, &yaml::to_string(&claim), 1).actions("a"), LOSES_CACHE);
}

#[test]
fn a_capture_in_the_tree_is_no_edit() {
    let server = Server::start(shop::cluster(&["a"]));
    server.run(&["capture", "shop/a", "--cluster", "--out=tree/incident"]).expect(0, &[]);
    server.edit("Shop", "a", |xr| xr["spec"]["size"] = "large".into());
    server.edit("Database", "a-db", |db| db["spec"]["forProvider"]["size"] = "large".into());
    let xrd = TREE.split("\n---\n").next().unwrap();
    assert!(Report::of(&server, xrd, 0).actions("a").is_empty());
}

#[test]
fn what_is_forbidden_is_not_answered_and_the_rest_is() {
    let server = Server::start(shop::cluster(&["a", "b"]));
    server.state().forbidden = vec!["b-cache"];
    let report = Report::of(&server, TREE, 1);
    assert!(report.actions("a").is_empty());
    assert!(
        report.xr("b")["error"].to_string().contains("not answered: cannot read Database/b-cache")
    );
    for part in ["/shops?", "/settings", "compositionrevisions", "apiextensions.k8s.io"] {
        server.state().forbidden = vec![part];
        let ran = plan(&server, TREE, &[]);
        let said = &ran.expect(1, &[]).stdout;
        assert!(said.contains("403") && said.contains("not answered"), "{part}: {said}");
        assert_eq!(said.matches("[not-compared]").count(), 1, "{part}: {said}");
    }
}

#[test]
fn a_kind_that_the_cluster_does_not_serve_is_not_passed() {
    let server = Server::start(shop::cluster(&["a"]));
    let report = Report::of(&server, &TREE.replace("kind: ConfigMap", "kind: Settings"), 1);
    assert!(report.xr("a")["error"].to_string().contains("does not serve"), "{}", report.0);
}

#[test]
fn copies_of_a_composition_that_differ_are_not_guessed_between() {
    let server = Server::start(shop::cluster(&["a"]));
    server.folder.write("tree/staging/all.yaml", without_cache());
    let ran = plan(&server, TREE, &[]);
    assert!(
        ran.expect(1, &[]).stdout.contains("only the folders that go to this cluster"),
        "{ran:?}"
    );
}

#[test]
fn a_function_that_only_the_tree_can_run_is_compared_with_what_exists() {
    let server = Server::start(shop::cluster(&["a"]));
    server.edit("FunctionRevision", "function-go-templating", |it| {
        it["spec"]["image"] = "example.invalid/ours/function-shop:v1".into();
    });
    let tree = TREE.replace("{size: small}", "{size: large}");
    assert!(Report::of(&server, &tree, 1).xr("a")["error"].to_string().contains("cannot start"));
    let function = json!({
        "apiVersion": "pkg.crossplane.io/v1", "kind": "Function",
        "metadata": {"name": "function-go-templating"},
        "spec": {"package": "example.invalid/crossplane-contrib/function-go-templating:v1"},
    });
    let report = Report::of(&server, &format!("{tree}---\n{function}"), 0);
    assert_eq!(report.actions("a"), ["changed cache"]);
    assert!(report.xr("a")["notes"].to_string().contains("drift is not shown apart"));
    assert!(Report::of(&server, &function.to_string(), 0).actions("a").is_empty());
}

#[test]
fn no_secret_is_shown_whether_or_not_secrets_are_read() {
    let server = Server::start(shop::cluster(&["a"]));
    let tree = TREE.replace("postgres://", "pg://").replace("reversed:", "mirrored:");
    for flags in [&[][..], &["--read-secrets"], &["--read-secrets", "--format=json"]] {
        let ran = plan(&server, &tree, flags);
        let all = format!("{:?}", ran.expect(0, &[]));
        assert!(all.contains("data.url") && all.contains("data.reversed"), "{all}");
        assert!(shop::secrets().iter().all(|secret| !all.contains(secret)), "{flags:?}: {all}");
        assert_eq!(
            server.state().requests.iter().any(|it| it.contains("secrets")),
            !flags.is_empty()
        );
    }
}

#[test]
fn a_credential_outside_any_secret_is_not_shown() {
    let server = Server::start(shop::cluster(&["a"]));
    let generated = "hV3kQz8pLw2XbN5d";
    server.edit("EnvironmentConfig", "settings", |it| it["data"]["note"] = generated.into());
    let all = format!("{:?}", plan(&server, TREE, &[]).expect(0, &[]));
    assert!(all.contains("spec.forProvider.note") && !all.contains(generated), "{all}");
}

#[test]
fn a_copy_of_a_secret_that_has_changed_since_is_not_shown_as_drift() {
    let server = Server::start(shop::cluster(&["a"]));
    server.edit("Secret", "a-db", |secret| {
        secret["data"]["rootLogin"] = "cm90YXRlZC1sb2dpbg==".into()
    });
    let all = format!("{:?}", plan(&server, TREE, &["--read-secrets"]).expect(0, &[]));
    assert!(shop::secrets().iter().all(|secret| !all.contains(secret)), "{all}");
    assert!(!all.contains("rotated-login"), "{all}");
}

#[test]
fn a_pipeline_that_needs_a_real_secret_is_answered_only_with_the_flag() {
    let picky = |text: &str| {
        let guard = r#"{{ if ne (len (b64dec .)) 12 }}{{ fail "no login" }}{{ end }}"#;
        text.replace("rootLogin }}", &format!("rootLogin }}}}{guard}"))
    };
    let server = Server::start(shop::cluster(&["a"]));
    server.edit("CompositionRevision", "shops-1", |revision| {
        let template = &mut revision["spec"]["pipeline"][0]["input"]["inline"]["template"];
        *template = picky(template.as_str().unwrap()).into();
    });
    let report = Report::of(&server, &picky(TREE), 1);
    assert!(report.xr("a")["error"].to_string().contains("--read-secrets"), "{}", report.0);
    plan(&server, &picky(TREE), &["--read-secrets"]).expect(0, &[]);
}

#[test]
fn a_key_that_was_renamed_in_the_cluster_first_deletes_nothing() {
    let server = Server::start(shop::cluster(&["a"]));
    server.edit("Shop", "a", |xr| {
        xr["metadata"]["annotations"]["crossplane.io/paused"] = "true".into()
    });
    server.edit("Database", "a-cache", |cache| {
        cache["metadata"]["annotations"]["crossplane.io/composition-resource-name"] = "fast".into();
    });
    assert!(
        Report::of(&server, &TREE.replace("name: cache}", "name: fast}"), 0)
            .actions("a")
            .is_empty()
    );
}

#[test]
fn an_accepted_deletion_passes() {
    let server = Server::start(shop::cluster(&["a", "b"]));
    plan(&server, &without_cache(), &["--accept", "--reason=unused"]).expect(0, &[]);
    assert_eq!(Report::of(&server, &without_cache(), 0).0["accepted"][0]["resource"], "cache");
}

#[test]
fn a_usage_of_another_team_is_seen() {
    let server = Server::start(shop::cluster(&["a"]));
    server.edit("Database", "a-cache", |it| {
        it["metadata"]["labels"]["crossplane.io/in-use"] = "true".into()
    });
    let cache = json!({"apiVersion": "cloud.example.org/v1", "kind": "Database", "resourceRef": {"name": "a-cache"}});
    server.state().objects.push(json!({
        "apiVersion": "protection.crossplane.io/v1beta1", "kind": "Usage",
        "metadata": {"name": "keep", "namespace": "default"},
        "spec": {"of": cache, "reason": "audit"},
    }));
    let report = Report::of(&server, &without_cache(), 1);
    assert!(
        report.xr("a")["resources"].to_string().contains("only a Usage is in the way"),
        "{}",
        report.0
    );
}
