//! The environment-configs composition function.
