//! `crossfn render` as a whole process, beside upstream's command if `.ci/install-tools` built it.

use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use crossfn::{Result, bail};
use crossfn_runtime_tests::Server;

use crate::functions::reference;
use crate::jobs::MEDIUM;
use crate::page::{Section, Table, figure};
use crate::programs::Programs;
use crate::resources::milliseconds;
use crate::samples::Samples;
use crate::{compositions, growth};

pub async fn measure(programs: &Programs, rounds: usize) -> Result<Vec<Section>> {
    eprintln!("measuring render");
    let server =
        Server::start(programs.shipped("function-patch-and-transform"), &["--insecure"]).await;
    let input = compositions::patch_and_transform(MEDIUM, "");
    let generated = compositions::files("function-patch-and-transform", input, MEDIUM)?;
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
    Ok(vec![Section::new("render", table), growth::measure(programs, rounds)?])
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
