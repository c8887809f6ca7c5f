//! The `crossfn` command.

fn main() {}
