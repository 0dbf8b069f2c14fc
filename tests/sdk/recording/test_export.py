"""The SDK in a process of its own, sending over real sockets."""

import shutil
import ssl
import subprocess

import grpc
import pytest

from tests.sdk.recording.process import DECIDE, examples, run, run_python
from tests.sdk.recording.sink import grpc_sink, otlp_sink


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
    with grpc_sink() as sink:
        run(DECIDE, sink.url, OTEL_EXPORTER_OTLP_PROTOCOL="grpc")
    assert [span.name for span in sink.spans] == ["chat m", "decision t"]


@pytest.mark.slow
def test_the_variables_for_traces_come_first_and_no_proxy_is_asked_for_loopback(sink):
    with otlp_sink() as other:
        run(
            DECIDE,
            other.url,
            OTEL_EXPORTER_OTLP_TRACES_ENDPOINT=f"{sink.url}/v1/traces",
            OTEL_EXPORTER_OTLP_HEADERS="key=general",
            OTEL_EXPORTER_OTLP_TRACES_HEADERS="key=traces",
            OTEL_EXPORTER_OTLP_COMPRESSION="gzip",
            http_proxy=other.url,
            no_proxy="",
        )
    assert (sink.headers[0]["key"], sink.headers[0]["content-encoding"]) == ("traces", "gzip")
    assert (len(sink.spans), other.headers) == (2, [])


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")
@pytest.mark.parametrize("protocol", ["http/protobuf", "grpc"])
def test_tls_takes_the_variables_certificates_and_trusts_no_other(tmp_path, protocol):
    make = "req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=sink -addext"
    subprocess.run(["openssl", *make.split(), "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True)
    key, cert = tmp_path / "key", tmp_path / "cert"
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH, cafile=cert)
    tls.load_cert_chain(cert, key)
    tls.verify_mode = ssl.CERT_REQUIRED
    credentials = grpc.ssl_server_credentials(
        [(key.read_bytes(), cert.read_bytes())], cert.read_bytes(), True
    )
    variables = {
        "OTEL_EXPORTER_OTLP_PROTOCOL": protocol,
        "OTEL_EXPORTER_OTLP_CLIENT_CERTIFICATE": str(cert),
        "OTEL_EXPORTER_OTLP_CLIENT_KEY": str(key),
        "no_proxy": "127.0.0.1",
    }
    with grpc_sink(credentials=credentials) if protocol == "grpc" else otlp_sink(tls=tls) as sink:
        url = sink.url.replace("http:", "https:")
        run(DECIDE, url, **variables)
        assert sink.spans == []
        run(DECIDE, url, OTEL_EXPORTER_OTLP_CERTIFICATE=str(cert), **variables)
    assert len(sink.spans) == 4


@pytest.mark.parametrize(
    ("variables", "kept"),
    [({}, 1001), pytest.param({"OTEL_ATTRIBUTE_COUNT_LIMIT": "200"}, 200, marks=pytest.mark.slow)],
)
def test_a_long_conversation_keeps_its_attributes_unless_a_variable_limits_them(sink, variables, kept):
    script = """
import truecount
from opentelemetry import trace
with truecount.decision("t"), trace.get_tracer("library").start_as_current_span("chat") as call:
    call.set_attribute("llm.token_count.prompt", 9000)
    call.set_attributes({f"llm.input_messages.{n}.message.role": "tool" for n in range(1000)})
"""
    run(script, sink.url, **variables)
    assert len(sink.spans[0].attributes) == kept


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
    run(examples("guides/recording.md"), sink.url)
    sources = {span.attributes.get("augmentloop.grade.source") for span in sink.spans}
    assert sources == {None, "math", "reality", "ai_judge", "human"}
