//! What the tests of several crates share.
#![allow(clippy::unwrap_used, reason = "a broken fixture should fail the test that uses it")]

mod apiserver;
pub mod calls;
mod tier;

pub use apiserver::ApiServer;
pub use tier::{Tools, checkout, in_own_network, json_lines, shared, tools};
