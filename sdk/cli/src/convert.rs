//! `crossfn convert`

use std::path::PathBuf;

use crossfn_harness::internal::composition::Composition;
use crossfn_harness::internal::{convert, load};
use crossfn_kube::yaml;

use crate::console;
use crate::outcome::{Outcome, Verdict};

#[derive(clap::Args)]
pub struct Args {
    /// A file of Compositions of mode Resources. Other documents in it are printed unchanged.
    composition: PathBuf,
}

pub fn run(args: Args) -> Outcome {
    let mut documents = yaml::read_file(&args.composition)?;
    if documents.iter().all(|document| document.value["kind"] != "Composition") {
        let found = load::first_of(documents, &args.composition, "a Composition")?;
        let error = load::wrong_kind(&found, "a Composition");
        return Err(error.with_hint("pass the file that holds the Composition").into());
    }
    for document in documents.iter_mut().filter(|found| found.value["kind"] == "Composition") {
        let composition = Composition::new(document.clone())?;
        if composition.converted {
            for warning in convert::warnings(&document.value) {
                console::warn(document.error(&warning.path, warning.message));
            }
        } else {
            console::note(format!("Composition {:?} is a pipeline already", composition.name));
        }
        document.value = composition.object;
    }
    console::print(&yaml::to_stream(documents.iter().map(|document| &document.value)))?;
    Ok(Verdict::Success)
}
