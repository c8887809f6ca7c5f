//! Which values a report hides.

use serde_json::{Value, json};

use crate::script::{Files, composition, managed, managed_with};

fn secret(data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "stringData": data})
}

/// The report on a revision that adds `copies` to a resource that is no Secret.
fn report(secret: &Value, dump: &[&Value], copies: Value) -> String {
    let files = Files::new(json!({}));
    let revision = |a: Value| composition("App", json!({"a": a, "s": secret}));
    files.write("composition.yaml", revision(managed("a")));
    let new = revision(managed_with("a", json!({"forProvider": copies})));
    let dump = files.write("dump.yaml", json!({"kind": "List", "items": dump}));
    files.scenario().observed(dump).diff(files.write("new.yaml", new)).unwrap().to_string()
}

#[test]
fn a_composed_secret_in_a_dump_is_hidden_under_any_key() {
    let mut dumped = secret(json!({"seed": "hunter22"}));
    dumped["metadata"]["annotations"] = json!({"crossplane.io/composition-resource-name": "s"});
    let mut a = managed("a");
    a["metadata"]["annotations"] = json!({"crossplane.io/composition-resource-name": "a"});
    let copies = json!({"token": "hunter22", "hunter22": 1});
    let report = report(&secret(json!({})), &[&dumped, &a], copies);
    assert!(report.contains("token: \"<redacted>\"") && !report.contains("hunter"), "{report}");
}

#[test]
fn of_a_secret_that_the_pipeline_makes_only_credentials_are_hidden() {
    let made = secret(json!({"DB_PASSWORD": "hunter22", "bucket": "shop-assets"}));
    let report = report(&made, &[], json!({"token": "hunter22", "bucket": "shop-assets"}));
    assert!(report.contains("shop-assets") && !report.contains("hunter"), "{report}");
}
