//! Render, simulate and diff Crossplane Compositions without a cluster.
