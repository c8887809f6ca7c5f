//! The SDK, tested from outside.
#![allow(clippy::unwrap_used)]

mod compose;
mod connection;
mod fixtures;
mod generated;
mod hold;
mod needs;
mod paths;
mod pipeline;
mod readiness;
mod request;
mod require;
mod usage;
