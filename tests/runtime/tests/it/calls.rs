//! What a call gets back.

use bytes::Bytes;
use crossfn_runtime_tests::encode::{self, call, field};
use crossfn_runtime_tests::{Answer, Client, Failure, Server, V1, frame, workload};
use crossfn_test_support::calls::decode_response;
use serde_json::json;

use crate::{PROBE, assert_serves};

fn status(code: u8, message: &str) -> Result<Bytes, Failure> {
    Err(Failure::Status(code, message.into()))
}

#[tokio::test]
async fn both_versions_and_health_are_served() {
    let server = Server::start(PROBE, &[]).await;
    let client = server.connect().await;
    let request = workload::storage(2);
    let expected = json!({
        "meta": {"tag": workload::TAG, "ttl": "60s"},
        "desired": request["desired"],
    });
    for path in [V1, &V1.replace(".v1.", ".v1beta1.")] {
        let response = client.call_with(path, "1M", &frame(&encode::request(&request))).await;
        let response = decode_response(&response.unwrap());
        assert_eq!(
            (&response["meta"], &response["desired"]),
            (&expected["meta"], &expected["desired"])
        );

        let serving = Ok(Bytes::from_static(&[0x08, 1]));
        for service in ["", path.split('/').nth(1).unwrap()] {
            let check = frame(&field(1, service.as_bytes()));
            assert_eq!(
                client.call_with("/grpc.health.v1.Health/Check", "1M", &check).await,
                serving
            );
        }
    }
    let unknown = client.call_with("/other/RunFunction", "1M", &frame(&[])).await;
    assert_eq!(unknown, status(12, "there is no method /other/RunFunction"));
}

#[tokio::test]
async fn a_request_of_30_mib_is_answered_and_unknown_fields_come_back() {
    let server = Server::start(PROBE, &[]).await;
    let large = json!({"meta": {"tag": "large"}, "input": {"unread": "x".repeat(30 << 20)}});
    let unknown = field(99, b"from a later Crossplane");
    let resource = [field(1, &[]), unknown.clone()].concat();
    let desired = field(3, &field(2, &[field(1, b"bucket"), field(2, &resource)].concat()));

    let response =
        server.connect().await.call(&frame(&[encode::request(&large), desired].concat())).await;
    assert!(response.as_ref().unwrap().windows(unknown.len()).any(|bytes| bytes == unknown));
    Answer::of(response).assert_answers("large");
}

#[tokio::test]
async fn bad_framing_is_refused_and_the_connection_goes_on() {
    let server = Server::start(PROBE, &[]).await;
    let client = server.connect().await;
    let cases: [(&[u8], _); 5] = [
        (&[], status(3, "the call has no request")),
        (&[0, 0, 0], status(3, "the call has no request")),
        (&[0, 0, 0, 0, 9, 1], status(3, "the request ends after 1 of its 9 bytes")),
        (&[0; 10], status(3, "the call has more than one request")),
        (&[1, 0, 0, 0, 0], status(12, "compressed requests are not supported")),
    ];
    for (body, refusal) in cases {
        assert_eq!(client.call(&Bytes::from_static(body)).await, refusal, "{body:?}");
    }
    let refusal = client.call_with(V1, "soon", &frame(&[])).await;
    assert_eq!(refusal, status(3, "the grpc-timeout header is malformed"));
    assert_serves(&client).await;
}

#[tokio::test]
async fn a_request_may_arrive_byte_by_byte() {
    let server = Server::start(PROBE, &[]).await;
    let (response, mut upload) = server.connect().await.open(V1, "1M").await.unwrap();
    for byte in call("slow", json!({})) {
        upload.send_data(vec![byte].into(), false).unwrap();
    }
    upload.send_data(Bytes::new(), true).unwrap();
    Answer::of(Client::finish(response).await).assert_answers("slow");
}

#[tokio::test]
async fn sizes_are_set_in_mib_under_each_sdks_names() {
    let (flag, variable) = (["--max-grpc-message-size=1"], [("MAX_SEND_MESSAGE_SIZE", "2")]);
    let server = Server::start_with(PROBE, &flag, &variable).await;
    let client = server.connect().await;
    assert_eq!(
        client.call(&frame(&vec![0; (1 << 20) + 1])).await,
        status(
            8,
            "the request has 1048577 bytes, past the limit of 1 MiB that --max-recv-message-size sets"
        )
    );
    let refusal = client.call(&call("", json!({"padding": 2 << 20}))).await;
    assert!(
        matches!(refusal, Err(Failure::Status(8, text)) if text.contains("2 MiB that --max-send"))
    );
    Answer::of(client.call(&call("fits", json!({"padding": 1 << 20}))).await)
        .assert_answers("fits");
}

#[tokio::test]
async fn flags_and_variables_reach_the_response() {
    let server = Server::start_with(PROBE, &["--ttl=none"], &[("PROBE_WARNING", "mind")]).await;
    let response = server.connect().await.call(&call("t", json!({}))).await.unwrap();
    let response = decode_response(&response);
    assert_eq!(response["meta"], json!({"tag": "t"}));
    assert_eq!(response["results"][0]["message"], "mind");
}

#[tokio::test]
async fn the_deadline_ends_a_call_whose_handler_blocks() {
    let server = Server::start(PROBE, &[]).await;
    let client = server.connect().await;
    let blocked = call("", json!({"waitForFile": server.folder.path().join("never")}));
    let late = client.call_with(V1, "200m", &blocked).await;
    assert!(matches!(late, Err(Failure::Status(4, _))), "{late:?}");
    assert_serves(&client).await;
}

#[tokio::test]
async fn an_async_handler_is_dropped_when_its_caller_leaves() {
    let server = Server::start_with(PROBE, &[], &[("PROBE_ASYNC", "1")]).await;
    let client = server.connect().await;
    let (response, mut upload) = client.open(V1, "2M").await.unwrap();
    let waiting = call("", json!({"waitForFile": server.folder.path().join("never")}));
    upload.send_data(waiting, true).unwrap();
    server.process.logs("waiting").await;
    assert_serves(&client).await;
    assert!(Answer::of(client.call(&call("", json!({"panic": true}))).await).fatal().is_some());

    assert_eq!(server.process.logged("stopped waiting"), [""; 0]);
    drop((response, upload));
    server.process.logs("stopped waiting").await;
}
