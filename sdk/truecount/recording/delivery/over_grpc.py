"""OTLP over gRPC."""

from pathlib import Path

import grpc
from google.rpc.error_details_pb2 import RetryInfo
from google.rpc.status_pb2 import Status

from truecount.recording.delivery.destination import Destination
from truecount.recording.delivery.transport import RefusedError, TooLargeError, UndeliveredError

_METHOD = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
_COMPRESSIONS = {"gzip": grpc.Compression.Gzip, "deflate": grpc.Compression.Deflate}
# RESOURCE_EXHAUSTED means either too large or too often. No receiver finds a body of this size too large.
_SMALL_BYTES = 2**20


class GrpcTransport:
    def __init__(self, destination: Destination) -> None:
        self._destination = destination
        self._channel: grpc.Channel | None = None

    def post(self, body: bytes, timeout: float) -> bytes:
        try:
            self._channel = self._channel or self._open()
            export: grpc.UnaryUnaryMultiCallable[bytes, bytes] = self._channel.unary_unary(_METHOD)
            return export(body, timeout, tuple(self._destination.headers.items()))
        except grpc.RpcError as error:
            code, retry_after = error.code(), _retry_after(error)
        except (OSError, ValueError) as error:
            raise UndeliveredError(type(error).__name__) from None
        if code is grpc.StatusCode.INVALID_ARGUMENT:
            raise RefusedError(code.name)
        if code is grpc.StatusCode.RESOURCE_EXHAUSTED and retry_after is None and len(body) > _SMALL_BYTES:
            raise TooLargeError
        # A failed channel waits up to two minutes before it connects again, so a new one is opened.
        self.close()
        raise UndeliveredError(code.name, retry_after)

    def close(self) -> None:
        if self._channel:
            self._channel.close()
        self._channel = None

    def _open(self) -> grpc.Channel:
        to = self._destination
        scheme, _, target = to.url.partition("://")
        options, compression = [("grpc.use_local_subchannel_pool", 1)], _COMPRESSIONS.get(to.compression)
        if scheme == "http":
            return grpc.insecure_channel(target, options, compression)
        files = (to.certificate, to.client_key, to.client_certificate)
        credentials = to.provided_credentials() or grpc.ssl_channel_credentials(
            *(Path(file).read_bytes() if file else None for file in files)
        )
        return grpc.secure_channel(target, credentials, options, compression)


def _retry_after(error: grpc.RpcError) -> float | None:
    """Reads the delay from the status's details, as OTLP has it, or else from OpenTelemetry's trailer."""
    trailers = {each.key: each.value for each in error.trailing_metadata() or ()}
    details = Status.FromString(trailers.get("grpc-status-details-bin", b"")).details
    stated = [detail.value for detail in details if detail.Is(RetryInfo.DESCRIPTOR)]
    found = stated[0] if stated else trailers.get("google.rpc.retryinfo-bin")
    return None if found is None else float(RetryInfo.FromString(found).retry_delay.ToNanoseconds() / 1e9)
