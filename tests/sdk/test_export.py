"""The SDK in a process of its own, sending over real sockets."""

import os
import socket
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2, trace_service_pb2_grpc

from tests.sdk.process import examples, run_python
from tests.sdk.sink import spans_of

DECIDE = """
import truecount
with truecount.decision("t") as d:
    d.record_response(model="m", cost_usd=0.25)
"""


def run(script, endpoint, **variables):
    result = run_python("-c", script, OTEL_EXPORTER_OTLP_ENDPOINT=endpoint, **variables)
    assert result.returncode == 0, result.stderr
    return result


def test_exit_delivers_and_another_process_adds_the_outcome(sink):
    # Seeded alike, the two processes would draw the same ids from the stock generator.
    seeded = "import random, truecount; random.seed(0)\n"
    reference = run(
        seeded + DECIDE + "print(d.reference)",
        sink.url,
        OTEL_SERVICE_NAME="shop",
        OTEL_EXPORTER_OTLP_HEADERS="authorization=Bearer%20x",
    ).stdout
    late = f"truecount.outcome('paid', True, reference={reference!r}, grader='bank', revision=1)"
    assert run(seeded + late + "\nprint(truecount.flush())", sink.url).stdout == "True\n"

    call, decision, outcome = sink.spans
    assert (call.parent, call.attributes["augmentloop.cost.usd"]) == (decision.id, 0.25)
    assert (decision.resource["service.name"], sink.headers[0]["authorization"]) == ("shop", "Bearer x")
    assert (outcome.links, outcome.parent) == ([decision.id], "")
    assert outcome.trace != decision.trace


def test_the_users_global_provider_is_used_as_it_is(sink):
    own = """
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider, export
provider = TracerProvider()
provider.add_span_processor(export.SimpleSpanProcessor(export.ConsoleSpanExporter()))
trace.set_tracer_provider(provider)
"""
    assert '"decision t"' in run(own + DECIDE, sink.url).stdout
    assert sink.spans == []


def test_a_library_instrumented_before_the_first_decision_is_heard(sink):
    script = """
import truecount
from opentelemetry import trace
library = trace.get_tracer("library")
with truecount.decision("t"):
    library.start_span("chat").end()
"""
    run(script, sink.url)
    call, decision = sink.spans
    assert call.parent == decision.id


def test_grpc_is_used_when_asked_for():
    received = []

    class Traces(trace_service_pb2_grpc.TraceServiceServicer):
        def Export(self, request, context):
            received.extend(spans_of(request))
            return trace_service_pb2.ExportTraceServiceResponse()

    server = grpc.server(ThreadPoolExecutor(1))
    trace_service_pb2_grpc.add_TraceServiceServicer_to_server(Traces(), server)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    try:
        run(DECIDE, f"http://127.0.0.1:{port}", OTEL_EXPORTER_OTLP_PROTOCOL="grpc")
    finally:
        server.stop(None).wait()
    assert [span.name for span in received] == ["chat m", "decision t"]


def test_a_service_that_never_answers_holds_up_neither_flush_nor_exit():
    with socket.create_server(("127.0.0.1", 0)) as silent:
        # An exporter left to itself would outwait this test.
        result = run(
            DECIDE + "print(truecount.flush(0.05))",
            f"http://127.0.0.1:{silent.getsockname()[1]}",
            OTEL_EXPORTER_OTLP_TIMEOUT="100000",
        )
    assert result.stdout == "False\n"
    assert "could not deliver 2 spans" in result.stderr


def test_flush_reports_a_refused_batch_once(sink):
    sink.status = 400
    assert run(DECIDE + "print(truecount.flush(), truecount.flush())", sink.url).stdout == "False True\n"


def test_flush_reports_spans_that_found_the_queue_full(sink):
    script = """
import threading, truecount
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
export, recorded = OTLPSpanExporter.export, threading.Event()
OTLPSpanExporter.export = lambda *arguments: recorded.wait() and export(*arguments)
for key in range(600):
    truecount.outcome("paid", True, key=key, grader="bank", revision=1)
recorded.set()
print(truecount.flush())
"""
    result = run(script, sink.url, OTEL_BSP_MAX_QUEUE_SIZE="512")
    assert (result.stdout, len(sink.spans)) == ("False\n", 512)
    assert result.stderr.count("dropping spans") == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_worker_delivers_its_own_spans_and_not_its_parents(sink):
    fork = """
import os
if child := os.fork():
    os.waitpid(child, 0)
else:
    with truecount.decision("child"):
        pass
"""
    assert "could not deliver" not in run(DECIDE + fork, sink.url).stderr
    assert [span.name for span in sink.spans] == ["decision child", "chat m", "decision t"]


@pytest.mark.parametrize(
    ("variables", "flushed", "logged"),
    [
        ({"OTEL_EXPORTER_OTLP_PROTOCOL": "udp"}, False, "must be http/protobuf or grpc, not 'udp'"),
        ({"OTEL_TRACES_EXPORTER": "none"}, True, ""),
        ({"OTEL_SDK_DISABLED": "true"}, True, ""),
    ],
)
def test_settings_that_send_nothing_do_not_break_the_agent(sink, variables, flushed, logged):
    result = run(DECIDE + "print(truecount.flush())", sink.url, **variables)
    assert (result.stdout, sink.spans) == (f"{flushed}\n", [])
    assert logged in result.stderr if logged else not result.stderr


def test_importing_loads_nothing_heavy():
    loaded = run_python("-c", "import sys, truecount; print(*sys.modules)").stdout.split()
    assert "truecount.recording" in loaded
    heavy = ("jsonschema", "httpx", "requests", "grpc", "google.protobuf", "typer", "rich", "pandas")
    assert [name for name in loaded if name.startswith(heavy)] == []


def test_the_manuals_examples_run_and_arrive(sink):
    run(examples("sdk.md"), sink.url)
    sources = {span.attributes.get("augmentloop.grade.source") for span in sink.spans}
    assert sources == {None, "math", "reality", "ai_judge", "human"}
