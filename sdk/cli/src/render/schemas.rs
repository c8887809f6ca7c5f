//! What `--schemas` adds to a render.

use std::path::PathBuf;

use crossfn_harness::internal::composition::Composition;
use crossfn_harness::internal::render::SchemaFindings;
use crossfn_harness::internal::schemas;
use crossfn_kube::Diagnostic;
use crossfn_kube::schema::Schemas;
use crossfn_kube::yaml::Document;

use super::common::Advice;
use crate::console;
use crate::outcome::Verdict;

/// Prints each fault as it is found, since one in the input often explains a pipeline that fails.
pub struct SchemaCheck {
    /// Empty without `--schemas`.
    pub schemas: Schemas,
    is_on: bool,
    failed: bool,
    advice: Advice,
}

impl SchemaCheck {
    pub fn load(paths: &[PathBuf], advice: Advice) -> Result<Self, Diagnostic> {
        Ok(Self { schemas: schemas::load(paths)?, is_on: !paths.is_empty(), failed: false, advice })
    }

    pub fn add(&mut self, definitions: &[Document]) -> Result<(), Diagnostic> {
        if self.is_on {
            schemas::add_all(&mut self.schemas, definitions)?;
        }
        Ok(())
    }

    pub fn object(&mut self, document: &Document) {
        self.report(schemas::check_object(&self.schemas, document));
    }

    pub fn composition(&mut self, composition: &Composition) -> Result<(), Diagnostic> {
        if self.is_on {
            self.report(schemas::check_composition(&self.schemas, composition)?);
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
            console::error(&(self.advice)(error));
            self.failed = true;
        }
    }
}
