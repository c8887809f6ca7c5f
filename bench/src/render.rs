//! `crossfn render` as a whole process, beside upstream's command if `.ci/install-tools` built it.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use crossfn::{Result, bail};
use crossfn_runtime_tests::{Server, workload};
use serde_json::json;
use tempfile::TempDir;

use crate::compositions;
use crate::functions::reference;
use crate::jobs::MEDIUM;
use crate::page::{Section, Table, figure};
use crate::programs::Programs;
use crate::resources::milliseconds;
use crate::samples::Samples;

pub async fn measure(programs: &Programs, rounds: usize) -> Result<Vec<Section>> {
    eprintln!("measuring render");
    let server =
        Server::start(programs.shipped("function-patch-and-transform"), &["--insecure"]).await;
    let generated = generate()?;
    let mut cases = vec![("50 buckets", generated.path().to_owned(), MEDIUM)];
    let network = reference("corpus/upbound-aws-network-pat");
    cases.extend(network.map(|folder| ("Upbound's AWS network", folder, 16)));
    let tools = std::env::var_os("CROSSFN_TOOLS").map(|tools| PathBuf::from(tools).join("bin"));

    let mut table = Table::new(vec![
        "Composition",
        "crossfn, function built in, ms",
        "crossfn, function over gRPC, ms",
        "Upstream, function over gRPC, ms",
    ]);
    for (name, folder, resources) in cases {
        let render = |program: PathBuf, over_grpc: bool| {
            let mut command = Command::new(program);
            command.current_dir(&folder).args(["composition", "render"]);
            command.args(["xr.yaml", "composition.yaml", "functions.yaml"]);
            if over_grpc {
                command.args(["-a", "render.crossplane.io/runtime=Development", "-a"]);
                command.arg(format!(
                    "render.crossplane.io/runtime-development-target={}",
                    server.address
                ));
            }
            command
        };
        let mut commands =
            Vec::from([false, true].map(|grpc| render(programs.shipped("crossfn"), grpc)));
        if let Some(tools) = &tools {
            let mut upstream = render(tools.join("crossplane"), true);
            upstream.arg("--crossplane-binary").arg(tools.join("crossplane-core"));
            commands.push(upstream);
        }
        let mut times = vec![Samples::default(); commands.len()];
        for _ in 0..rounds {
            for (command, times) in commands.iter_mut().zip(&mut times) {
                times.0.push(time(command, resources)?);
            }
        }
        let upstream = times.get(2).map_or("not installed".into(), |upstream| {
            format!("{} ({:.1}×)", figure(upstream.median()), upstream.over(&times[1]))
        });
        table.push(vec![
            name.into(),
            figure(times[0].median()),
            figure(times[1].median()),
            upstream,
        ]);
    }
    Ok(vec![Section::new("render", table)])
}

fn time(command: &mut Command, resources: usize) -> Result<f64> {
    let start = Instant::now();
    let output = command.output()?;
    let elapsed = milliseconds(start);
    let printed =
        String::from_utf8_lossy(&output.stdout).matches("composition-resource-name").count();
    if !output.status.success() || printed != resources {
        bail!(
            "{command:?} printed {printed} resources: {}",
            String::from_utf8_lossy(&output.stderr)
        );
    }
    Ok(elapsed)
}

fn generate() -> Result<TempDir> {
    let observed = &workload::storage(0)["observed"]["composite"]["resource"];
    let mut xr = json!({"apiVersion": observed["apiVersion"], "kind": observed["kind"]});
    let composition = json!({
        "apiVersion": "apiextensions.crossplane.io/v1",
        "kind": "Composition",
        "metadata": {"name": "storage"},
        "spec": {"compositeTypeRef": xr, "mode": "Pipeline", "pipeline": [{
            "step": "buckets",
            "functionRef": {"name": "function-patch-and-transform"},
            "input": compositions::patch_and_transform(MEDIUM, ""),
        }]},
    });
    xr["metadata"] = json!({"name": "analytics", "namespace": "data"});
    xr["spec"] = observed["spec"].clone();
    let function = json!({
        "apiVersion": "pkg.crossplane.io/v1",
        "kind": "Function",
        "metadata": {"name": "function-patch-and-transform"},
        "spec": {"package": "xpkg.crossplane.io/crossplane-contrib/function-patch-and-transform:v0.10.8"},
    });
    let folder = TempDir::new()?;
    for (name, document) in [("xr", xr), ("composition", composition), ("functions", function)] {
        let file = Path::new(name).with_extension("yaml");
        std::fs::write(folder.path().join(file), format!("{document:#}"))?;
    }
    Ok(folder)
}
