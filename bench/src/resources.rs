//! Latency, throughput, memory and start-up.

use std::time::{Duration, Instant};

use bytes::Bytes;
use crossfn::Result;
use crossfn_runtime_tests::faults;
use futures_util::future::try_join_all;

use crate::jobs::{LARGE, MEDIUM, SMALL, request};
use crate::page::{Section, Table, figure};
use crate::programs::{Programs, Sdk};
use crate::samples::Samples;
use crate::session::Session;

const BURST: usize = 200;
const CALLERS: usize = 16;

#[derive(Clone, Default)]
struct Figures {
    latency_ms: Samples,
    calls_a_second: Samples,
    start_up_ms: Samples,
    idle_mib: Samples,
}

pub async fn measure(programs: &Programs, sdks: &[Sdk], rounds: usize) -> Result<Vec<Section>> {
    eprintln!("measuring latency, throughput and start-up");
    let (small, medium, large) = (request(SMALL), request(MEDIUM), request(LARGE));
    let mut figures = vec![Figures::default(); sdks.len()];
    for _ in 0..rounds {
        for (&sdk, figures) in sdks.iter().zip(&mut figures) {
            let session = Session::start(programs.job(sdk, "compose")).await?;
            session.call(&small).await?;
            figures.start_up_ms.0.push(milliseconds(session.started));
            figures.idle_mib.0.push(session.process.memory_mib());
            figures.calls_a_second.0.push(throughput(&session, &medium).await?);
            for _ in 0..30 {
                let start = Instant::now();
                session.call(&medium).await?;
                figures.latency_ms.0.push(milliseconds(start));
            }
        }
    }

    let mut table = Table::new(vec![
        "Server",
        "p50, ms",
        "p99, ms",
        "Calls a second",
        "Start-up, ms",
        "Idle, MiB",
        "Burst on 1 connection, MiB",
        "Burst on 200, MiB",
    ]);
    for (&sdk, figures) in sdks.iter().zip(figures) {
        eprintln!("measuring {} under a burst", sdk.name());
        let values = [
            figures.latency_ms.median(),
            figures.latency_ms.quantile(0.99),
            figures.calls_a_second.median(),
            figures.start_up_ms.median(),
            figures.idle_mib.median(),
            peak_mib(programs, sdk, 1, &large).await?,
            peak_mib(programs, sdk, BURST, &large).await?,
        ];
        table.push([sdk.name().to_owned()].into_iter().chain(values.map(figure)).collect());
    }
    Ok(vec![Section::new("resources", table)])
}

async fn throughput(session: &Session, request: &Bytes) -> Result<f64> {
    let start = Instant::now();
    let caller = async |_| -> Result<f64> {
        let mut calls = 0.0;
        while start.elapsed() < Duration::from_millis(300) {
            session.call(request).await?;
            calls += 1.0;
        }
        Ok(calls)
    };
    let calls = try_join_all((0..CALLERS).map(caller)).await?;
    Ok(calls.iter().sum::<f64>() / start.elapsed().as_secs_f64())
}

async fn peak_mib(
    programs: &Programs,
    sdk: Sdk,
    connections: usize,
    request: &Bytes,
) -> Result<f64> {
    let session = Session::start(programs.job(sdk, "ready")).await?;
    let mut clients = vec![session.client.clone()];
    while clients.len() < connections {
        clients.push(session.connect().await?);
    }
    faults::burst(&clients, BURST, request).await;
    Ok(session.process.peak_memory_mib())
}

pub fn milliseconds(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1000.0
}
