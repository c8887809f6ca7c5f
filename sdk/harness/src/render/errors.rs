//! Makes a pipeline's errors fit to show.

use crossfn_kube::Diagnostic;

use super::check::RESOURCE_HINT;
use super::store::MemoryStore;
use crate::engine::{self, FATAL_HINT, StepTrace};

/// Adds `--explain` to the hint of an error that it would shed light on.
pub fn offer_explain(error: Diagnostic) -> Diagnostic {
    match error.hint().filter(|hint| [FATAL_HINT, RESOURCE_HINT].contains(hint)) {
        Some(hint) => {
            let hint = format!("{hint}; --explain shows what each step did");
            error.with_hint(hint)
        }
        None => error,
    }
}

/// Takes out of `error`, which may quote a function, the secrets that steps were given or made.
pub(super) fn hide_secrets(error: &mut Diagnostic, store: &MemoryStore, steps: &[StepTrace]) {
    let mut secrets = store.secrets();
    for state in steps.iter().filter_map(|trace| trace.desired.as_ref()) {
        for resource in state.composite.iter().chain(state.resources.values()) {
            resource.connection_details.values().for_each(|detail| secrets.add(detail));
            engine::decode(resource.resource.as_ref()).iter().for_each(|it| secrets.add_object(it));
        }
    }
    let shown = secrets.without(error.message());
    if shown != error.message() {
        *error = error.clone().reworded(shown);
    }
}
