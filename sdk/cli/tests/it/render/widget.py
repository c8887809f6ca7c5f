"""A function on Crossplane's Python SDK: composes a Widget with the XR's title."""

import argparse
import os
import sys

from crossplane.function import resource, response, runtime
from crossplane.function.proto.v1 import run_function_pb2 as fnv1
from crossplane.function.proto.v1 import run_function_pb2_grpc as grpcv1


class Widgets(grpcv1.FunctionRunnerServiceServicer):
    """Dies without an answer if the title is `crash`."""

    async def RunFunction(
        self, req: fnv1.RunFunctionRequest, _: object
    ) -> fnv1.RunFunctionResponse:
        xr = resource.struct_to_dict(req.observed.composite.resource)
        title = xr["spec"]["title"]
        if title == "crash":
            print("crashing in the middle of a call", file=sys.stderr, flush=True)
            os._exit(7)
        rsp = response.to(req)
        widget = {"apiVersion": "v1", "kind": "Widget", "spec": {"title": title}}
        resource.update(rsp.desired.resources["a"], widget)
        return rsp


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--address", required=True)
    parser.add_argument("--insecure", action="store_true")
    args = parser.parse_args()
    runtime.serve(Widgets(), args.address, creds=None, insecure=args.insecure)


if __name__ == "__main__":
    main()
