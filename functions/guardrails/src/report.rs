//! Gathers all that is wrong, so that one reconcile reports it at once.

use crossfn::prelude::*;
use crossfn_kube::summarize;

#[derive(Default)]
pub struct Report {
    pub denials: Vec<String>,
    pub warnings: Vec<String>,
}

impl Report {
    pub fn send(self, rsp: &mut Response) {
        if !self.warnings.is_empty() {
            rsp.warning(summarize(&self.warnings)).with_reason("GuardrailWarning").for_claim();
        }
        if !self.denials.is_empty() {
            rsp.fatal(summarize(&self.denials)).with_reason("GuardrailDenied").for_claim();
        }
    }
}
