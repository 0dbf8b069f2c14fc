from concurrent.futures import Future

import grpc
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from tests.ingest.payloads import as_protobuf, span, traces
from tests.ingest.receivers import LIMIT, MemorySink, free_port
from truecount_ingest.otlp.grpc import MAX_EXPORTS, start
from truecount_queries.errors import Invalid, Unavailable

BODY = as_protobuf(traces(span()))
EXPORT = "/opentelemetry.proto.collector.trace.v1.TraceService/Export"
DIRECT = [("grpc.enable_http_proxy", 0)]


@pytest.fixture
def export(receivers):
    with grpc.insecure_channel(receivers.grpc_address, DIRECT) as channel:
        yield channel.unary_unary(EXPORT)


def test_a_bad_span_is_rejected_alone(receivers, export):
    reply = ExportTraceServiceResponse.FromString(export(as_protobuf(traces(span(), span(spanId="")))))
    assert (reply.partial_success.rejected_spans, len(receivers.sink.spans)) == (1, 1)


def test_bad_bodies_get_codes_that_are_not_retried(export):
    assert export.future(BODY[:-3]).code() == grpc.StatusCode.INVALID_ARGUMENT
    for compression in (None, grpc.Compression.Gzip):
        assert (
            export.future(bytes(LIMIT + 1), compression=compression).code()
            == grpc.StatusCode.RESOURCE_EXHAUSTED
        )


@pytest.mark.parametrize("fault", [Unavailable("full"), OSError("disk")])
def test_every_fault_of_ours_asks_for_a_retry(receivers, export, fault):
    receivers.sink.stored = Future()
    receivers.sink.stored.set_exception(fault)
    assert export.future(BODY).code() == grpc.StatusCode.UNAVAILABLE


def test_overload_asks_for_a_retry_and_passes(receivers, export):
    receivers.sink.stored = Future()
    waiting = [export.future(BODY) for _ in range(MAX_EXPORTS)]
    assert all(receivers.sink.submitted.acquire(timeout=30) for _ in waiting)
    assert export.future(BODY, timeout=30).code() == grpc.StatusCode.UNAVAILABLE
    assert not any(call.done() for call in waiting)
    receivers.sink.stored.set_result(None)
    assert {call.code() for call in waiting} == {grpc.StatusCode.OK}
    assert export(BODY) == b""


def test_a_busy_port_gets_one_sentence_and_no_noise(receivers, capfd):
    port = int(receivers.grpc_address.rpartition(":")[2])
    with pytest.raises(Invalid, match=f"127.0.0.1:{port} .*in use.*--otlp-grpc-port"):
        start(MemorySink(), "127.0.0.1", port)
    assert capfd.readouterr().err == ""


def test_it_listens_on_ipv6():
    try:
        port = free_port("::1")
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    sink = MemorySink()
    server = start(sink, "::1", port)
    with grpc.insecure_channel(f"[::1]:{port}", DIRECT) as channel:
        channel.unary_unary(EXPORT)(BODY)
    server.stop(0).wait()
    assert len(sink.spans) == 1


def test_it_reads_deflate(receivers, export):
    export(as_protobuf(traces(*[span()] * 20)), compression=grpc.Compression.Deflate)
    assert len(receivers.sink.spans) == 20
