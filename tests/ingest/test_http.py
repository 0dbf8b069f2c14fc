import gzip
import zlib
from concurrent.futures import Future, ThreadPoolExecutor

import httpx
import pytest
from google.rpc.status_pb2 import Status
from openapi_spec_validator import validate
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from tests.ingest.payloads import as_json, as_protobuf, logs, span, traces
from tests.ingest.receivers import LIMIT
from truecount_ingest.otlp import signals
from truecount_ingest.otlp.http import JSON, PROTOBUF, status_of
from truecount_queries import errors

BODY = as_protobuf(traces(span()))


@pytest.fixture
def client(receivers):
    with httpx.Client(base_url=receivers.url, trust_env=False, verify=False, timeout=30) as client:
        yield client


@pytest.fixture
def post(client):
    def post(body, kind=PROTOBUF, encoding="", signal="traces"):
        headers = {"content-type": kind} | ({"content-encoding": encoding} if encoding else {})
        return client.post(f"/v1/{signal}", content=body, headers=headers)

    return post


@pytest.mark.parametrize(
    ("body", "encoding"),
    [
        (BODY, ""),
        (gzip.compress(BODY), "gzip"),
        (gzip.compress(BODY[:9]) + gzip.compress(BODY[9:]), "GZIP"),
        (zlib.compress(BODY), "deflate"),
        ([BODY[:9], BODY[9:]], ""),
    ],
    ids=["plain", "gzip", "two gzip members", "deflate", "chunked"],
)
def test_a_body_is_read_however_it_travels(receivers, post, body, encoding):
    reply = post(body, encoding=encoding)
    assert (reply.status_code, reply.headers["content-type"], reply.content) == (200, PROTOBUF, b"")
    assert [row["name"] for row in receivers.sink.spans] == ["chat"]


def test_partial_success_comes_in_the_requests_type(receivers, post):
    request = traces(span(), span(spanId=""), span(traceId=""))
    assert (
        ExportTraceServiceResponse.FromString(
            post(as_protobuf(request)).content
        ).partial_success.rejected_spans
        == 2
    )
    partial = post(as_json(request), "Application/JSON; charset=utf-8").json()["partialSuccess"]
    assert partial["rejectedSpans"] == "2"
    assert "span id" in partial["errorMessage"]
    assert (
        post(as_json(logs({}, 5)), JSON, signal="logs").json()["partialSuccess"]["rejectedLogRecords"] == "1"
    )
    assert (len(receivers.sink.spans), len(receivers.sink.logs)) == (2, 1)


def test_empty_requests_and_metrics_succeed_without_the_store(receivers, post):
    receivers.sink.refusal = errors.Unavailable("full")
    assert post(b"").status_code == 200
    assert post(b"{}", JSON).json() == {}
    assert post(b'{"resourceMetrics": [{}]}', JSON, signal="metrics").json() == {}


@pytest.mark.parametrize(
    ("body", "encoding", "status"),
    [
        pytest.param(BODY[:-3], "", 400, id="cut"),
        pytest.param(BODY, "gzip", 400, id="not gzip"),
        pytest.param(gzip.compress(BODY)[:-5], "gzip", 400, id="cut gzip"),
        pytest.param(zlib.compress(BODY)[:-2], "deflate", 400, id="cut deflate"),
        pytest.param(bytes(LIMIT + 1), "", 413, id="large"),
        pytest.param([bytes(LIMIT), b"x"], "", 413, id="large in chunks"),
        pytest.param(gzip.compress(bytes(LIMIT)) * 2, "gzip", 413, id="large once unzipped"),
        pytest.param(zlib.compress(bytes(LIMIT + 1)), "deflate", 413, id="large once inflated"),
        pytest.param(BODY, "br", 415, id="brotli"),
    ],
)
def test_a_bad_body_is_refused_with_a_status_message(receivers, post, body, encoding, status):
    reply = post(body, encoding=encoding)
    assert reply.status_code == status
    assert Status.FromString(reply.content).message
    assert not receivers.sink.spans


def test_a_body_at_the_limit_is_read(post):
    assert post(gzip.compress(b"{}".ljust(LIMIT)), JSON, "gzip").status_code == 200


def test_another_content_type_is_told_what_to_send(post):
    reply = post(b"{}", "text/plain")
    assert reply.status_code == 415
    assert PROTOBUF in reply.json()["message"]


@pytest.mark.parametrize("fault", [errors.Unavailable("full"), OSError("secret path")])
@pytest.mark.parametrize("late", [False, True])
def test_every_fault_of_ours_asks_for_a_retry(receivers, post, fault, late):
    if late:
        receivers.sink.stored = Future()
        receivers.sink.stored.set_exception(fault)
    else:
        receivers.sink.refusal = fault
    reply = post(BODY)
    assert (reply.status_code, reply.headers["retry-after"]) == (503, "1")
    assert b"secret" not in reply.content


def test_success_waits_for_the_store_and_blocks_no_one_else(receivers, post):
    receivers.sink.stored = Future()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(post, BODY)
        assert receivers.sink.submitted.acquire(timeout=30)
        assert post(b"", signal="metrics").status_code == 200
        assert not waiting.done()
        receivers.sink.stored.set_result(None)
        assert waiting.result().status_code == 200


def test_a_stuck_store_asks_for_a_retry_and_keeps_its_future(receivers, post, monkeypatch):
    monkeypatch.setattr(signals, "STORE_TIMEOUT_SECONDS", 0.01)
    receivers.sink.stored = Future()
    assert post(BODY).status_code == 503
    assert not receivers.sink.stored.cancelled()


def test_the_routes_are_described(client):
    document = client.get("/openapi.json").json()
    validate(document)
    operation = document["paths"]["/v1/logs"]["post"]
    assert set(operation["requestBody"]["content"]) == {PROTOBUF, JSON}
    assert set(operation["responses"]) == {"200", "400", "413", "415", "503"}


def test_every_problem_has_a_status_of_its_own():
    kinds = [kind for kind in errors.Problem.__subclasses__() if kind.__module__ == errors.__name__]
    assert 500 not in [status_of(kind("")) for kind in kinds]
    assert status_of(errors.Problem("")) == 500


def test_the_protocols_own_examples_are_accepted(receivers, post, shared_data):
    for name, signal in {"trace": "traces", "logs": "logs", "events": "logs", "metrics": "metrics"}.items():
        reply = post((shared_data / "otlp-examples" / f"{name}.json").read_bytes(), JSON, signal=signal)
        assert (reply.status_code, reply.json()) == (200, {})
    assert [row["trace_id"] for row in receivers.sink.spans] == ["5b8efff798038103d269b633813fc60c"]
    assert len(receivers.sink.logs) == 2


def test_real_libraries_exports_are_accepted_whole(receivers, post, shared_data):
    for path in shared_data.glob("emitters/*/[0-9]*"):
        _, signal, form = path.name.split(".")
        reply = post(path.read_bytes(), JSON if form == "json" else PROTOBUF, signal=signal)
        assert reply.content in (b"", b"{}"), path
    assert receivers.sink.spans
