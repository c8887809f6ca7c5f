//! Short forms of the fault scenarios.

use crossfn_runtime_tests::{Client, Server, encode, faults, frame, workload};

use crate::PROBE;

#[tokio::test]
async fn a_burst_is_answered_without_being_held_in_memory() {
    const CALLS: usize = 60;
    let mut request = workload::storage(1);
    request["input"]["unread"] = "x".repeat(3 << 20).into();
    let request = frame(&encode::request(&request));
    for connections in [1, CALLS] {
        let server = Server::start(PROBE, &["--insecure"]).await;
        let mut clients = Vec::new();
        for _ in 0..connections {
            clients.push(Client::connect(&server.address, None).await.unwrap());
        }
        faults::burst(&clients, CALLS, &request).await;
        let peak = server.process.peak_memory_mib();
        assert!(peak < 128.0, "{peak} MiB on {connections} connections");
    }
}

#[tokio::test]
async fn memory_stays_flat() {
    let server = Server::start(PROBE, &[]).await;
    let client = server.connect().await;
    let (early, late) =
        faults::soak(&server.process, &client, 2500, faults::mixed_requests()).await;
    assert!(late < early + 4.0, "from {early} to {late} MiB");
}

#[tokio::test]
async fn no_disturbance_fails_another_call() {
    assert!(faults::disturbances(PROBE.as_ref(), 2).await >= 16);
}

#[tokio::test]
async fn a_rolling_restart_loses_no_call() {
    assert!(faults::rolling_restart(PROBE.as_ref(), 4).await >= 200);
}

#[tokio::test]
async fn input_past_a_limit_is_refused_under_a_memory_cap() {
    faults::past_the_limits(PROBE.as_ref()).await;
}
