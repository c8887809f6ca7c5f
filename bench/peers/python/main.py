"""The benchmark's jobs, written with the helpers of Crossplane's Python SDK."""

import argparse
from collections.abc import Callable
from typing import Any

from crossplane.function import resource, response, runtime
from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from crossplane.function.proto.v1 import run_function_pb2_grpc as grpcv1

Request = fnv1.RunFunctionRequest
Response = fnv1.RunFunctionResponse
BUCKET = {"apiVersion": "s3.aws.m.upbound.io/v1beta1", "kind": "Bucket"}


def add_bucket(_: Request, rsp: Response) -> None:
    spec = {"forProvider": {"region": "eu-west-1"}}
    resource.update(rsp.desired.resources["extra-bucket"], {**BUCKET, "spec": spec})


def ready(req: Request, rsp: Response) -> None:
    for name, desired in rsp.desired.resources.items():
        observed = req.observed.resources.get(name)
        if resource.get_condition(observed, "Ready").status == "True":
            desired.ready = fnv1.READY_TRUE


def compose(req: Request, rsp: Response) -> None:
    xr: Any = req.observed.composite.resource
    count, provisioned = int(xr["spec"]["bucketCount"]), 0
    xr_name, common_tags = xr["metadata"]["name"], dict(xr["spec"]["tags"].items())
    parameters = {key: xr["spec"][key] for key in ("region", "forceDestroy")}
    for index in range(count):
        name = f"bucket-{index:04}"
        tags = {**common_tags, "Name": f"{xr_name}-{name}"}
        observed: Any = req.observed.resources[name].resource
        at_provider = observed["status"]["atProvider"]
        if "arn" in at_provider:
            tags["arn"] = at_provider["arn"]
            provisioned += 1
        spec = {
            "forProvider": {**parameters, "tags": tags},
            "providerConfigRef": {"kind": "ClusterProviderConfig", "name": "default"},
        }
        resource.update(rsp.desired.resources[name], {**BUCKET, "spec": spec})
    status = {"bucketCount": count, "provisioned": provisioned}
    resource.update_status(rsp.desired.composite, status)


class Runner(grpcv1.FunctionRunnerServiceServicer):
    def __init__(self, job: Callable[[Request, Response], None]) -> None:
        self.job = job

    async def RunFunction(self, request: Request, context: object) -> Response:
        rsp = response.to(request)
        self.job(request, rsp)
        return rsp


def main() -> None:
    jobs = {"pass": add_bucket, "ready": ready, "compose": compose}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--job", choices=jobs, required=True)
    parser.add_argument("--address", required=True)
    parser.add_argument("--tls-certs-dir", required=True)
    args = parser.parse_args()
    credentials = runtime.load_credentials(args.tls_certs_dir)
    runtime.serve(
        Runner(jobs[args.job]), args.address, creds=credentials, insecure=False
    )


if __name__ == "__main__":
    main()
