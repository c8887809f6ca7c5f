//! Child processes that end with their owner.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Resource, Rlimit, Signal};
use serde_json::Value;
use tempfile::TempDir;

use crate::{Authority, Client};

/// Waits until `check` gives something.
pub async fn eventually<T>(what: &str, mut check: impl AsyncFnMut() -> Option<T>) -> T {
    let start = Instant::now();
    loop {
        if let Some(found) = check().await {
            return found;
        }
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting for {what}");
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
}

/// A running program, and what it has written to standard error.
pub struct Process {
    child: Child,
    log: Arc<Mutex<Vec<String>>>,
}

impl Process {
    /// Starts a program. Dropping the result kills it.
    pub fn spawn(command: &mut Command) -> Self {
        let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stderr.take().unwrap()).lines().map_while(Result::ok);
        let log = Arc::new(Mutex::new(Vec::new()));
        let filled = Arc::clone(&log);
        std::thread::spawn(move || lines.for_each(|line| filled.lock().unwrap().push(line)));
        Self { child, log }
    }

    /// The process id.
    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// The lines so far that contain `text`.
    pub fn logged(&self, text: &str) -> Vec<String> {
        self.log.lock().unwrap().iter().filter(|line| line.contains(text)).cloned().collect()
    }

    /// Waits for a line that contains `text`.
    pub async fn logs(&self, text: &str) -> String {
        eventually(text, async || {
            let has_ended = Arc::strong_count(&self.log) == 1;
            let line = self.logged(text).into_iter().next();
            assert!(line.is_some() || !has_ended, "no {text:?} in {:#?}", self.logged(""));
            line
        })
        .await
    }

    /// Sends SIGTERM.
    pub fn terminate(&self) {
        rustix::process::kill_process(Pid::from_child(&self.child), Signal::TERM).unwrap();
    }

    /// Waits for the end.
    pub async fn exit(&mut self) -> ExitStatus {
        eventually("the process to end", async || self.child.try_wait().unwrap()).await
    }

    /// Makes allocations fail past this much writable memory, touched or not.
    pub fn cap_memory(&self, mib: u64) {
        let limit = Rlimit { current: Some(mib << 20), maximum: Some(mib << 20) };
        rustix::process::prlimit(Some(Pid::from_child(&self.child)), Resource::Data, limit)
            .unwrap();
    }

    /// Resident memory.
    pub fn memory_mib(&self) -> f64 {
        status_mib(self.id(), "VmRSS:")
    }

    /// The most resident memory so far.
    pub fn peak_memory_mib(&self) -> f64 {
        status_mib(self.id(), "VmHWM:")
    }
}

/// One of the sizes in a process's `/proc` status.
pub fn status_mib(process: u32, name: &str) -> f64 {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let mut words = status.split_whitespace().skip_while(|word| *word != name);
    words.nth(1).unwrap().parse::<f64>().unwrap() / 1024.0
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// A crossfn function that is serving.
pub struct Server {
    /// Its process.
    pub process: Process,
    /// Where it listens.
    pub address: String,
    /// Holds its certificates, and whatever else a test needs.
    pub folder: TempDir,
}

impl Server {
    /// Serves over mutual TLS on a free port of loopback, without metrics, unless `args` differ.
    pub async fn start(binary: impl AsRef<Path>, args: &[&str]) -> Self {
        Self::start_with(binary, args, &[]).await
    }

    /// The same, with environment variables.
    pub async fn start_with(binary: impl AsRef<Path>, args: &[&str], env: &[(&str, &str)]) -> Self {
        let folder = TempDir::new().unwrap();
        Authority::usual().mount_for_server(folder.path());
        let process = Process::spawn(
            Command::new(binary.as_ref())
                .args(args)
                .env_clear()
                .envs([("ADDRESS", "127.0.0.1:0"), ("METRICS_ADDRESS", "")])
                .env("TLS_SERVER_CERTS_DIR", folder.path())
                .envs(env.iter().copied()),
        );
        let line = process.logs("serving").await;
        let address = match serde_json::from_str::<Value>(&line) {
            Ok(json) => json["address"].as_str().unwrap().to_owned(),
            Err(_) => line.split(' ').find_map(|w| w.strip_prefix("address=")).unwrap().to_owned(),
        };
        Self { process, address, folder }
    }

    /// A new connection with Crossplane's credentials.
    pub async fn connect(&self) -> Client {
        self.connect_as(Authority::usual()).await.unwrap()
    }

    /// A new connection, if the server and this authority's client accept each other.
    pub async fn connect_as(&self, authority: &Authority) -> Option<Client> {
        Client::connect(&self.address, Some(authority.client_config(Some(authority)))).await.ok()
    }
}
