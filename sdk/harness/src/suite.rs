//! Finds and runs `*.test.yaml` suites.

mod case;
mod expect;
mod format;
mod mistakes;
mod snapshot;
mod sources;
mod subset;

use std::collections::BTreeSet;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use crossfn_kube::Diagnostic;
use crossfn_kube::yaml::{self, Document};
use serde_json::Value;

pub use self::format::read_stand_ins;
use crate::functions::{FunctionSetup, Pool, Source};
use crate::{Error, Result, load, parallel};

/// The suites in or below a path, to run from a Rust test as `crossfn test` would.
///
/// ```no_run
/// use crossfn_harness::{Result, Suites};
///
/// fn suites(function: crossfn::Function) -> Result {
///     Suites::new("example").function("function-app", function).run()
/// }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Suites {
    path: PathBuf,
    runner: Runner,
}

impl Suites {
    /// One suite, or every `*.test.yaml` file below a folder.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self { path: path.as_ref().to_owned(), runner: Runner::default() }
    }

    /// Runs `function` in this process for the steps that name it.
    pub fn function(mut self, name: impl Into<String>, function: crossfn::Function) -> Self {
        self.runner.setup.sources.insert(name.into(), Source::InProcess(Arc::new(function)));
        self
    }

    /// Runs every case. The error reports each one that failed. With `CROSSFN_UPDATE=1` in the
    /// environment, snapshots are written instead of compared.
    pub fn run(mut self) -> Result {
        self.runner.update = std::env::var_os("CROSSFN_UPDATE").is_some_and(|value| value == "1");
        let reports = self.runner.run(&[self.path], &|_| {}).map_err(Error)?;
        Error::unless_empty(reports.iter().filter(|report| !report.passed()))
    }
}

/// How suites are run.
#[derive(Clone, Default)]
pub struct Runner {
    /// What the command line says of functions. It wins over a suite.
    pub setup: FunctionSetup,
    /// The functions that are running, which all cases share.
    pub pool: Pool,
    /// Schemas for every case, besides its own.
    pub schemas: Vec<PathBuf>,
    /// Whether to write snapshots.
    pub update: bool,
    /// Only the cases with this in their name run.
    pub filter: Option<String>,
    /// How long the calls of one reconcile may take.
    pub timeout: Option<Duration>,
}

/// How one case went.
pub struct CaseReport {
    /// The suite's file.
    pub suite: PathBuf,
    /// The case's name.
    pub name: String,
    /// Each thing that went wrong, with its place.
    pub failures: Vec<String>,
    /// The snapshots that were written.
    pub updated: Vec<PathBuf>,
    /// How long it took.
    pub elapsed: Duration,
}

impl CaseReport {
    /// Whether nothing went wrong.
    pub fn passed(&self) -> bool {
        self.failures.is_empty()
    }
}

impl fmt::Display for CaseReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = if self.passed() { "ok" } else { "FAILED" };
        write!(f, "{verdict:<6} {}: {}", self.suite.display(), self.name)?;
        self.failures
            .iter()
            .flat_map(|failure| failure.lines())
            .try_for_each(|line| write!(f, "\n    {line}"))
    }
}

impl Runner {
    /// Runs the cases in parallel, and reports them in order. `finished` is told of each, with how
    /// many there are. A suite that cannot be read counts as one case that fails.
    pub fn run(
        &self,
        paths: &[PathBuf],
        finished: &(dyn Fn(usize) + Sync),
    ) -> Result<Vec<CaseReport>, Diagnostic> {
        let mut files = BTreeSet::new();
        for path in paths {
            files.extend(find(path)?);
        }
        let suites: Vec<_> = files.iter().map(|path| (path, Suite::read(path))).collect();
        let mut jobs = Vec::new();
        for (path, suite) in &suites {
            match suite {
                Err(error) => jobs.push((*path, Err(error))),
                Ok(suite) => {
                    let wanted = |index: &usize| {
                        self.filter
                            .as_ref()
                            .is_none_or(|filter| suite.file.cases[*index].name.contains(filter))
                    };
                    jobs.extend(
                        (0..suite.file.cases.len())
                            .filter(wanted)
                            .map(|index| (*path, Ok((suite, index)))),
                    );
                }
            }
        }
        if jobs.is_empty() {
            return Err(
                Diagnostic::new("no case has that in its name").with_hint("shorten the filter")
            );
        }
        Ok(parallel::map(&jobs, |(path, job)| {
            let started = Instant::now();
            let (name, failures, updated) = match job {
                Err(error) => ("cannot be read".to_owned(), vec![error.to_string()], Vec::new()),
                Ok((suite, index)) => {
                    let (failures, updated) = case::run(self, suite, *index);
                    (suite.file.cases[*index].name.clone(), failures, updated)
                }
            };
            finished(jobs.len());
            CaseReport {
                suite: PathBuf::clone(path),
                name,
                failures,
                updated,
                elapsed: started.elapsed(),
            }
        }))
    }
}

/// The JSON Schema of a suite.
pub fn json_schema() -> Value {
    schemars::schema_for!(format::SuiteFile).to_value()
}

/// A suite that has been read and found well-formed.
struct Suite {
    path: PathBuf,
    document: Document,
    file: format::SuiteFile,
}

impl Suite {
    fn read(path: &Path) -> Result<Self, Diagnostic> {
        let document = format::versioned(path, yaml::read_file(path)?)?;
        let file: format::SuiteFile = document.decode()?;
        file.check(&document)?;
        mistakes::refuse(&document)?;
        Ok(Self { path: path.to_owned(), document, file })
    }

    fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(Path::new(""))
    }
}

fn find(path: &Path) -> Result<Vec<PathBuf>, Diagnostic> {
    let metadata = path.metadata().map_err(|error| Diagnostic::io("read", path, &error))?;
    if !metadata.is_dir() {
        return Ok(vec![path.to_owned()]);
    }
    let (mut files, mut folders) = (Vec::new(), vec![path.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in load::folder_entries(&folder)? {
            let name = entry.file_name().unwrap_or_default().to_string_lossy().into_owned();
            if name.starts_with('.') || name == "target" || name == "node_modules" {
                continue;
            }
            if entry.is_dir() && !entry.is_symlink() {
                folders.push(entry);
            } else if name.ends_with(".test.yaml") || name.ends_with(".test.yml") {
                files.push(entry.strip_prefix(".").unwrap_or(&entry).to_owned());
            }
        }
    }
    if files.is_empty() {
        let error = Diagnostic::new("there is no suite here").in_file(path.display());
        return Err(error.with_hint("a suite's name ends in .test.yaml"));
    }
    Ok(files)
}
