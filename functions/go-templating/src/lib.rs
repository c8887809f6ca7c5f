//! The go-templating composition function.
