//! Ways to knock a function over. Each panics if the server fails a call that it should answer.
//!
//! `probe` is the path of this crate's binary.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::time::Duration;

use bytes::Bytes;
use futures_util::future::join_all;
use serde_json::json;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpStream;

use crate::encode::{self, call, field};
use crate::{Answer, Authority, Client, Failure, Process, Server, V1, eventually, frame, workload};

/// For a long run on one connection, as [`Client`] does not reconnect when it is asked to.
pub const KEEP_CONNECTIONS: &str = "--max-connection-age=none";

/// Sends `calls` copies of a workload at once, spread over `clients`.
pub async fn burst(clients: &[Client], calls: usize, request: &Bytes) {
    let calls = clients.iter().cycle().take(calls).map(async |client| {
        Answer::of(client.call(request).await).assert_answers(workload::TAG);
    });
    join_all(calls).await;
}

/// Makes `calls` calls, four at a time. Returns the MiB in use after a fifth of them and at the end.
pub async fn soak(
    server: &Process,
    client: &Client,
    calls: usize,
    request: impl Fn(usize) -> Bytes,
) -> (f64, f64) {
    let run = async |numbers: std::ops::Range<usize>| {
        let caller = async |offset| {
            for number in numbers.clone().skip(offset).step_by(4) {
                client.call(&request(number)).await.unwrap();
            }
        };
        join_all((0..4).map(caller)).await;
        server.memory_mib()
    };
    (run(0..calls / 5).await, run(calls / 5..calls).await)
}

/// Requests for the probe that succeed, fail or panic, of which no two are alike.
pub fn mixed_requests() -> impl Fn(usize) -> Bytes {
    let workloads = [0, 1, 5].map(|buckets| encode::request(&workload::storage(buckets)));
    move |number| {
        let input = json!({
            "fail": number % 13 == 0, "panic": number % 101 == 0, "readComposite": number % 2 == 0,
            "padding": number * 7919 % 20_000, format!("unique-{number}"): number,
        });
        let changing =
            encode::request(&json!({"meta": {"tag": number.to_string()}, "input": input}));
        frame(&[&workloads[number % 3][..], &changing].concat())
    }
}

/// Keeps up ordinary calls through `rounds` of every disturbance. Returns how many were answered.
pub async fn disturbances(probe: &Path, rounds: usize) -> usize {
    let server = Server::start(probe, &[KEEP_CONNECTIONS]).await;
    let client = server.connect().await;
    let requests = [5, 50].map(|buckets| frame(&encode::request(&workload::storage(buckets))));
    let answered = Cell::new(0);
    let ordinary_call = async |client: &Client| {
        Answer::of(client.call(&requests[answered.get() % 2]).await).assert_answers(workload::TAG);
        answered.set(answered.get() + 1);
    };
    let done = Cell::new(false);
    let load = async {
        while !done.get() {
            ordinary_call(&client).await;
        }
    };
    let trouble = async {
        for round in 0..rounds {
            let gate = server.folder.path().join(format!("gate-{round}"));
            let blocked = call("blocked", json!({"waitForFile": gate}));
            let blocked = start_calls(&client, 32, &blocked, true).await;
            let unread = call("unread", json!({"padding": 2 << 20}));
            let unread = start_calls(&client, 2, &unread, true).await;
            // It announces more than the server reads at once, and then goes silent.
            let stalled =
                start_calls(&client, 1, &Bytes::from_static(&[0, 2, 0, 0, 0]), false).await;
            let handshakes = join_all((0..20).map(|_| stalled_handshake(&server.address))).await;
            for _ in 0..4 {
                let cancelled = start_calls(&client, 50, &requests[0], true).await;
                tokio::task::yield_now().await;
                drop(cancelled);
            }
            let panic = Answer::of(client.call(&call("panic", json!({"panic": true}))).await);
            assert!(panic.fatal().unwrap().contains("as asked"));

            let authority = [Authority::other(), Authority::usual()][round % 2];
            authority.mount_for_server(server.folder.path());
            let newcomer = server.connect_as(authority).await.unwrap();
            for _ in 0..4 {
                ordinary_call(&newcomer).await;
                ordinary_call(&client).await;
            }

            std::fs::write(gate, "").unwrap();
            for (calls, tag) in [(blocked, "blocked"), (unread, "unread")] {
                for (response, _) in calls {
                    Answer::of(Client::finish(response).await).assert_answers(tag);
                }
            }
            drop((stalled, handshakes));
        }
        done.set(true);
    };
    tokio::join!(load, trouble);
    answered.get()
}

async fn start_calls(
    client: &Client,
    count: usize,
    body: &Bytes,
    is_whole: bool,
) -> Vec<(h2::client::ResponseFuture, h2::SendStream<Bytes>)> {
    let start = async |_| {
        let (response, mut upload) = client.open(V1, "120S").await.unwrap();
        upload.send_data(body.clone(), is_whole).unwrap();
        (response, upload)
    };
    join_all((0..count).map(start)).await
}

async fn stalled_handshake(address: &str) -> TcpStream {
    const START_OF_A_RECORD: [u8; 6] = [0x16, 3, 1, 2, 0, 1];
    let mut stream = TcpStream::connect(address).await.unwrap();
    stream.write_all(&START_OF_A_RECORD).await.unwrap();
    stream
}

/// Replaces two replicas in turn under a round-robin client. Returns how many calls were answered.
pub async fn rolling_restart(probe: &Path, restarts: usize) -> usize {
    let mut replicas = [Server::start(probe, &[]).await, Server::start(probe, &[]).await];
    let clients = RefCell::new([replicas[0].connect().await, replicas[1].connect().await]);
    let request = frame(&encode::request(&workload::storage(5)));
    let (turn, answered, done) = (Cell::new(0), Cell::new(0), Cell::new(false));
    let caller = async |_| {
        while !done.get() {
            let client = clients.borrow()[turn.replace(turn.get() + 1) % 2].clone();
            match client.call(&request).await {
                Err(Failure::NotAccepted) => tokio::task::yield_now().await,
                outcome => {
                    Answer::of(outcome).assert_answers(workload::TAG);
                    answered.set(answered.get() + 1);
                }
            }
        }
    };
    let restart = async {
        for index in (0..2).cycle().take(restarts) {
            let enough = answered.get() + 50;
            eventually("calls", async || (answered.get() >= enough).then_some(())).await;
            replicas[index].process.terminate();
            assert!(replicas[index].process.exit().await.success());
            replicas[index] = Server::start(probe, &[]).await;
            let client = replicas[index].connect().await;
            clients.borrow_mut()[index] = client;
        }
        done.set(true);
    };
    tokio::join!(join_all((0..8).map(caller)), restart);
    answered.get()
}

/// Sends input past each limit to a server with 64 MiB of memory. Returns the slowest refusal.
pub async fn past_the_limits(probe: &Path) -> Duration {
    const INVALID_ARGUMENT: u8 = 3;
    const RESOURCE_EXHAUSTED: u8 = 8;
    let server = Server::start(probe, &[]).await;
    server.process.cap_memory(64);
    let client = server.connect().await;
    let read_composite =
        encode::request(&json!({"meta": {"tag": ""}, "input": {"readComposite": true}}));
    let nested = |depth| {
        let observed = field(2, &field(1, &field(1, &encode::nested_object(depth))));
        frame(&[&read_composite[..], &observed].concat())
    };
    let mut slowest = Duration::ZERO;
    let mut timed = async |request: Bytes| {
        let start = std::time::Instant::now();
        let outcome = client.call(&request).await;
        slowest = slowest.max(start.elapsed());
        outcome
    };

    for (request, code, words) in [
        (frame(&vec![0; (64 << 20) + 1]), RESOURCE_EXHAUSTED, "limit of 64 MiB"),
        (Bytes::from_static(&[0, 255, 255, 255, 255]), RESOURCE_EXHAUSTED, "limit of 64 MiB"),
        (Bytes::from_static(&[0, 4, 0, 0, 0]), RESOURCE_EXHAUSTED, "no memory"),
        (
            frame(&[0x12, 0xff, 0xff, 0xff, 0xff, 0x0f]),
            INVALID_ARGUMENT,
            "RunFunctionRequest.observed",
        ),
    ] {
        match timed(request).await {
            Err(Failure::Status(got, text)) if got == code && text.contains(words) => {}
            other => panic!("expected status {code} with {words:?}, not {other:?}"),
        }
    }
    for depth in [257, 100_000] {
        let refusal = Answer::of(timed(nested(depth)).await);
        assert!(refusal.fatal().is_some_and(|text| text.contains("256")), "{depth}: {refusal:?}");
    }
    Answer::of(client.call(&nested(256)).await).assert_answers("");
    slowest
}
