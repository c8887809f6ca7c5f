//! The benchmark's jobs, written with the helpers of `function-sdk-rust`.

use std::time::Duration;

use clap::{Parser, ValueEnum};
use function_sdk_rust::proto::v1::function_runner_service_server::FunctionRunnerService;
use function_sdk_rust::proto::v1::{Ready, Resource, RunFunctionRequest, RunFunctionResponse};
use function_sdk_rust::{Args, Error, logging, request, resource, response};
use pbjson_types::value::Kind;
use serde_json::json;

#[path = "../../../src/bin/ours/model.rs"]
mod model;

use model::{Bucket, Storage, StorageStatus};

#[derive(Parser)]
struct Options {
    #[arg(long)]
    job: Job,
    #[command(flatten)]
    server: Args,
}

#[derive(Clone, Copy, ValueEnum)]
enum Job {
    Pass,
    Ready,
    Compose,
}

#[tonic::async_trait]
impl FunctionRunnerService for Job {
    async fn run_function(
        &self,
        req: tonic::Request<RunFunctionRequest>,
    ) -> Result<tonic::Response<RunFunctionResponse>, tonic::Status> {
        let req = req.into_inner();
        let mut rsp = response::to(&req, Duration::from_secs(60));
        let outcome = match self {
            Job::Pass => pass(&mut rsp),
            Job::Ready => ready(&req, &mut rsp),
            Job::Compose => compose(&req, &mut rsp),
        };
        outcome.map_err(|error| tonic::Status::internal(error.to_string()))?;
        Ok(tonic::Response::new(rsp))
    }
}

fn pass(rsp: &mut RunFunctionResponse) -> Result<(), Error> {
    let bucket = json!({
        "apiVersion": "s3.aws.m.upbound.io/v1beta1",
        "kind": "Bucket",
        "spec": {"forProvider": {"region": "eu-west-1"}},
    });
    resource::update(response::desired_composed(rsp, "extra-bucket"), &bucket)
}

fn ready(req: &RunFunctionRequest, rsp: &mut RunFunctionResponse) -> Result<(), Error> {
    for (name, desired) in rsp.desired.iter_mut().flat_map(|state| &mut state.resources) {
        if resource::get_condition(request::observed_composed(req, name), "Ready").status == "True"
        {
            resource::set_ready(desired, Ready::True);
        }
    }
    Ok(())
}

fn compose(req: &RunFunctionRequest, rsp: &mut RunFunctionResponse) -> Result<(), Error> {
    let xr: Storage = resource::get(request::observed_composite(req))?;
    let mut status = StorageStatus { bucket_count: xr.spec.bucket_count, provisioned: 0 };
    for name in xr.bucket_names() {
        let arn = request::observed_composed(req, &name).and_then(arn);
        status.provisioned += u32::from(arn.is_some());
        let bucket = Bucket::new(&xr, &name, arn);
        resource::update(response::desired_composed(rsp, name), &bucket)?;
    }
    resource::update_status(response::desired_composite(rsp), &status)
}

/// Walks the tree, since the SDK's typed read would first copy all of the resource.
fn arn(bucket: &Resource) -> Option<String> {
    let mut fields = &bucket.resource.as_ref()?.fields;
    for name in ["status", "atProvider"] {
        let Some(Kind::StructValue(object)) = &fields.get(name)?.kind else { return None };
        fields = &object.fields;
    }
    let Some(Kind::StringValue(arn)) = &fields.get("arn")?.kind else { return None };
    Some(arn.clone())
}

#[tokio::main]
async fn main() -> Result<(), Error> {
    let options = Options::parse();
    logging::configure(false);
    function_sdk_rust::serve(options.job, &options.server).await
}
