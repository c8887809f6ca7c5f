//! Long forms of the fault tests. A failed call ends the run.

use bytes::Bytes;
use crossfn::{Result, bail};
use crossfn_runtime_tests::{encode, faults, frame};
use serde_json::Value;

use crate::compositions;
use crate::functions::first_step;
use crate::jobs::{self, LARGE};
use crate::page::{Section, Table, figure};
use crate::programs::{Programs, Sdk};
use crate::session::{Session, cpu_per_call};

pub async fn run(programs: &Programs) -> Result<Vec<Section>> {
    let probe = programs.shipped("function-probe");
    let mut table = Table::new(vec!["Scenario", "Outcome"]);
    let mut report = |scenario: &str, outcome: String| {
        eprintln!("{scenario}: {outcome}");
        table.push(vec![scenario.into(), outcome]);
    };

    let outcome = soak(programs, "probe", 200_000, faults::mixed_requests()).await?;
    report("200,000 calls that succeed, fail or panic, no two alike", outcome);
    let requests = with_inputs(|prefix| compositions::patch_and_transform(2, prefix));
    let outcome = soak(programs, "patch-and-transform", 50_000, requests).await?;
    report("50,000 calls of patch-and-transform, each with a new pattern", outcome);
    let outcome =
        soak(programs, "go-templating", 50_000, with_inputs(compositions::go_templating)).await?;
    report("50,000 calls of go-templating, each with a new template", outcome);

    let answered = figure(faults::disturbances(&probe, 100).await as f64);
    report(
        "100 rounds of blocked handlers, unread responses, stalled uploads and handshakes, \
         cancelled calls, a panic and a new CA",
        format!("all {answered} other calls answered"),
    );
    let answered = figure(faults::rolling_restart(&probe, 100).await as f64);
    report(
        "Two replicas under load, restarted in turn 100 times",
        format!("all {answered} accepted calls answered"),
    );
    let slowest = figure(faults::past_the_limits(&probe).await.as_secs_f64() * 1000.0);
    report(
        "Requests past the size and depth limits, with 64 MiB of memory",
        format!("each refused within {slowest} ms"),
    );
    report("`compose` on 5,000 resources (30 MB)", scaling(programs).await?);
    Ok(vec![Section::new("faults", table)])
}

fn with_inputs(input: impl Fn(&str) -> Value) -> impl Fn(usize) -> Bytes {
    let base = first_step(2, Value::Null);
    move |number| {
        let mut request = base.clone();
        request["input"] = input(&format!("v{number}-"));
        frame(&encode::request(&request))
    }
}

async fn soak(
    programs: &Programs,
    function: &str,
    calls: usize,
    request: impl Fn(usize) -> Bytes,
) -> Result<String> {
    let mut command = programs.function(function);
    command.arg(faults::KEEP_CONNECTIONS);
    let session = Session::start(command).await?;
    session.answer(&request(1)).await?;
    let (early, late) = faults::soak(&session.process, &session.client, calls, request).await;
    if late > early * 1.25 + 1.0 {
        bail!("{function} grew from {early:.1} to {late:.1} MiB");
    }
    Ok(format!("{early:.1} MiB after a fifth of them, {late:.1} MiB at the end"))
}

async fn scaling(programs: &Programs) -> Result<String> {
    let session = Session::start(programs.job(Sdk::Crossfn, "compose")).await?;
    let (large, tenfold) = (jobs::request(LARGE), jobs::request(10 * LARGE));
    session.answer(&tenfold).await?;
    let cpu = cpu_per_call(&[(&session, &tenfold), (&session, &large)], 11).await?;
    let ratio = cpu[0].over(&cpu[1]);
    if ratio > 20.0 {
        bail!("ten times the size takes {ratio:.1} times the CPU");
    }
    Ok(format!("{ratio:.1} times the CPU of 500"))
}
