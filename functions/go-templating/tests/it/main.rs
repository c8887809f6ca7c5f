//! The function, called as Crossplane calls it.
#![allow(clippy::unwrap_used, reason = "a broken fixture should fail the test that uses it")]

mod recorded;
