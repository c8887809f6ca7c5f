//! The sequencer composition function.
