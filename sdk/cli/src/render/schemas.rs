//! What `--schemas` adds to a render.

use std::path::{Path, PathBuf};

use crossfn_harness::internal::render::SchemaFindings;
use crossfn_harness::internal::{load, schemas};
use crossfn_kube::Diagnostic;
use crossfn_kube::schema::Schemas;
use crossfn_kube::yaml::Document;

use crate::console;
use crate::outcome::Verdict;

/// Prints each fault as it is found, since one in the input often explains a pipeline that fails.
pub struct SchemaCheck {
    /// Empty without `--schemas`.
    pub schemas: Schemas,
    is_on: bool,
    failed: bool,
}

impl SchemaCheck {
    /// The XRD of `--xrd` need not be named again.
    pub fn load(paths: &[PathBuf], xrd: Option<&PathBuf>) -> Result<Self, Diagnostic> {
        let is_on = !paths.is_empty();
        let paths: Vec<_> = paths.iter().chain(xrd.filter(|_| is_on)).cloned().collect();
        Ok(Self { schemas: schemas::load(&paths)?, is_on, failed: false })
    }

    pub fn composite(&mut self, path: &Path) -> Result<(), Diagnostic> {
        // Without the flag the file is not read again, so it may be a pipe.
        if self.is_on {
            self.report(schemas::check_object(&self.schemas, &load::first(path, "an XR")?));
        }
        Ok(())
    }

    pub fn inputs(&mut self, pipeline: &Document) {
        self.report(schemas::check_inputs(&self.schemas, pipeline));
    }

    pub fn finish(mut self, output: impl FnOnce(&Schemas) -> SchemaFindings) -> Verdict {
        if self.is_on {
            let SchemaFindings { errors, unchecked } = output(&self.schemas);
            for kind in unchecked {
                console::note(format_args!("{kind} has no schema, and was not checked"));
            }
            self.report(errors);
        }
        if self.failed { Verdict::Findings } else { Verdict::Success }
    }

    fn report(&mut self, errors: impl IntoIterator<Item = Diagnostic>) {
        for error in errors {
            console::error(&error);
            self.failed = true;
        }
    }
}
