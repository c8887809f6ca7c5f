//! The auto-ready composition function.
