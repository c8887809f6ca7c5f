//! The environment that functions share through the pipeline's context.

use serde_json::{Map, Value};

/// Gives an environment Crossplane's type for it, unless it has a well-formed one of its own.
pub fn set_default_type(environment: &mut Map<String, Value>) {
    let text = |key| environment.get(key).and_then(Value::as_str).unwrap_or_default();
    let (api_version, kind) = (text("apiVersion"), text("kind"));
    if api_version.is_empty() && kind.is_empty() || api_version.matches('/').count() > 1 {
        environment.insert("apiVersion".into(), "internal.crossplane.io/v1alpha1".into());
        environment.insert("kind".into(), "Environment".into());
    }
}
