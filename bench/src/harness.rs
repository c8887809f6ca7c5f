//! What the commands cost that run whole lives: `simulate` and `check`.

use std::process::Command;

use crossfn::{ErrorContext, Result};
use crossfn_runtime_tests::Server;
use serde_json::{Value, json};

use crate::functions::reference;
use crate::page::{Section, Table, figure};
use crate::programs::Programs;
use crate::samples::Samples;
use crate::{compositions, cpu, render};

/// The input of a step that composes this many buckets.
type Input = fn(usize) -> Value;

pub async fn measure(programs: &Programs, rounds: usize) -> Result<Vec<Section>> {
    eprintln!("measuring simulate and check");
    let mut sections = vec![simulate(programs, rounds)?];
    sections.extend(check(programs, rounds).await?);
    Ok(sections)
}

fn simulate(programs: &Programs, rounds: usize) -> Result<Section> {
    let mut table =
        Table::new(vec!["Function", "Each ARN", "10 resources, ms", "100 resources, ms", "Ratio"]);
    let inputs: [(&str, &str, Input); 3] = [
        ("patch-and-transform", "goes to the XR", |it| compositions::patch_and_transform(it, "")),
        ("go-templating", "is not read", |_| compositions::go_templating_without_reads()),
        ("go-templating", "becomes a tag", |_| compositions::go_templating("")),
    ];
    for (name, use_of_arn, input) in inputs {
        let mut times = Vec::new();
        for buckets in [10, 100] {
            let folder = compositions::files(&format!("function-{name}"), input(buckets), buckets)?;
            let path = folder.path().join("composition.yaml");
            let mut composition: Value = serde_json::from_slice(&std::fs::read(&path)?)?;
            let steps = composition["spec"]["pipeline"].as_array_mut().context("no pipeline")?;
            steps.push(json!({"step": "ready", "functionRef": {"name": "function-auto-ready"}}));
            std::fs::write(&path, composition.to_string())?;

            let mut command = Command::new(programs.cli());
            command.current_dir(folder.path());
            command.args(["simulate", "xr.yaml", "composition.yaml", "--faults", "--delete"]);
            let runs = (0..rounds.min(3)).map(|_| Ok(cpu::of_success(&mut command)? * 1e3));
            times.push(Samples(runs.collect::<Result<_>>()?));
        }
        let figures = [times[0].median(), times[1].median(), times[1].over(&times[0])];
        table.push(
            [name, use_of_arn].map(String::from).into_iter().chain(figures.map(figure)).collect(),
        );
    }
    Ok(Section::new("simulate", table))
}

/// `None` without the reference data or upstream's programs.
async fn check(programs: &Programs, rounds: usize) -> Result<Option<Section>> {
    let function = programs.shipped("function-patch-and-transform");
    let server = Server::start(function, &["--insecure"]).await;
    let network = reference("corpus/upbound-aws-network-pat");
    let upstream = network.and_then(|folder| render::upstream(&folder, &server.address));
    let Some((repos, mut upstream)) = reference("repos").zip(upstream) else { return Ok(None) };
    let renders = (0..rounds).map(|_| cpu::of_success(&mut upstream));
    let one_render = Samples(renders.collect::<Result<_>>()?).median();

    let mut rows = Vec::new();
    for entry in repos.read_dir()? {
        let folder = entry?.path();
        if folder.is_dir() {
            let mut command = Command::new(programs.cli());
            command.current_dir(&folder).args(["check", "--offline", "--format=json"]);
            let (spent, output) = cpu::of(command.env("DOCKER_HOST", "unix:///nonexistent"))?;
            let report: Value = serde_json::from_slice(&output.stdout)
                .with_context(|| format!("check gave no report in {}", folder.display()))?;
            let cases = report["cases"].as_array().context("the report has no cases")?;
            let ran = cases.iter().filter(|case| case["ran"] == true).count();
            rows.push((folder.file_name().unwrap_or_default().display().to_string(), ran, spent));
        }
    }
    rows.sort_by(|one, other| one.0.cmp(&other.0));
    rows.push(("All".into(), rows.iter().map(|it| it.1).sum(), rows.iter().map(|it| it.2).sum()));
    let mut table = Table::new(vec![
        "Repository",
        "Cases that ran",
        "`check`, CPU s",
        "As many upstream renders, CPU s",
        "Ratio",
    ]);
    for (name, ran, seconds) in rows {
        let yardstick = one_render * ran as f64;
        let figures = [seconds, yardstick, seconds / yardstick].map(figure);
        table.push([name, ran.to_string()].into_iter().chain(figures).collect());
    }
    Ok(Some(Section::new("check", table)))
}
