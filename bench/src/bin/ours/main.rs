//! The benchmark's jobs, on crossfn's public API and default settings.

mod model;

use std::process::ExitCode;

use crossfn::prelude::*;
use crossfn::{Flag, Readiness};
use model::{Bucket, Storage, StorageStatus};

fn pass(rsp: &mut Response) -> Result {
    let bucket = json!({
        "apiVersion": "s3.aws.m.upbound.io/v1beta1",
        "kind": "Bucket",
        "spec": {"forProvider": {"region": "eu-west-1"}},
    });
    rsp.compose("extra-bucket", bucket)?;
    Ok(())
}

fn ready(req: &Request, rsp: &mut Response) -> Result {
    for desired in req.desired_resources() {
        let condition = req.observed(desired.key()).and_then(|found| found.condition("Ready"));
        if condition.is_some_and(|ready| ready.status() == "True") {
            rsp.set_readiness(desired.key(), Readiness::Ready);
        }
    }
    Ok(())
}

fn compose(req: &Request, rsp: &mut Response) -> Result {
    let xr: Storage = req.composite()?;
    let mut status = StorageStatus { bucket_count: xr.spec.bucket_count, provisioned: 0 };
    for name in xr.bucket_names() {
        let arn = match req.observed(&name) {
            Some(observed) => observed.get("status.atProvider.arn")?,
            None => None,
        };
        status.provisioned += u32::from(arn.is_some());
        rsp.compose(&name, Bucket::new(&xr, &name, arn))?;
    }
    rsp.set_status(status)
}

fn main() -> ExitCode {
    let flag = Flag::<String>::new("job", "pass, ready or compose");
    let job = flag.clone();
    let function = Function::from_fn(move |req, rsp| {
        // No other SDK derives readiness, and the responses must be equal.
        rsp.set_default_readiness(Readiness::Unspecified);
        match job.get().map(String::as_str) {
            Some("pass") => pass(rsp),
            Some("ready") => ready(req, rsp),
            Some("compose") => compose(req, rsp),
            _ => bail!("--job must be pass, ready or compose"),
        }
    });
    function.flag(&flag).main()
}
