//! The patch-and-transform composition function.
