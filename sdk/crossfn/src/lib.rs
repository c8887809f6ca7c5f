//! Write Crossplane composition functions in Rust.
