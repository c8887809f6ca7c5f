//! The SDK, tested from outside.
#![allow(clippy::unwrap_used)]

mod generated;
