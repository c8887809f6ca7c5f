//! `crossfn test`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crossfn_harness::internal::suite::{self, CaseReport, Runner};
use crossfn_kube::Diagnostic;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use crate::console;
use crate::flags::{self, FunctionFlags};
use crate::outcome::{Outcome, Verdict};

#[derive(clap::Args)]
pub struct Args {
    /// Suites, or folders to search for *.test.yaml files.
    #[arg(value_name = "PATH", default_value = ".")]
    paths: Vec<PathBuf>,

    /// Write snapshots instead of comparing them.
    #[arg(long)]
    update: bool,

    /// Write a JUnit report too.
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,

    /// Run only the cases with this text in their name.
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,

    /// XRDs and CRDs with which to check every case, besides those that its suite names: a file, a
    /// folder or a package. Repeat it, or separate with commas.
    #[arg(long, value_name = "PATH", value_delimiter = ',')]
    schemas: Vec<PathBuf>,

    /// How long the functions may take in one reconcile.
    #[arg(long, value_name = "DURATION", default_value = "1m", value_parser = flags::duration)]
    timeout: Duration,

    /// Print the JSON Schema of a suite, and run nothing.
    #[arg(long)]
    print_schema: bool,

    #[command(flatten)]
    functions: FunctionFlags,
}

pub fn run(args: Args) -> Outcome {
    if args.print_schema {
        console::print(&format!("{:#}\n", suite::json_schema()))?;
        return Ok(Verdict::Success);
    }
    let runner = Runner {
        setup: args.functions.setup(None, Path::new("."))?,
        pool: flags::pool(),
        schemas: args.schemas,
        update: args.update,
        filter: args.filter,
        timeout: Some(args.timeout),
    };
    let bar = console::bar("cases");
    let reports = runner.run(&args.paths, &|total| {
        bar.set_length(total as u64);
        bar.inc(1);
    })?;
    bar.finish_and_clear();

    for path in reports.iter().flat_map(|report| &report.updated) {
        console::note(format_args!("wrote {}", path.display()));
    }
    let failed = reports.iter().filter(|report| !report.passed()).count();
    let lines: String = reports.iter().map(|report| format!("{report}\n")).collect();
    console::print(&format!("{lines}\n{} passed, {failed} failed\n", reports.len() - failed))?;
    if let Some(path) = &args.junit {
        write_junit(&reports, path)?;
    }
    Ok(if failed == 0 { Verdict::Success } else { Verdict::Findings })
}

fn write_junit(reports: &[CaseReport], path: &Path) -> Result<(), Diagnostic> {
    let mut junit = Report::new("crossfn test");
    for cases in reports.chunk_by(|a, b| a.suite == b.suite) {
        let name = cases[0].suite.display().to_string();
        let mut suite = TestSuite::new(&name);
        for report in cases {
            let mut status = TestCaseStatus::success();
            if let Some(first) = report.failures.first() {
                status = TestCaseStatus::non_success(NonSuccessKind::Failure);
                status.set_message(first.lines().next().unwrap_or_default());
                status.set_description(report.failures.join("\n"));
            }
            let mut case = TestCase::new(&report.name, status);
            case.set_classname(&name).set_time(report.elapsed);
            suite.add_test_case(case);
        }
        junit.add_test_suite(suite);
    }
    let xml = junit
        .to_string()
        .map_err(|error| Diagnostic::new(format!("cannot write JUnit: {error}")))?;
    let folder = path.parent().unwrap_or(Path::new(""));
    let written = std::fs::create_dir_all(folder).and_then(|()| std::fs::write(path, xml));
    written.map_err(|error| Diagnostic::io("write", path, &error))
}
