//! The tags composition function.
