//! Child processes that never outlive this one.

use std::fs::File;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{self, Command, ExitStatus, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use crossfn_kube::Diagnostic;
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::net::TcpSocket;

use super::pool::{Pool, lock};
use super::running::{Host, Server};

/// How much of a child's output an error quotes.
const QUOTED_BYTES: u64 = 16 << 10;

/// Runs a function's binary on a free port of the loopback interface.
pub(super) fn serve(pool: &Pool, binary: &Path, args: &[String]) -> Result<Server, Diagnostic> {
    let refuse = |error: io::Error| {
        Diagnostic::new(format!("cannot run {}: {error}", binary.display()))
            .with_hint("it must be an executable for this machine")
    };
    let (address, reservation) = reserve_port().map_err(refuse)?;
    let mut command = Command::new(binary);
    command.args(["--insecure", "--address", &address.to_string()]).args(args);
    // A variable and not a flag, which the functions of other SDKs would refuse.
    command.env("METRICS_ADDRESS", "");
    let child = pool.adopt(|| {
        let child = Child::spawn(command, None).map_err(refuse)?;
        Ok(Child { _reservation: reservation, ..child })
    })?;
    Server::new(&address.to_string(), Some(child))
}

/// A port that the system picks. On Linux a socket that is bound but not listening keeps the port
/// from being picked again, and still lets the child listen on it.
fn reserve_port() -> io::Result<(SocketAddr, Option<TcpSocket>)> {
    let socket = TcpSocket::new_v4()?;
    socket.set_reuseaddr(true)?;
    socket.bind((Ipv4Addr::LOCALHOST, 0).into())?;
    Ok((socket.local_addr()?, cfg!(target_os = "linux").then_some(socket)))
}

/// A process in a group of its own, with whatever it starts.
pub(super) struct Child {
    process: Mutex<process::Child>,
    /// Leads the group, and kills it when its input closes, which happens however we end.
    guard: Mutex<Option<process::Child>>,
    output: File,
    _reservation: Option<TcpSocket>,
}

impl Child {
    /// Keeps what the process prints, except that its stdout goes to `stdout` if that is given.
    pub fn spawn(mut command: Command, stdout: Option<File>) -> io::Result<Self> {
        let output = tempfile::tempfile()?;
        command.stdin(Stdio::null()).stderr(output.try_clone()?);
        command.stdout(stdout.map_or_else(|| output.try_clone(), Ok)?);

        let mut guard = Command::new("/bin/sh")
            .args(["-c", "read _; kill -s KILL 0"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()?;
        match command.process_group(Pid::from_child(&guard).as_raw_pid()).spawn() {
            Ok(process) => {
                let (process, guard) = (Mutex::new(process), Mutex::new(Some(guard)));
                Ok(Self { process, guard, output, _reservation: None })
            }
            Err(error) => guard.wait().and(Err(error)),
        }
    }

    /// Waits without holding the process, so that another thread can still stop it.
    pub fn wait(&self) -> io::Result<ExitStatus> {
        loop {
            if let Some(status) = lock(&self.process).try_wait()? {
                return Ok(status);
            }
            std::thread::sleep(Duration::from_millis(5));
        }
    }
}

impl Host for Child {
    fn ending(&self) -> Option<String> {
        lock(&self.process).try_wait().ok().flatten().map(|status| status.to_string())
    }

    fn output(&self) -> String {
        let length = self.output.metadata().map_or(0, |metadata| metadata.len());
        let start = length.saturating_sub(QUOTED_BYTES);
        let mut bytes = vec![0; QUOTED_BYTES as usize];
        let read = self.output.read_at(&mut bytes, start).unwrap_or_default();
        String::from_utf8_lossy(&bytes[..read]).into_owned()
    }

    fn stop(&self) {
        let Some(mut guard) = lock(&self.guard).take() else { return };
        let mut process = lock(&self.process);
        // Each of these fails only if there is nothing left to stop.
        kill_process_group(Pid::from_child(&guard), Signal::KILL).ok();
        process.kill().ok();
        process.wait().ok();
        guard.wait().ok();
    }
}
