//! Composes an S3 bucket for each name that an XR lists.

use crossfn::prelude::*;

/// What the platform team sets in the Composition.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Input {
    /// The region of an XR that names none.
    default_region: String,
}

#[derive(Deserialize, JsonSchema)]
struct Spec {
    /// One bucket for each. Removing a name deletes its bucket.
    names: Vec<String>,
    /// Where the buckets are.
    region: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Status {
    /// How many of the buckets are ready.
    ready_buckets: usize,
}

fn compose(req: &Request, rsp: &mut Response) -> Result {
    let input: Input = req.input()?;
    let xr: Composite<Spec> = req.composite()?;
    let region = xr.spec.region.unwrap_or(input.default_region);

    for name in &xr.spec.names {
        let bucket = json!({
            "apiVersion": "s3.aws.m.upbound.io/v1beta1",
            "kind": "Bucket",
            "spec": {"forProvider": {"region": region}},
        });
        rsp.compose(name, bucket)?;
    }

    let observed = xr.spec.names.iter().filter_map(|name| req.observed(name));
    rsp.set_status(Status { ready_buckets: observed.filter(|bucket| bucket.is_ready()).count() })
}

/// The function.
pub fn function() -> Function {
    Function::from_fn(compose)
        .define(Definition::input::<Input>("bucket.fn.example.org/v1", "Input"))
        .define(Definition::composite::<Spec, Status>("example.org/v1", "Storage"))
}
