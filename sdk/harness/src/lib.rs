//! Render, simulate and diff Crossplane Compositions without a cluster.
// Some of the engine serves only the command line.
#![cfg_attr(not(feature = "internal"), allow(dead_code, unused_imports))]

mod changes;
mod claim;
mod composition;
mod convert;
mod engine;
mod functions;
#[cfg(feature = "internal")]
#[doc(hidden)]
pub mod internal;
mod lint;
mod load;
mod object;
mod package;
mod redact;
mod render;
mod xrd;
