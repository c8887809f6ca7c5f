"""Calls a function over mutual TLS: packaging-call.py ADDRESS CERTIFICATES REQUEST_JSON.

Prints the response as JSON. Fails if the function also answers a client with no certificate.
"""

import sys
from pathlib import Path

import grpc  # type: ignore[import-untyped]
from crossplane.function.proto.v1 import run_function_pb2 as pb
from google.protobuf import json_format  # type: ignore[import-untyped]

METHOD = "/apiextensions.fn.proto.v1.FunctionRunnerService/RunFunction"


def call(
    address: str, credentials: grpc.ChannelCredentials, request: bytes, *, wait: bool
) -> bytes:
    """Sends one request, waiting for the server to start if `wait` is set."""
    with grpc.secure_channel(
        address, credentials, [("grpc.enable_http_proxy", 0)]
    ) as channel:
        return bytes(
            channel.unary_unary(METHOD)(request, timeout=60, wait_for_ready=wait)
        )


def main() -> None:
    """Makes both calls."""
    address, folder, text = sys.argv[1:]
    ca, key, certificate = (
        Path(folder, name).read_bytes() for name in ("ca.crt", "tls.key", "tls.crt")
    )
    request = json_format.Parse(text, pb.RunFunctionRequest()).SerializeToString()
    response = call(
        address, grpc.ssl_channel_credentials(ca, key, certificate), request, wait=True
    )
    print(json_format.MessageToJson(pb.RunFunctionResponse.FromString(response)))
    try:
        call(address, grpc.ssl_channel_credentials(ca), request, wait=False)
    except grpc.RpcError:
        return
    sys.exit("the function answered a client with no certificate")


if __name__ == "__main__":
    main()
