//! `crossfn diff` over fleets and dumps.

use serde_json::{Value, json};

use super::{TEMPLATE, assert_prints, composition, folder, xr};
use crate::render::stream;

const SETTINGS: &str = "
apiVersion: v1
kind: ConfigMap
metadata: {annotations: {gotemplating.fn.crossplane.io/composition-resource-name: settings}}
";

#[test]
fn a_renamed_key_is_found_in_each_of_a_thousand_xrs() {
    let mut xrs: Vec<_> = (0..1000).map(|number| xr(&format!("app-{number}"))).collect();
    xrs[7]["spec"]["crossplane"] = json!({"compositionUpdatePolicy": "Manual"});
    let folder = folder();
    folder.write("xrs.yaml", stream(&xrs)).write("old.yaml", composition(SETTINGS));
    folder.write("new.yaml", composition(&SETTINGS.replace("settings", "config")));
    let parts = [
        "App/app-7\n  skipped: its update policy is Manual\n",
        "App/app-999\n  + config (ConfigMap)\n  - settings (ConfigMap)\n      DESTRUCTIVE: it is deleted\n",
        "1000 XRs: 0 unchanged, 0 changed, 999 destructive, 0 failed, 1 skipped\n",
    ];
    assert_prints(&folder.run(["diff", "old.yaml", "new.yaml", "xrs.yaml"]), 1, &parts);
}

#[test]
fn a_dump_gives_each_xr_its_own_resources() {
    let mut dump = Vec::new();
    for (namespace, size) in [("a", "old"), ("b", "new")] {
        let mut xr = xr("shop");
        xr["metadata"] = json!({"name": "shop", "namespace": namespace, "uid": namespace});
        let owner = json!({"apiVersion": "example.org/v1", "kind": "App", "name": "shop", "uid": namespace, "controller": true, "blockOwnerDeletion": true});
        let metadata = json!({
            "name": "settings",
            "namespace": namespace,
            "labels": {"crossplane.io/composite": "shop"},
            "annotations": {"crossplane.io/composition-resource-name": "settings"},
            "ownerReferences": [owner],
        });
        dump.extend([xr, json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"size": size}})]);
    }
    let folder = folder();
    folder.write("dump.json", json!({"apiVersion": "v1", "kind": "List", "items": dump}));
    folder.write("old.yaml", composition(SETTINGS));
    folder.write("new.yaml", composition(&format!("{SETTINGS}data: {{size: new}}")));
    let ran = folder.run(["diff", "old.yaml", "new.yaml", "dump.json", "--format", "json"]);
    let report: Value = serde_json::from_str(&ran.expect(0, &[]).stdout).unwrap();
    let change = json!([{"path": "data.size", "old": "old", "new": "new"}]);
    assert_eq!(report["xrs"][0]["resources"][0]["changes"], change, "{report:#}");
    assert_eq!(
        (&report["xrs"][1]["basis"], &report["xrs"][1]["resources"]),
        (&json!("dump"), &json!([]))
    );
}

#[test]
fn another_build_of_a_function_reaches_a_manual_xr() {
    let function = |name, package| {
        let package = format!("registry.example.org/{package}:v1");
        json!({"apiVersion": "pkg.crossplane.io/v1", "kind": "Function", "metadata": {"name": name}, "spec": {"package": package}})
    };
    let functions = |package| {
        stream(&[
            function("function-go-templating", package),
            function("function-auto-ready", "function-auto-ready"),
        ])
    };
    let mut manual = xr("shop");
    manual["spec"]["crossplane"] = json!({"compositionUpdatePolicy": "Manual"});
    let folder = folder();
    folder.write("xr.yaml", manual).write("composition.yaml", composition(TEMPLATE));
    folder.write("old.yaml", functions("function-go-templating"));
    folder.write("new.yaml", functions("function-patch-and-transform"));
    let args = [
        "diff",
        "composition.yaml",
        "composition.yaml",
        "xr.yaml",
        "--functions",
        "old.yaml",
        "--new-functions",
    ];
    assert_prints(&folder.run(args.iter().chain(&["old.yaml"])), 0, &["1 unchanged"]);
    assert_prints(
        &folder.run(args.iter().chain(&["new.yaml"])),
        1,
        &["failure: App/shop", "1 failed"],
    );
}
