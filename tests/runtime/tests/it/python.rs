//! A client on Crossplane's Python SDK, which shares no code with the server.

use std::process::Command;

use crossfn_runtime_tests::{Authority, Server};

use crate::PROBE;

/// Starts a server and runs one check of `client.py` on it.
async fn check(name: &str, args: &[&str]) -> Option<Server> {
    let tools = crossfn_test_support::tools()?;
    let server = Server::start(PROBE, args).await;
    let folder = server.folder.path();
    Authority::usual().write_for_client(&folder.join("usual-client"));
    Authority::other().write_for_client(&folder.join("other-client"));
    Authority::other().mount_for_server(&folder.join("other-server"));
    let output = Command::new(tools.path("python/bin/python"))
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/client.py"))
        .args([name, &server.address, &server.process.id().to_string()])
        .current_dir(folder)
        .env_clear()
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Some(server)
}

#[tokio::test]
async fn both_service_names_answer_and_are_listed() {
    check("both_versions", &[]).await;
}

#[tokio::test]
async fn a_request_of_30_mib_is_answered() {
    check("large_request", &[]).await;
}

#[tokio::test]
async fn no_certificate_and_a_foreign_one_are_refused() {
    check("strangers", &[]).await;
}

#[tokio::test]
async fn certificates_rotate_without_a_restart() {
    check("rotation", &[]).await;
}

#[tokio::test]
async fn connections_that_age_out_fail_no_call() {
    check("reconnects", &["--max-connection-age=200ms"]).await;
}

#[tokio::test]
async fn sigterm_during_a_call_loses_nothing() {
    if let Some(mut server) = check("sigterm", &[]).await {
        assert!(server.process.exit().await.success());
        assert!(server.process.logs("draining").await.contains(r#""calls":1"#));
    }
}
