//! Starting, listening and stopping.

use std::process::Command;
use std::time::Duration;

use crossfn_runtime_tests::encode::call;
use crossfn_runtime_tests::{Answer, Client, Failure, Server, V1, eventually};
use h2::client::ResponseFuture;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpStream, UnixStream};

use crate::{PROBE, assert_serves};

/// Starts a call that ends when [`open_gate`] is called.
async fn start_blocked_call(server: &Server, client: &Client) -> ResponseFuture {
    let (response, mut upload) = client.open(V1, "2M").await.unwrap();
    let input = json!({"waitForFile": server.folder.path().join("gate"), "padding": 3 << 20});
    upload.send_data(call("blocked", input), true).unwrap();
    server.process.logs("waiting").await;
    response
}

fn open_gate(server: &Server) {
    std::fs::write(server.folder.path().join("gate"), "").unwrap();
}

async fn is_asked_to_leave(client: &Client) {
    let refusal = eventually("a refusal", async || client.call(&call("", json!({}))).await.err());
    assert_eq!(refusal.await, Failure::NotAccepted);
}

/// A client that reads so slowly that the end of a response waits in the server's socket.
async fn connect_slowly(server: &Server) -> Client {
    let (mut from_server, mut to_server) =
        TcpStream::connect(&server.address).await.unwrap().into_split();
    let (near, far) = tokio::io::duplex(1 << 14);
    let (mut from_client, mut to_client) = tokio::io::split(far);
    tokio::spawn(async move { tokio::io::copy(&mut from_client, &mut to_server).await });
    tokio::spawn(async move {
        let mut chunk = [0; 1 << 14];
        while let Ok(size @ 1..) = from_server.read(&mut chunk).await {
            to_client.write_all(&chunk[..size]).await?;
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        to_client.shutdown().await
    });
    Client::over(near).await.unwrap()
}

#[test]
fn a_start_that_cannot_work_says_why() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = format!("--address={}", taken.local_addr().unwrap());
    let cases: [(&[&str], _, _); 7] = [
        (&[], 2, "hint: pass --tls-certs-dir, or --insecure"),
        (&["--insecure=false"], 2, "no certificates"),
        (&["--insecure=flase"], 2, "expected true or false"),
        (&["--insecure", "--ttl=5"], 2, "expected a duration"),
        (&["--insecure", "--max-recv-message-size=4Mi"], 2, "whole number of MiB"),
        (&["--tls-server-certs-dir=no-such"], 1, "cannot load certificates from no-such: tls.crt"),
        (&["--insecure", &taken], 1, "cannot listen on 127.0.0.1"),
    ];
    for (args, code, words) in cases {
        let mut command = Command::new(PROBE);
        command.env_clear().args(["--address=127.0.0.1:0", "--metrics-address="]).args(args);
        let output = command.output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(code) && stderr.contains(words), "{args:?}: {stderr}");
    }
}

#[test]
fn help_lists_own_flags_but_no_values() {
    let output = Command::new(PROBE).arg("--help").env("PROBE_WARNING", "s3cret").output().unwrap();
    let help = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && help.contains("A warning to return [env: PROBE_WARNING]"));
    assert!(!help.contains("s3cret"));
}

#[tokio::test]
async fn an_address_without_a_host_takes_both_families() {
    let server = Server::start(PROBE, &["--address=:0"]).await;
    let (_, port) = server.address.rsplit_once(':').unwrap();
    TcpStream::connect(format!("127.0.0.1:{port}")).await.unwrap();
    if std::net::TcpListener::bind("[::1]:0").is_ok() {
        TcpStream::connect(format!("[::1]:{port}")).await.unwrap();
    }
}

#[tokio::test]
async fn a_unix_socket_is_served_and_removed() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("socket");
    let args = ["--insecure", "--network=unix", "--address", path.to_str().unwrap()];
    let mut server = Server::start(PROBE, &args).await;
    assert_serves(&Client::over(UnixStream::connect(&path).await.unwrap()).await.unwrap()).await;
    server.process.terminate();
    assert!(server.process.exit().await.success() && !path.exists());
}

#[tokio::test]
async fn sigterm_lets_a_call_finish_and_does_not_wait_for_silent_clients() {
    let mut server = Server::start(PROBE, &["--insecure", "--drain-timeout=1h"]).await;
    let _silent = TcpStream::connect(&server.address).await.unwrap();
    let client = Client::connect(&server.address, None).await.unwrap();
    let response = start_blocked_call(&server, &client).await;
    server.process.terminate();
    is_asked_to_leave(&client).await;

    open_gate(&server);
    Answer::of(Client::finish(response).await).assert_answers("blocked");
    assert!(server.process.exit().await.success());
}

#[tokio::test]
async fn sigterm_reaches_pid_1() {
    // Namespaces need root, as the second tier has.
    let Some(_) = crossfn_test_support::tools() else { return };
    let mut server = Server::start("unshare", &["--pid", "--fork", "--kill-child", PROBE]).await;
    let children = format!("/proc/{0}/task/{0}/children", server.process.id());
    let child = std::fs::read_to_string(children).unwrap().trim().parse().unwrap();
    kill_process(Pid::from_raw(child).unwrap(), Signal::TERM).unwrap();
    assert!(server.process.exit().await.success());
    server.process.logs("draining").await;
}

#[tokio::test]
async fn a_drain_ends_at_its_timeout_or_a_second_signal() {
    for timeout in ["100ms", "1h"] {
        let mut server = Server::start(PROBE, &["--drain-timeout", timeout]).await;
        let _response = start_blocked_call(&server, &server.connect().await).await;
        server.process.terminate();
        if timeout == "1h" {
            server.process.logs("draining").await;
            server.process.terminate();
        }
        assert_eq!(server.process.exit().await.code(), Some(1));
        server.process.logs("stopped with calls under way: 1").await;
    }
}

#[tokio::test]
async fn an_old_connection_closes_after_its_calls() {
    let server = Server::start(PROBE, &["--max-connection-age=2s"]).await;
    let client = server.connect().await;
    let response = start_blocked_call(&server, &client).await;
    is_asked_to_leave(&client).await;
    open_gate(&server);
    Answer::of(Client::finish(response).await).assert_answers("blocked");
    assert_serves(&server.connect().await).await;
}

#[tokio::test]
async fn a_closing_connection_delivers_all_of_a_response_to_a_slow_reader() {
    let server = Server::start(PROBE, &["--insecure", "--max-connection-age=2s"]).await;
    let client = connect_slowly(&server).await;
    let response = start_blocked_call(&server, &client).await;
    is_asked_to_leave(&client).await;
    open_gate(&server);
    Answer::of(Client::finish(response).await).assert_answers("blocked");
}
