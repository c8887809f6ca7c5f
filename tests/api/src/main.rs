//! Fails if a crate's public API differs from its record, or names a foreign type.
//!
//! The arguments are rustdoc JSON files. `CROSSFN_UPDATE=1` rewrites the records.

use std::collections::BTreeSet;
use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::ExitCode;

/// The crates whose types may be public.
const ALLOWED: [&str; 9] = [
    "crossfn",
    "crossfn_harness",
    "std",
    "core",
    "alloc",
    "serde",
    "serde_core",
    "serde_json",
    "schemars",
];

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let mut faults = Vec::new();
    for json in std::env::args().skip(1) {
        let api = public_api::Builder::from_rustdoc_json(&json).omit_blanket_impls(true).build()?;
        // Unstable or incidental, so no promise.
        let incidental =
            ["Freeze", "UnsafeUnpin", "Unpin for", "UnwindSafe", "StructuralPartialEq"];
        let items = api.items().map(ToString::to_string);
        let items: Vec<_> =
            items.filter(|item| !incidental.iter().any(|name| item.contains(name))).collect();

        let name = Path::new(&json).with_extension("txt");
        let record =
            Path::new(env!("CARGO_MANIFEST_DIR")).join(name.file_name().ok_or("no file name")?);
        if std::env::var_os("CROSSFN_UPDATE").is_some() {
            fs::write(&record, items.join("\n") + "\n")?;
        }
        let recorded = fs::read_to_string(&record)?;
        let recorded: BTreeSet<_> = recorded.lines().collect();
        let current: BTreeSet<_> = items.iter().map(String::as_str).collect();
        faults.extend(recorded.difference(&current).map(|item| format!("removed: {item}")));
        faults.extend(current.difference(&recorded).map(|item| format!("not recorded: {item}")));
        faults.extend(
            current
                .iter()
                .filter(|item| is_foreign(item))
                .map(|item| format!("foreign type: {item}")),
        );
    }
    faults.iter().for_each(|fault| eprintln!("{fault}"));
    Ok(if faults.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn is_foreign(item: &str) -> bool {
    let paths = item.split(|c: char| !c.is_alphanumeric() && c != '_' && c != ':');
    let mut roots = paths.filter_map(|path| Some(path.split_once("::")?.0));
    roots.any(|root| root.starts_with(char::is_lowercase) && !ALLOWED.contains(&root))
}
