//! Reads repeated flags and `--switch=BOOL` as `crossplane` does.

use clap::{Arg, ArgAction, Command};

/// The switches that `crossplane` has too.
const UPSTREAMS: [&str; 9] = [
    "clean-cache",
    "error-on-missing-schemas",
    "include-context",
    "include-full-operation",
    "include-full-xr",
    "include-function-results",
    "skip-success-results",
    "update-cache",
    "verbose",
];

/// Of a flag that takes one value the last counts, and those switches take a value after `=`.
pub fn as_upstream(command: Command) -> Command {
    command.args_override_self(true).mut_args(with_value).mut_subcommands(as_upstream)
}

fn with_value(arg: Arg) -> Arg {
    if !arg.get_long().is_some_and(|name| UPSTREAMS.contains(&name)) {
        return arg;
    }
    arg.action(ArgAction::Set)
        .value_name("BOOL")
        .value_parser(boolean)
        .num_args(0..=1)
        .require_equals(true)
        .default_missing_value("true")
        .default_value("false")
        .hide_default_value(true)
}

fn boolean(text: &str) -> Result<bool, &'static str> {
    match text.to_ascii_lowercase().as_str() {
        "true" | "1" | "yes" => Ok(true),
        "false" | "0" | "no" => Ok(false),
        _ => Err("write true or false"),
    }
}
