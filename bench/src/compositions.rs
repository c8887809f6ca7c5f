//! The `compose` job as inputs of the ready-made functions.

use std::path::Path;

use crossfn::Result;
use crossfn_runtime_tests::workload;
use serde_json::{Value, json};
use tempfile::TempDir;

const TEMPLATE: &str = include_str!("buckets.yaml.tmpl");

/// One entry for each bucket. `prefix` goes into a format string.
pub fn patch_and_transform(buckets: usize, prefix: &str) -> Value {
    let resource = |index| {
        let name = format!("bucket-{index:04}");
        let format = json!({"type": "Format", "fmt": format!("{prefix}%s-{name}")});
        let team = json!({"type": "Regexp", "regexp": {"match": format!("^(?:{prefix})?(\\w+)"), "group": 1}});
        json!({
            "name": name,
            "base": {
                "apiVersion": "s3.aws.m.upbound.io/v1beta1",
                "kind": "Bucket",
                "spec": {"providerConfigRef": {"kind": "ClusterProviderConfig", "name": "default"}},
            },
            "patches": [
                {"type": "PatchSet", "patchSetName": "common"},
                {
                    "fromFieldPath": "metadata.name",
                    "toFieldPath": "spec.forProvider.tags.Name",
                    "transforms": [{"type": "string", "string": format}],
                },
                {
                    "fromFieldPath": "spec.tags.team",
                    "toFieldPath": "metadata.labels.team",
                    "transforms": [{"type": "string", "string": team}],
                },
                {
                    "type": "ToCompositeFieldPath",
                    "fromFieldPath": "status.atProvider.arn",
                    "toFieldPath": format!("status.arns.{name}"),
                },
            ],
        })
    };
    let copy = |field| json!({"fromFieldPath": format!("spec.{field}"), "toFieldPath": format!("spec.forProvider.{field}")});
    let common = ["region", "forceDestroy", "tags"].map(copy);
    json!({
        "apiVersion": "pt.fn.crossplane.io/v1beta1",
        "kind": "Resources",
        "patchSets": [{"name": "common", "patches": common}],
        "resources": (0..buckets).map(resource).collect::<Value>(),
    })
}

/// A loop over the XR's buckets. `prefix` goes into the template's text.
pub fn go_templating(prefix: &str) -> Value {
    inline(&TEMPLATE.replace("PREFIX", prefix))
}

/// The same loop, which looks at no observed bucket.
pub fn go_templating_without_reads() -> Value {
    inline(&TEMPLATE.replace("PREFIX", "").replace("getComposedResource $ $name", "false"))
}

fn inline(template: &str) -> Value {
    json!({
        "apiVersion": "gotemplating.fn.crossplane.io/v1beta1",
        "kind": "GoTemplate",
        "source": "Inline",
        "inline": {"template": template},
    })
}

/// What `render` reads, for a pipeline of one step.
pub fn files(function: &str, input: Value, buckets: usize) -> Result<TempDir> {
    let observed = &workload::storage(0)["observed"]["composite"]["resource"];
    let mut xr = json!({"apiVersion": observed["apiVersion"], "kind": observed["kind"]});
    let composition = json!({
        "apiVersion": "apiextensions.crossplane.io/v1",
        "kind": "Composition",
        "metadata": {"name": "storage"},
        "spec": {"compositeTypeRef": xr, "mode": "Pipeline", "pipeline": [{
            "step": "buckets",
            "functionRef": {"name": function},
            "input": input,
        }]},
    });
    xr["metadata"] = json!({"name": "analytics", "namespace": "data"});
    xr["spec"] = observed["spec"].clone();
    xr["spec"]["bucketCount"] = buckets.into();
    let function = json!({
        "apiVersion": "pkg.crossplane.io/v1",
        "kind": "Function",
        "metadata": {"name": function},
        "spec": {"package": format!("registry.example.org/{function}:v1")},
    });
    let folder = TempDir::new()?;
    for (name, document) in [("xr", xr), ("composition", composition), ("functions", function)] {
        let file = Path::new(name).with_extension("yaml");
        std::fs::write(folder.path().join(file), format!("{document:#}"))?;
    }
    Ok(folder)
}
