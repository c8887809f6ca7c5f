//! The guardrails composition function.
