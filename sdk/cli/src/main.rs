//! The `crossfn` command.

mod console;
mod outcome;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Render, test and package Crossplane composition functions.
#[derive(Parser)]
#[command(name = "crossfn", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
}

fn main() -> ExitCode {
    outcome::report(match Cli::parse().command {
    })
}
