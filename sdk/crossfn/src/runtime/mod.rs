//! Serves a [`Function`] to Crossplane.

mod budget;
mod connection;
mod duration;
mod exporter;
mod flag;
mod grpc;
mod listener;
pub mod log;
pub mod metrics;
mod options;
mod server;
mod service;
mod setup;
mod signals;
mod spare;
mod telemetry;
mod tls;
mod workers;

use std::io::Write;
use std::process::ExitCode;

pub use flag::Flag;
pub(crate) use setup::Setup;

use crate::{Error, Function};
use options::Options;
use setup::Task;
use workers::Workers;

impl Function {
    /// Serves the function until SIGTERM or SIGINT, as the command line and environment say.
    ///
    /// This is all that `main` needs. Run the binary with `--help` to see its flags.
    ///
    /// ```no_run
    /// fn main() -> std::process::ExitCode {
    ///     crossfn::Function::from_fn(|_, _| Ok(())).main()
    /// }
    /// ```
    pub fn main(mut self) -> ExitCode {
        match self.setup.read_command_line() {
            Ok(Task::Serve(options)) => self.serve(options),
            Ok(Task::Print(text)) => print(text(&self)),
            Err(usage) => {
                let _ = usage.print();
                if usage.use_stderr() { ExitCode::from(2) } else { ExitCode::SUCCESS }
            }
        }
    }

    fn serve(self, options: Options) -> ExitCode {
        log::install(options.debug);
        let outcome = Workers::new()
            .and_then(|workers| workers.run(server::serve(self, options, workers.clone())))
            .unwrap_or_else(|error| Err(format!("cannot run the server: {error}")));
        match outcome {
            Ok(()) => ExitCode::SUCCESS,
            Err(message) => {
                tracing::error!("{message}");
                ExitCode::FAILURE
            }
        }
    }
}

fn print(text: Result<String, Error>) -> ExitCode {
    match text.and_then(|text| Ok(std::io::stdout().write_all(text.as_bytes())?)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
