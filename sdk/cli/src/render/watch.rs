//! `--watch`: renders again after each change.

use std::collections::BTreeSet;
use std::path::{self, Path, PathBuf};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use crossfn_harness::internal::functions::Pool;
use crossfn_kube::Diagnostic;
use notify::{Event, RecommendedWatcher, RecursiveMode, Watcher};

use crate::console;
use crate::outcome::{Failure, Outcome};

/// How long files must stay as they are, since an editor saves in several steps.
const QUIET: Duration = Duration::from_millis(100);

/// Renders until the process is interrupted. Functions keep running unless their source changes.
pub fn repeat(inputs: &[PathBuf], pool: &Pool, render: impl Fn() -> Outcome) -> Outcome {
    let mut files = Files::new().map_err(cannot_watch)?;
    files.add(inputs).map_err(cannot_watch)?;
    loop {
        let failed = render().inspect_err(Failure::print).is_err();
        let sources = files.add(&pool.sources()).map_err(cannot_watch)?;
        console::note("watching for changes; press Ctrl-C to stop");
        let changed = files.wait()?;
        // After a failure, a function may have died or never started.
        if failed || changed.iter().any(|path| is_among(path, &sources)) {
            pool.reset();
        }
    }
}

struct Files {
    watcher: RecommendedWatcher,
    events: Receiver<notify::Result<Event>>,
    watched: BTreeSet<PathBuf>,
}

impl Files {
    fn new() -> notify::Result<Self> {
        let (sender, events) = mpsc::channel();
        Ok(Self { watcher: notify::recommended_watcher(sender)?, events, watched: BTreeSet::new() })
    }

    /// Watches files and folders, and returns them as events will name them.
    fn add(&mut self, paths: &[PathBuf]) -> notify::Result<BTreeSet<PathBuf>> {
        let resolved =
            paths.iter().map(|path| path.canonicalize().or_else(|_| path::absolute(path)));
        let resolved = resolved.collect::<Result<BTreeSet<_>, _>>()?;
        for path in &resolved {
            // A file is watched through its folder, as saving may replace it.
            match path.parent().filter(|_| !path.is_dir()) {
                _ if !self.watched.insert(path.clone()) => {}
                None => self.watcher.watch(path, RecursiveMode::Recursive)?,
                Some(folder) => self.watcher.watch(folder, RecursiveMode::NonRecursive)?,
            }
        }
        Ok(resolved)
    }

    /// Waits for a burst of changes to end, and returns what it changed.
    fn wait(&self) -> Result<Vec<PathBuf>, Diagnostic> {
        let mut changed = Vec::new();
        let mut last_change: Option<Instant> = None;
        loop {
            let event = match last_change.map(|time| QUIET.checked_sub(time.elapsed())) {
                None => self.events.recv().map_err(cannot_watch)?,
                Some(left) => match left.and_then(|left| self.events.recv_timeout(left).ok()) {
                    Some(event) => event,
                    None => return Ok(changed),
                },
            };
            let Event { kind, mut paths, .. } = event.map_err(cannot_watch)?;
            paths.retain(|path| !kind.is_access() && is_among(path, &self.watched));
            if !paths.is_empty() {
                changed.append(&mut paths);
                last_change = Some(Instant::now());
            }
        }
    }
}

fn is_among(path: &Path, watched: &BTreeSet<PathBuf>) -> bool {
    path.ancestors().any(|above| watched.contains(above))
}

fn cannot_watch(error: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(format!("cannot watch for changes: {error}"))
        .with_hint("render without --watch")
}
