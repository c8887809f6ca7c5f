//! Credentials stay out of render's errors.

use serde_json::{Value, json};

use super::operations::{operate, operation};
use super::scripted::Scripted;
use super::{RENDER, composition, project, render_with, with};

const FLAGS: [&str; 2] = ["--function-credentials", "login.yaml"];

fn login(metadata: Value) -> Value {
    // hunter2"x
    let data = json!({"password": "aHVudGVyMiJ4"});
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "data": data})
}

#[test]
fn a_file_of_credentials_is_never_quoted() {
    for text in [
        "PASSWORD=hunter2",
        "password: hunter2",
        "password: hunter2: x",
        "password: !!int hunter2",
        "kind: hunter2",
        r#"{"password": "hunter2",,}"#,
    ] {
        let ran = project().write("login.yaml", text).run(RENDER.iter().chain(&FLAGS));
        assert!(!ran.expect(1, &["login.yaml:1: ", "hint:"]).stderr.contains("hunter2"), "{ran:?}");
    }
}

#[test]
fn a_fatal_result_loses_the_secrets_that_it_quotes() {
    let message = r#"bad hunter2"x, "hunter2\"x", aHVudGVyMiJ4 and top-secret"#;
    let server = Scripted::always(json!({
        "desired": {"composite": {"connectionDetails": {"token": "dG9wLXNlY3JldA=="}}},
        "results": [{"severity": "SEVERITY_FATAL", "message": message}],
    }));
    let folder = project();
    folder.write("login.yaml", login(json!({"name": "login"}))).write("op.yaml", operation());
    let hidden = r#"bad <redacted>, "<redacted>", <redacted> and <redacted>"#;
    render_with(&folder, &server, &FLAGS).expect(1, &[hidden, "; --explain shows"]);
    operate(&folder, &server, &FLAGS).expect(1, &[hidden, "; --explain shows"]);
    let ran = render_with(&folder, &server, &[FLAGS[0], FLAGS[1], "--explain"]);
    assert!(!ran.expect(1, &[hidden, "hint:"]).stderr.contains("--explain"));
}

#[test]
fn a_credential_that_nearly_matches_is_named() {
    let (folder, server) = (project(), Scripted::always(json!({})));
    let mut needy = composition("Site", &["fn"]);
    let credential = json!({"name": "c", "source": "Secret"});
    let reference = json!({"secretRef": {"namespace": "ops", "name": "login"}});
    needy["spec"]["pipeline"][0]["credentials"] = json!([with(credential, reference)]);
    folder.write("composition.yaml", needy);
    for (metadata, hint) in [
        (json!({"name": "login"}), "has no namespace: give it `namespace: ops`"),
        (json!({"name": "login", "namespace": "dev"}), "there is Secret/login (dev)"),
        (json!({"name": "logins", "namespace": "ops"}), "did you mean `logins`?"),
        (json!({"name": "other"}), "with --function-credentials"),
    ] {
        folder.write("login.yaml", login(metadata));
        render_with(&folder, &server, &FLAGS).expect(1, &[hint]);
    }
}
