//! Starts function binaries on loopback, calls them as Crossplane does, and puts them under stress.
//!
//! This crate's tests run each fault briefly, and the benchmark runs them at length.
#![allow(clippy::unwrap_used, reason = "whatever goes wrong should fail the test or benchmark")]

mod certificates;
mod client;
pub mod encode;
pub mod faults;
mod server;
pub mod workload;

pub use certificates::Authority;
pub use client::{Answer, Client, Failure, V1, frame};
pub use server::{Process, Server, eventually, status_mib};
