//! What a capture holds, and what it does not.

use serde_json::json;

use super::server::Server;
use super::{contents, run_captured, shop};

const CAPTURE: [&str; 3] = ["capture", "shop/a", "--cluster"];

#[test]
fn a_healthy_xr_renders_simulates_and_passes_its_suite() {
    let server = Server::start(shop::cluster(&["a", "b"]));
    let captured = server.run(&CAPTURE);
    captured.expect(0, &["no Secret was read", "wrote Shop/a (default) to shop-a"]);
    assert!(!captured.stderr.contains("warning"), "{captured:?}");
    let requests = std::mem::take(&mut server.state().requests);
    assert!(requests.iter().all(|it| it.starts_with("GET ") && !it.contains("secrets")));
    assert!(!contents(&server.folder.path("shop-a")).contains("b-db"));

    let run = |line: &str| run_captured(&server.folder, "shop-a", line);
    run("crossfn test").expect(0, &[]);
    run(&captured.stdout).expect(0, &[]);
    let rendered = run(&captured.stdout.replace("simulate", "render")).documents();
    let named = |name| rendered.iter().find(|it| it["metadata"]["name"] == name).unwrap();
    assert_eq!(named("a-db")["spec"]["forProvider"], json!({"size": "small", "note": "nightly"}));
    assert_eq!(named("a-app")["kind"], "ConfigMap");
    assert!(server.state().requests.is_empty());
}

#[test]
fn no_copy_of_a_secret_is_saved_whether_or_not_secrets_are_read() {
    let [password, ..] = shop::secrets();
    for (size, flags) in [("small", &[][..]), ("huge", &[]), ("huge", &["--read-secrets"])] {
        let server = Server::start(shop::cluster(&["a"]));
        server.edit("Shop", "a", |xr| {
            xr["spec"]["size"] = size.into();
            xr["status"]["conditions"][0]["message"] = format!("cannot use {password}").into();
        });
        server.edit("Database", "a-cache", |cache| {
            cache["status"]["atProvider"] = json!({"note": format!("user={password};")});
        });
        server.edit("ConfigMap", "a-app", |app| {
            app["data"][&password] = "as a key".into();
            app["metadata"]["managedFields"][0]["fieldsV1"]["f:data"][format!("f:{password}")] =
                json!({});
        });
        let captured = server.run(&[&CAPTURE, flags].concat());
        captured.expect(0, &["were replaced"]);
        let all = contents(&server.folder.path("shop-a")) + &captured.stdout + &captured.stderr;
        for secret in shop::secrets() {
            assert!(!all.contains(&secret), "{size} {flags:?}: {secret} in\n{all}");
        }
    }
}

#[test]
fn a_number_a_literal_and_a_strangers_copy_are_not_saved_and_the_capture_still_runs() {
    const PIN: u32 = 90417;
    let (literal, generated, in_file) = ("tulip-field", "hV3kQz8pLw2XbN5d", "rosebed");
    let server = Server::start(shop::cluster(&["a"]));
    server.edit("Database", "a-db", |db| {
        db["spec"]["forProvider"]["unlock"] = PIN.into();
        db["metadata"]["managedFields"][0]["fieldsV1"]["f:spec"]["f:forProvider"]["f:unlock"] =
            json!({});
        db["status"]["atProvider"] = json!({"unlock": PIN});
    });
    for (kind, name) in [("Composition", "shops"), ("CompositionRevision", "shops-1")] {
        server.edit(kind, name, |composition| {
            let template = &mut composition["spec"]["pipeline"][0]["input"]["inline"]["template"];
            let written = format!("forProvider: {{size: small, adminPassword: {literal}}}");
            *template =
                template.as_str().unwrap().replace("forProvider: {size: small}", &written).into();
        });
    }
    server.edit("EnvironmentConfig", "settings", |settings| {
        settings["data"]["motto"] = generated.into();
        settings["data"]["app.ini"] = format!("user=app\npassword={in_file}\n").into();
    });
    let captured = server.run(&CAPTURE);
    let all = contents(&server.folder.path("shop-a")) + &format!("{:?}", captured.expect(0, &[]));
    for secret in [&PIN.to_string(), literal, generated, in_file] {
        assert!(!all.contains(secret), "{secret} in\n{all}");
    }
    for kept in ["unlock: 1234", "adminPassword: redacted", "user=app", "note: nightly"] {
        assert!(all.contains(kept), "no {kept} in\n{all}");
    }
    run_captured(&server.folder, "shop-a", "crossfn test").expect(0, &[]);
}

#[test]
fn a_secret_that_holds_the_name_of_a_namespace_leaves_the_capture_whole() {
    let server = Server::start(shop::cluster(&["a"]));
    server.edit("Secret", "a-db", |secret| secret["data"]["schema"] = "ZGVmYXVsdA==".into());
    server.run(&[&CAPTURE[..], &["--read-secrets"]].concat()).expect(0, &[]);
    assert!(contents(&server.folder.path("shop-a")).contains("namespace: default"));
    run_captured(&server.folder, "shop-a", "crossfn test").expect(0, &[]);
}

#[test]
fn a_resource_that_fails_in_the_cluster_fails_in_the_capture() {
    let server = Server::start(shop::cluster(&["a"]));
    server.edit("Database", "a-cache", |cache| {
        cache["status"]["conditions"] = json!([
            {"type": "Synced", "status": "False", "reason": "ReconcileError", "message": "AccessDenied"},
        ]);
    });
    let captured = server.run(&CAPTURE);
    let simulated = run_captured(&server.folder, "shop-a", &captured.expect(0, &[]).stdout);
    assert!(simulated.expect(1, &[]).stdout.contains("AccessDenied"), "{simulated:?}");
}

#[test]
fn a_claim_leads_to_its_xr() {
    let server = Server::start(shop::legacy_cluster());
    server.run(&["capture", "shopclaim/mine", "--cluster", "--out=mine"]).expect(0, &["Shop/a"]);
    assert!(server.folder.path("mine/claim.yaml").exists());
    run_captured(&server.folder, "mine", "crossfn test").expect(0, &[]);
}

#[test]
fn nothing_is_written_of_an_xr_that_cannot_be_read_whole() {
    let server = Server::start(shop::cluster(&["a"]));
    server.state().forbidden.push("a-cache");
    server
        .run(&CAPTURE)
        .expect(1, &["cannot read Database/a-cache (default)", "403", "ClusterRole"]);
    assert!(!server.folder.path("shop-a").exists());
}

#[test]
fn a_wrong_name_or_folder_is_explained() {
    let server = Server::start(shop::cluster(&["a"]));
    server.run(&["capture", "Shap/a", "--cluster"]).expect(1, &["no XRD", "`Shop`"]);
    server.run(&["capture", "shops/z", "--cluster"]).expect(1, &["has no Shop/z (default)"]);
    server.run(&["capture", "shop", "--cluster"]).expect(2, &["app/shop"]);
    server.run(&["capture", "shop/a"]).expect(2, &["--cluster"]);
    server.folder.write("shop-a/xr.yaml", "mine");
    server.run(&CAPTURE).expect(1, &["exists already"]);
    assert_eq!(contents(&server.folder.path("shop-a")), "mine");
}
