//! The entry points of the command line. No compatibility promise covers them.

/// What a command is given.
pub mod inputs {
    pub use crate::commands::inputs::Inputs;
    pub use crate::functions::{FunctionSetup, Pool, Source, cargo_metadata, is_builtin};
    pub use crate::project::schemas::{STDIN, defined_at, of_builtin_inputs, package_named};
    pub use crate::project::{Input, Walk};
}

/// What a command has to say.
pub mod report {
    pub use crate::object::changes::between as changes;
    pub use crate::object::secret::{REDACTED, masked};
    pub use crate::report::credentials::take as take_credentials;
    pub use crate::report::{Coverage, Level, Report, indented, printable, replace_file, rewrite};
    pub use crate::rules::{ALL as RULES, Rule, manual};
}

/// The commands.
pub mod commands {
    pub use crate::cluster::{Action, Node, Reconcile, Verb};
    pub use crate::commands::check::{Check, Test};
    pub use crate::commands::convert::convert;
    pub use crate::commands::diff::Comparison;
    pub use crate::commands::render::{Include, Render};
    pub use crate::commands::simulate::{Questions, Simulated};
    pub use crate::commands::suite::{CaseReport, Runner, json_schema, read_stand_ins};
    pub use crate::commands::validate::{Checked, Refused, Status, Summary, Validation};
}

/// Real clusters.
pub mod live {
    pub use crate::commands::live::{Api, Capture, Live};
}

/// Packages and registries.
pub mod oci {
    pub use crate::oci::*;
}
