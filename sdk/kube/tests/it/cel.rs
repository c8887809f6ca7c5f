//! CEL: what expressions mean, how they see data, and what stops them.

mod cases;
mod data;
mod limits;
