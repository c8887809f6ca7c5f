//! Each page with Rust code in it, as a doc test. The CLI's tests check that none is missing.
#![cfg(doctest)]

#[doc = include_str!("../../../README.md")]
mod readme {}

#[doc = include_str!("../../../docs/guide.md")]
mod guide {}

#[doc = include_str!("../../../docs/runtime.md")]
mod runtime {}

#[doc = include_str!("../../../docs/schemas.md")]
mod schemas {}

#[doc = include_str!("../../../docs/testing.md")]
mod testing {}
