"""Calls the probe function with Crossplane's Python SDK: client.py CHECK ADDRESS PID.

The working directory is the server's certificate folder.
"""

import os
import signal
import socket
import sys
import time
from pathlib import Path
from typing import Any

import grpc
from crossplane.function import resource
from crossplane.function.proto.v1 import run_function_pb2 as v1
from crossplane.function.proto.v1 import run_function_pb2_grpc as v1_grpc
from crossplane.function.proto.v1beta1 import run_function_pb2 as v1beta1
from crossplane.function.proto.v1beta1 import run_function_pb2_grpc as v1beta1_grpc
from grpc_reflection.v1alpha import proto_reflection_descriptor_database as reflection

CHECK, ADDRESS, PID = sys.argv[1:]
TIMEOUT = 120
BUCKET = {"apiVersion": "example.org/v1", "kind": "Bucket", "spec": {"size": 3}}


def connect(trusted: str = "usual", identity: str | None = "usual") -> grpc.Channel:
    def read(authority: str | None, name: str) -> bytes | None:
        return Path(f"{authority}-client", name).read_bytes() if authority else None

    credentials = grpc.ssl_channel_credentials(
        read(trusted, "ca.crt"), read(identity, "tls.key"), read(identity, "tls.crt")
    )
    options = [
        ("grpc.ssl_target_name_override", "function.crossplane-system"),
        ("grpc.use_local_subchannel_pool", 1),
    ]
    return grpc.secure_channel(ADDRESS, credentials, options)


def request(messages: Any = v1, **step_input: object) -> Any:
    req = messages.RunFunctionRequest(input=resource.dict_to_struct(step_input))
    req.meta.tag = "from-python"
    req.desired.resources["bucket"].resource.update(BUCKET)
    return req


def assert_answered(rsp: Any) -> None:
    assert (rsp.meta.tag, rsp.meta.ttl.seconds) == ("from-python", 60), rsp
    assert resource.struct_to_dict(rsp.desired.resources["bucket"].resource) == BUCKET
    assert not rsp.results, rsp


def call(channel: grpc.Channel, **step_input: object) -> None:
    stub = v1_grpc.FunctionRunnerServiceStub(channel)
    assert_answered(stub.RunFunction(request(**step_input), timeout=TIMEOUT))


def assert_refused(channel: grpc.Channel) -> None:
    try:
        call(channel)
    except grpc.RpcError as error:
        assert error.code() == grpc.StatusCode.UNAVAILABLE, error
    else:
        raise AssertionError("the call was answered")


def both_versions() -> None:
    channel = connect()
    call(channel)
    stub = v1beta1_grpc.FunctionRunnerServiceStub(channel)
    assert_answered(stub.RunFunction(request(v1beta1), timeout=TIMEOUT))

    served = reflection.ProtoReflectionDescriptorDatabase(channel)
    for version in ("v1", "v1beta1"):
        package = f"apiextensions.fn.proto.{version}"
        assert f"{package}.FunctionRunnerService" in served.get_services()
        file = served.FindFileContainingSymbol(f"{package}.Resource")
        message = next(m for m in file.message_type if m.name == "Resource")
        assert message.field[0].type_name == ".google.protobuf.Struct"
        for dependency in file.dependency:
            served.FindFileByName(dependency)


def large_request() -> None:
    call(connect(), unread="x" * (30 << 20))


def strangers() -> None:
    assert_refused(connect(identity=None))
    assert_refused(connect(identity="other"))
    assert_refused(grpc.insecure_channel(ADDRESS))
    call(connect())


def rotation() -> None:
    before = connect()
    call(before)
    os.symlink("other-server/..data", "..data_tmp")
    os.rename("..data_tmp", "..data")
    call(connect("other", "other"))
    assert_refused(connect("other", "usual"))
    assert_refused(connect("usual", "other"))
    call(before)


def reconnects() -> None:
    channel = connect()
    states: list[grpc.ChannelConnectivity] = []
    channel.subscribe(states.append)
    deadline = time.monotonic() + TIMEOUT
    while states.count(grpc.ChannelConnectivity.READY) < 4:
        assert time.monotonic() < deadline, states
        call(channel)
    channel.close()


def sigterm() -> None:
    channel = connect()
    call(channel)
    stub = v1_grpc.FunctionRunnerServiceStub(channel)
    blocked = request(waitForFile=str(Path("gate").resolve()))
    pending = stub.RunFunction.future(blocked, timeout=TIMEOUT)
    # Calls on a connection arrive in order, so the first is under way once this one ends.
    call(channel)
    os.kill(int(PID), signal.SIGTERM)
    while is_listening():
        time.sleep(0.01)
    assert not pending.done()
    Path("gate").touch()
    assert_answered(pending.result())


def is_listening() -> bool:
    host, port = ADDRESS.split(":")
    with socket.socket() as probe:
        return probe.connect_ex((host, int(port))) == 0


if __name__ == "__main__":
    globals()[CHECK]()
