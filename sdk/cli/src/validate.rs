//! `crossfn validate`: checks manifests against XRDs and CRDs.

mod check;
mod report;

use std::path::{Path, PathBuf};

use crossfn_harness::internal::schemas::{self, STDIN};
use crossfn_kube::Diagnostic;
use crossfn_kube::yaml::{self, Document};

use crate::console;
use crate::outcome::{Failure, Outcome, Verdict};
use check::Checker;
use report::Summary;

#[derive(clap::Args)]
pub struct Args {
    /// XRDs, CRDs and OpenAPI v3 documents: files, folders and packages, split by commas, or - for stdin.
    #[arg(value_name = "SCHEMAS")]
    schemas: String,

    /// What to check: files, folders and packages, split by commas, or - for standard input.
    #[arg(value_name = "RESOURCES")]
    resources: String,

    /// Fail when a resource has no schema.
    #[arg(long)]
    error_on_missing_schemas: bool,

    /// Leave out the resources that are valid.
    #[arg(long)]
    skip_success_results: bool,

    /// The form of the report.
    #[arg(long, short, value_enum, default_value_t)]
    output: Format,

    #[command(flatten)]
    _download: DownloadFlags,
}

/// Taken so that a command line for `crossplane resource validate` works. Nothing is downloaded.
#[derive(clap::Args)]
struct DownloadFlags {
    #[arg(long, hide = true)]
    cache_dir: Option<String>,
    #[arg(long, hide = true)]
    clean_cache: bool,
    #[arg(long, hide = true)]
    update_cache: bool,
    #[arg(long, hide = true)]
    crossplane_image: Option<String>,
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Yaml,
}

pub fn run(args: Args) -> Outcome {
    let [schema_paths, resource_paths] = [&args.schemas, &args.resources].map(|list| paths(list));
    if schema_paths.iter().chain(&resource_paths).filter(|path| *path == Path::new(STDIN)).count()
        > 1
    {
        let twice = Diagnostic::new("standard input can be read only once");
        return Err(Failure::Usage(twice.with_hint("put the schemas in a file")));
    }
    let definitions = schemas::read(&schema_paths)?;
    warn_of_packages(&definitions);
    let checker = Checker::new(&definitions)?;
    let resources = schemas::read(&resource_paths)?;
    let mut results: Vec<_> =
        resources.iter().flat_map(|resource| checker.check(resource)).collect();

    let summary = Summary::of(&results);
    if args.skip_success_results {
        results.retain(|result| result.status != report::Status::Valid);
    }
    let data = || serde_json::json!({"summary": summary, "resources": results});
    match args.output {
        Format::Text => report::print(&results, &summary)?,
        Format::Json => console::print(&format!("{:#}\n", data()))?,
        Format::Yaml => console::print(&yaml::to_string(&data()))?,
    }
    let failed =
        summary.invalid > 0 || (args.error_on_missing_schemas && summary.missing_schemas > 0);
    Ok(if failed { Verdict::Findings } else { Verdict::Success })
}

fn paths(list: &str) -> Vec<PathBuf> {
    match Path::new(list).exists() {
        true => vec![list.into()],
        false => list.split(',').map(PathBuf::from).collect(),
    }
}

fn warn_of_packages(definitions: &[Document]) {
    for document in definitions {
        let installs = document.value["apiVersion"]
            .as_str()
            .is_some_and(|v| v.starts_with("pkg.crossplane.io/"));
        if let Some(package) = document.value["spec"]["package"].as_str().filter(|_| installs) {
            let warning = document.error("spec.package", format!("{package:?} is not downloaded"));
            console::warn(warning.with_hint("for its schemas, give its CRDs or its .xpkg file"));
        }
    }
}
