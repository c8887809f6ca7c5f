//! One server and one connection to it, over mutual TLS.

use std::process::Command;
use std::time::{Duration, Instant};

use bytes::Bytes;
use crossfn::{Error, Result, bail};
use crossfn_runtime_tests::{Authority, Client, Process};
use crossfn_test_support::calls::{decode_response, fatal_message};
use nix::time::clock_getcpuclockid;
use nix::unistd::Pid;
use serde_json::Value;
use tempfile::TempDir;

use crate::samples::Samples;

/// How long a server is kept busy in each round.
const TURN: Duration = Duration::from_millis(120);

pub struct Session {
    pub process: Process,
    pub client: Client,
    pub started: Instant,
    address: String,
    _certificates: TempDir,
}

impl Session {
    pub async fn start(mut command: Command) -> Result<Self> {
        let certificates = TempDir::new()?;
        Authority::usual().mount_for_server(certificates.path());
        let tls = Authority::usual().client_config(Some(Authority::usual()));
        // Not every SDK reports the port that it was given for port 0.
        let address = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?.to_string();
        command
            .args(["--address", &address, "--tls-certs-dir"])
            .arg(certificates.path())
            .env_clear();

        let started = Instant::now();
        let process = Process::spawn(&mut command);
        while started.elapsed() < Duration::from_secs(30) {
            if let Ok(client) = Client::connect(&address, Some(tls.clone())).await {
                return Ok(Self { process, client, started, address, _certificates: certificates });
            }
            // tokio's timers are too coarse for a start-up of a few milliseconds.
            std::thread::sleep(Duration::from_micros(100));
        }
        bail!("{command:?} did not start: {}", process.logged("").join("\n"))
    }

    pub async fn connect(&self) -> Result<Client> {
        let tls = Authority::usual().client_config(Some(Authority::usual()));
        Client::connect(&self.address, Some(tls)).await.map_err(Error::msg)
    }

    pub async fn call(&self, request: &Bytes) -> Result<Bytes> {
        self.client
            .call(request)
            .await
            .map_err(|failure| Error::msg(format!("a call failed: {failure:?}")))
    }

    /// The decoded response, which must not be fatal, and its size.
    pub async fn answer(&self, request: &Bytes) -> Result<(Value, usize)> {
        let encoded = self.call(request).await?;
        let response = decode_response(&encoded);
        if let Some(message) = fatal_message(&response) {
            bail!("a function returned a fatal result: {message}");
        }
        Ok((response, encoded.len()))
    }

    /// User and system time of all threads.
    fn cpu_time(&self) -> Result<Duration> {
        Ok(clock_getcpuclockid(Pid::from_raw(self.process.id().try_into()?))?.now()?.into())
    }

    /// Makes one call after another for a turn, and returns the microseconds of CPU for each.
    async fn take_turn(&self, request: &Bytes) -> Result<f64> {
        let (start, cpu_before, mut calls) = (Instant::now(), self.cpu_time()?, 0);
        while calls < 2 || start.elapsed() < TURN {
            self.call(request).await?;
            calls += 1;
        }
        Ok((self.cpu_time()? - cpu_before).as_secs_f64() * 1e6 / f64::from(calls))
    }
}

/// Each server's microseconds of CPU for a call, in each round. A round to warm up comes first.
pub async fn cpu_per_call(turns: &[(&Session, &Bytes)], rounds: usize) -> Result<Vec<Samples>> {
    let mut samples = vec![Samples::default(); turns.len()];
    for round in 0..=rounds {
        for index in (round..round + turns.len()).map(|index| index % turns.len()) {
            let (session, request) = turns[index];
            let cpu = session.take_turn(request).await?;
            samples[index].0.extend((round > 0).then_some(cpu));
        }
    }
    Ok(samples)
}
