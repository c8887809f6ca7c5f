//! CRDs and XRDs from Rust types.
//!
//! Give a function a [`Definition`] of its input or of its XR, and its binary prints them with
//! `--print-crd` and `--print-xrd`. Doc comments become descriptions; serde's defaults and the
//! bounds in `#[schemars(..)]` attributes carry over.
//!
//! ```
//! use crossfn::prelude::*;
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Spec {
//!     /// The size of the disk in GiB.
//!     #[schemars(range(min = 20))]
//!     size: u16,
//! }
//!
//! # fn compose(_: &Request, _: &mut Response) -> Result { Ok(()) }
//! let function = Function::from_fn(compose)
//!     .define(Definition::composite::<Spec, ()>("example.org/v1", "Database"));
//! assert!(function.xrd()?.contains("minimum: 20"));
//! # Ok::<(), Error>(())
//! ```

mod definition;
mod structural;
#[cfg(test)]
mod tests;
mod union;
mod yaml;

use std::path::Path;

pub use definition::Definition;
use definition::Target;

use crate::{Function, Result};

const UPDATE_VARIABLE: &str = "CROSSFN_UPDATE";

impl Function {
    /// Declares the type of an input or of an XR. Definitions of one group and kind are versions
    /// of it, and the first is the one that is stored.
    #[must_use]
    pub fn define(mut self, definition: Definition) -> Self {
        self.setup.definitions.push(definition);
        self
    }

    /// The CRDs of this function's inputs as YAML, which is empty if it defines none.
    pub fn crd(&self) -> Result<String> {
        self.definitions_as_yaml(Target::Input)
    }

    /// The XRDs of this function's XRs as YAML, which is empty if it defines none.
    pub fn xrd(&self) -> Result<String> {
        self.definitions_as_yaml(Target::Composite)
    }

    fn definitions_as_yaml(&self, target: Target) -> Result<String> {
        Ok(definition::manifests(&self.setup.definitions, target)?
            .iter()
            .map(yaml::document)
            .collect())
    }
}

/// For a test: fails unless the file at `path` holds what was `generated`. With `CROSSFN_UPDATE=1`
/// in the environment, it writes the file instead.
///
/// ```no_run
/// # fn function() -> crossfn::Function { unreachable!() }
/// crossfn::schema::assert_fresh(function().crd(), "package/input.yaml");
/// ```
///
/// # Panics
///
/// If the file has drifted, cannot be read or written, or nothing was generated.
#[track_caller]
pub fn assert_fresh(generated: Result<String>, path: impl AsRef<Path>) {
    let path = path.as_ref();
    let update = std::env::var_os(UPDATE_VARIABLE).is_some_and(|value| value == "1");
    let generated = generated.map_err(|error| format!("{error:#}"));
    if let Err(problem) = generated.and_then(|generated| check(&generated, path, update)) {
        panic!("{}: {problem}", path.display());
    }
}

fn check(generated: &str, path: &Path, update: bool) -> Result<(), String> {
    if generated.is_empty() {
        return Err("the function defines no such type\nhint: call `Function::define`".to_owned());
    }
    if update {
        return std::fs::write(path, generated).map_err(|error| format!("cannot write: {error}"));
    }
    let hint = format!("hint: run this test with {UPDATE_VARIABLE}=1 to write the file");
    let committed =
        std::fs::read_to_string(path).map_err(|error| format!("cannot read: {error}\n{hint}"))?;
    // By lines, since a checkout on Windows may have changed their endings.
    let (mut committed, mut generated) = (committed.lines(), generated.lines());
    for number in 1.. {
        match [committed.next(), generated.next()] {
            [None, None] => break,
            [file, types] if file == types => {}
            lines => {
                let [file, types] = lines.map(|line| line.unwrap_or("(the end)"));
                return Err(format!(
                    "line {number} has drifted from the Rust types\n file: {file}\ntypes: {types}\n{hint}"
                ));
            }
        }
    }
    Ok(())
}
