//! Internal to crossfn: YAML, schemas and CEL as Kubernetes has them, and Go's conventions.

pub mod go;
