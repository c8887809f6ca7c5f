//! The ready-made functions.
//!
//! Upstream's are published only as images, so the yardstick is the `ready` job of
//! function-sdk-rust on the same request: about the least that a function on a decoded tree costs.

use std::path::PathBuf;

use bytes::Bytes;
use crossfn::{Result, bail};
use crossfn_runtime_tests::{encode, frame, workload};
use crossfn_test_support::calls::encode_request;
use serde_json::Value;

use crate::compositions;
use crate::jobs::{self, LARGE, MEDIUM, SMALL};
use crate::page::{Section, Table, figure};
use crate::programs::{Programs, Sdk};
use crate::session::{Session, cpu_per_call};

struct Case {
    function: &'static str,
    description: String,
    request: Bytes,
    resources: usize,
}

pub async fn measure(programs: &Programs, rounds: usize) -> Result<Vec<Section>> {
    let mut table =
        Table::new(vec!["Function", "Request", "CPU, µs", "Yardstick, µs", "Function ÷ yardstick"]);
    let yardstick = Session::start(programs.job(Sdk::Rust, "ready")).await?;
    for Case { function, description, request, resources } in cases()? {
        eprintln!("measuring {function} on {description}");
        let session = Session::start(programs.function(function)).await?;
        let (response, _) = session.answer(&request).await?;
        let composed = response["desired"]["resources"].as_object().map_or(0, |all| all.len());
        if composed != resources {
            bail!("{function} returned {composed} resources for {description}");
        }
        let cpu = cpu_per_call(&[(&session, &request), (&yardstick, &request)], rounds).await?;
        let times = cpu.iter().map(|cpu| figure(cpu.median()));
        let ratio = format!("{:.2}", cpu[0].over(&cpu[1]));
        table
            .push([function.into(), description].into_iter().chain(times).chain([ratio]).collect());
    }
    Ok(vec![Section::new("functions", table)])
}

/// A workload for the first step of a pipeline.
pub fn first_step(buckets: usize, input: Value) -> Value {
    let mut request = workload::storage(buckets);
    request["desired"]["resources"].take();
    request["input"] = input;
    request
}

/// A path in the reference data, if that is at hand.
pub fn reference(path: &str) -> Option<PathBuf> {
    Some(PathBuf::from(std::env::var_os("CROSSFN_SHARED")?).join(path))
}

fn cases() -> Result<Vec<Case>> {
    let generated = |function, resources, request| Case {
        function,
        description: format!("{resources} buckets"),
        request,
        resources,
    };
    let mut cases =
        Vec::from([SMALL, MEDIUM, LARGE].map(|n| generated("auto-ready", n, jobs::request(n))));
    for (function, input) in [
        ("patch-and-transform", compositions::patch_and_transform(MEDIUM, "")),
        ("go-templating", compositions::go_templating("")),
    ] {
        cases.push(generated(
            function,
            MEDIUM,
            frame(&encode::request(&first_step(MEDIUM, input))),
        ));
        if let Some(path) = reference(&format!("bench/requests/{function}.json")) {
            let request = frame(&encode_request(&serde_json::from_slice(&std::fs::read(path)?)?));
            let description = "Upbound's AWS network, 16 resources".into();
            cases.push(Case { function, description, request, resources: 16 });
        }
    }
    Ok(cases)
}
