//! A pipeline that returns whatever its XR spells out, so that a test can script it by patching.

use std::path::PathBuf;

use crossfn::prelude::*;
use crossfn::{Readiness, Verbatim};
use crossfn_harness::{Scenario, Simulation};
use serde_json::{Value, json};
use tempfile::TempDir;

pub const NAME: &str = "function-script";

/// Composes `spec.resources` and `resources` of the input, and sets `spec.status` as the status.
pub fn script(req: &Request, rsp: &mut Response) -> Result {
    let spec = req.composite::<Value>()?["spec"].take();
    if let Some(message) = spec["fail"].as_str() {
        bail!("{message}");
    }
    let input: Value = req.input()?;
    for (key, object) in
        [&spec, &input].into_iter().filter_map(|from| from["resources"].as_object()).flatten()
    {
        rsp.replace(key, Verbatim(object))?;
        rsp.set_readiness(key, Readiness::Observed);
    }
    for (name, value) in spec["details"].as_object().into_iter().flatten() {
        rsp.set_legacy_connection_detail(name, value.as_str().unwrap());
    }
    if let Some(status) = spec.get("status") {
        rsp.replace_composite(Verbatim(json!({"status": status})))?;
    }
    Ok(())
}

pub struct Files(TempDir);

impl Files {
    /// A cluster-scoped `App` with this spec, and its Composition.
    pub fn new(spec: Value) -> Self {
        let files = Self(tempfile::tempdir().unwrap());
        files.write("xr.yaml", xr("shop", spec));
        files.write("composition.yaml", composition("App", json!({})));
        files
    }

    pub fn write(&self, name: &str, content: impl ToString) -> PathBuf {
        std::fs::write(self.path(name), content.to_string()).unwrap();
        self.path(name)
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn scenario(&self) -> Scenario {
        self.with(Function::from_fn(script))
    }

    pub fn with(&self, function: Function) -> Scenario {
        Scenario::from_folder(self.0.path()).function(NAME, function)
    }
}

pub fn simulate(resources: Value) -> Simulation {
    Files::new(json!({"resources": resources})).scenario().simulate().unwrap()
}

/// Patches the XR's spec, and reconciles until nothing changes.
#[track_caller]
pub fn change(simulation: &mut Simulation, spec: Value) {
    simulation.patch_xr(json!({"spec": spec})).unwrap();
    simulation.settle().unwrap();
}

pub fn kinds(simulation: &Simulation) -> Vec<String> {
    simulation.findings().iter().map(|finding| finding.kind().to_owned()).collect()
}

pub fn xr(name: &str, spec: Value) -> Value {
    json!({"apiVersion": "example.org/v1", "kind": "App", "metadata": {"name": name}, "spec": spec})
}

pub fn composition(kind: &str, resources: Value) -> Value {
    let input = json!({"apiVersion": "example.org/v1", "kind": "Script", "resources": resources});
    json!({
        "apiVersion": "apiextensions.crossplane.io/v1",
        "kind": "Composition",
        "metadata": {"name": kind.to_lowercase()},
        "spec": {
            "compositeTypeRef": {"apiVersion": "example.org/v1", "kind": kind},
            "mode": "Pipeline",
            "pipeline": [{"step": "script", "functionRef": {"name": NAME}, "input": input}],
        },
    })
}

/// A legacy XRD with a claim, any spec, and a status of `id` and `tags`.
pub fn xrd() -> Value {
    let tags = json!({"type": "object", "additionalProperties": {"type": "string"}});
    json!({
        "apiVersion": "apiextensions.crossplane.io/v1",
        "kind": "CompositeResourceDefinition",
        "metadata": {"name": "apps.example.org"},
        "spec": {
            "group": "example.org",
            "names": {"kind": "App", "plural": "apps"},
            "claimNames": {"kind": "AppClaim", "plural": "appclaims"},
            "versions": [{"name": "v1", "served": true, "referenceable": true, "schema": {"openAPIV3Schema": {
                "type": "object",
                "properties": {
                    "spec": {"type": "object", "x-kubernetes-preserve-unknown-fields": true},
                    "status": {"type": "object", "properties": {"id": {"type": "string"}, "tags": tags}},
                },
            }}}],
        },
    })
}

/// The CRD of [`managed`] resources, whose `region` is required and immutable.
pub fn crd() -> Value {
    let text = json!({"type": "string"});
    let region = json!({"type": "string", "x-kubernetes-validations": [{"rule": "self == oldSelf", "message": "is immutable"}]});
    let tags = json!({"type": "object", "additionalProperties": text});
    let parameters = json!({"type": "object", "required": ["region"], "properties": {"region": region, "size": text, "tags": tags}});
    let observed =
        json!({"type": "object", "properties": {"id": text, "address": text, "size": text}});
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "things.cloud.example.org"},
        "spec": {
            "group": "cloud.example.org",
            "scope": "Cluster",
            "names": {"kind": "Thing", "plural": "things"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {
                "type": "object",
                "properties": {
                    "spec": {"type": "object", "properties": {"forProvider": parameters}},
                    "status": {"type": "object", "properties": {"atProvider": observed}},
                },
            }}}],
        },
    })
}

pub fn managed(name: &str) -> Value {
    json!({
        "apiVersion": "cloud.example.org/v1",
        "kind": "Thing",
        "metadata": {"name": name},
        "spec": {"forProvider": {"region": "eu"}},
    })
}

/// A [`managed`] resource with more in its spec.
pub fn managed_with(name: &str, spec: Value) -> Value {
    let mut object = managed(name);
    crossfn::merge(&mut object["spec"], spec);
    object
}
