"""What was recorded arrives: through bursts, outages and refusals. What cannot is counted."""

import time

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from tests.sdk.recording.process import DECIDE, run, running, until
from tests.sdk.recording.sink import dropped, grpc_sink, named, otlp_sink
from tests.support.service import free_port

heavy, slow = pytest.mark.heavy, pytest.mark.slow

AGENT = """
import time, truecount
from truecount import checkers

def decide(count, text=None, pause=0):
    for _ in range(count):
        with truecount.decision("t") as d:
            d.record_response(model="m", cost_usd=0.25)
            if text:
                d.record_content(prompt=text, answer=text)
                d.record_tool("read", {"text": text}, result=text)
            d.check(checkers.exact("a"), "a")
        time.sleep(pause)
"""
OUTCOMES = """
import truecount
for key in range(600):
    truecount.outcome("paid", True, key=key, grader="bank", revision=1)
"""


def counted(service):
    headline = service.data("headline")
    return headline["correct"], service.data("spend")["calls"]


@slow
@pytest.mark.parametrize(
    ("call", "count"),
    [("decide(8000)", 8000), ("decide(150, 'x' * 200_000)", 150)],
    ids=["many", "large"],
)
def test_a_burst_and_then_a_normal_exit_is_counted_whole(serve, spool, call, count):
    service = serve()
    assert run(AGENT + call, service.url).stderr == ""
    assert counted(service) == (count, count)
    assert list(spool.rglob("*.pb")) == []


@heavy
def test_decisions_across_an_outage_of_55_seconds_are_counted_whole(serve):
    service = serve()
    script = AGENT + "decide(10); print(truecount.flush()); input(); decide(70, pause=0.8); input()"
    with running(script, service.url) as agent:
        assert agent.stdout.readline() == "True\n"
        service.kill()
        print(file=agent.stdin, flush=True)
        time.sleep(55)
        service.start()
        agent.communicate("\n")
    assert counted(service) == (80, 80)


@pytest.mark.parametrize(
    ("protocol", "start"), [("http/protobuf", otlp_sink), pytest.param("grpc", grpc_sink, marks=slow)]
)
def test_delivery_resumes_by_itself_after_an_outage(spool, protocol, start):
    port = free_port()
    script = AGENT + "decide(80, pause=0.005); input()"
    with running(script, f"http://127.0.0.1:{port}", OTEL_EXPORTER_OTLP_PROTOCOL=protocol) as agent:
        assert f"cannot deliver to http://127.0.0.1:{port}" in agent.stderr.readline()
        until(lambda: any(spool.rglob("*.pb")))
        with start(port) as sink:
            until(lambda: len(named(sink, "decision t")) == 80)
            assert agent.communicate("\n") == ("", "")
    assert list(spool.rglob("*.pb")) == []


@pytest.mark.parametrize(
    ("seconds", "ending"),
    [
        (0, ""),
        pytest.param(1, "", marks=heavy),
        pytest.param(1, "assert truecount.flush(120); import os; os._exit(0)", marks=heavy),
    ],
    ids=["quick", "exit", "flush"],
)
def test_retry_after_is_followed_for_as_long_as_it_is_given(sink, seconds, ending):
    # OpenTelemetry's exporter stops at its sixth attempt.
    refusals = 20 if seconds else 7
    sink.statuses, sink.reply = [503] * refusals, (b"", [("Retry-After", seconds)])
    start = time.monotonic()
    run(DECIDE + ending, sink.url, OTEL_EXPORTER_OTLP_TIMEOUT="120")
    assert {span.name for span in sink.spans} == {"chat m", "decision t"}
    assert time.monotonic() - start >= refusals * seconds


@slow
def test_grpcs_time_to_retry_is_followed_at_exit():
    with grpc_sink(busy=7) as sink:
        run(DECIDE, sink.url, OTEL_EXPORTER_OTLP_PROTOCOL="grpc")
    assert {span.name for span in sink.spans} == {"chat m", "decision t"}


def test_a_request_that_is_too_large_is_halved_and_a_span_that_is_loses_only_its_texts(sink):
    sink.max_bytes = 100_000
    script = AGENT + "decide(5, 'x' * 20_000); decide(1, 'x' * 200_000); print(truecount.flush())"
    assert run(script, sink.url).stdout == "True\n"
    decisions = named(sink, "decision t")
    assert ["gen_ai.input.messages" in span.attributes for span in decisions] == [True] * 5 + [False]
    assert decisions[-1].attributes["augmentloop.decision.type"] == "t"
    assert len({span.id for span in sink.spans}) == 24


@slow
def test_large_decisions_pass_grpcs_default_limit():
    with grpc_sink() as sink:
        script = AGENT + "decide(20, 'x' * 200_000); decide(1, 'x' * 5_000_000)"
        run(script, sink.url, OTEL_EXPORTER_OTLP_PROTOCOL="grpc")
    assert sum("gen_ai.input.messages" in span.attributes for span in named(sink, "decision t")) == 20
    assert len({span.id for span in sink.spans}) == 84


@slow
def test_a_span_that_no_request_can_hold_is_counted_without_its_texts(serve):
    service = serve()
    run(AGENT + "decide(1, 'x' * 35 * 2**20)", service.url)
    assert counted(service) == (1, 1)


def test_refused_spans_fail_one_flush_and_are_reported_when_the_endpoint_takes_more(sink):
    sink.statuses = [400]
    late = "truecount.outcome('paid', True, key=1, grader='bank', revision=1)\n"
    script = f"import truecount\n{late}print(truecount.flush(), truecount.flush())\n{late}"
    result = run(script, sink.url, OTEL_SERVICE_NAME="shop")
    assert (result.stdout, "dropping spans" in result.stderr) == ("False True\n", True)
    outcome, report = sink.spans
    assert (report.name, report.attributes) == ("truecount.dropped", {"truecount.dropped.records": 1})
    assert (report.parent, report.resource["service.name"]) == ("", "shop")
    assert report.trace != outcome.trace


@slow
def test_a_count_of_drops_outlives_its_process_and_its_own_refusal(sink):
    sink.status = 400
    run(DECIDE, sink.url)
    run(DECIDE, sink.url)
    sink.status = 200
    run(DECIDE, sink.url)
    assert (dropped(sink), len(named(sink, "decision t"))) == (4, 1)


@slow
def test_a_count_of_drops_is_not_lost_to_a_refusal_as_the_process_ends(sink):
    # The sending thread wakes once more, after the count was written for the next process.
    lingering = "import atexit, time; atexit.register(time.sleep, 0.5)\n"
    restless = "from truecount.recording.delivery import sender; sender._LOOK_AGAIN_SECONDS = 0.01"
    sink.status = 400
    run(lingering + restless + DECIDE, sink.url)
    sink.status = 200
    run(DECIDE, sink.url)
    assert dropped(sink) == 2


@slow
def test_records_that_the_endpoint_rejects_are_counted(sink):
    answer = ExportTraceServiceResponse(partial_success={"rejected_spans": 1, "error_message": "no id"})
    sink.reply = (answer.SerializeToString(), [("Content-Type", "application/x-protobuf")])
    result = run("import truecount\nwith truecount.decision('t'): pass\nprint(truecount.flush())", sink.url)
    assert (result.stdout, "no id" in result.stderr, dropped(sink)) == ("False\n", True, 1)


@slow
def test_a_span_that_cannot_be_encoded_costs_no_other(sink):
    bad = "from opentelemetry import trace; trace.get_tracer('library').start_span('\\ud800').end()"
    run(DECIDE + bad, sink.url)
    assert (len(named(sink, "decision t")), dropped(sink)) == (1, 1)


def test_with_no_spool_recording_goes_on_and_what_memory_cannot_hold_is_counted(sink, spool):
    spool.parent.write_text("A file is in the folder's way.")
    sink.answering.clear()
    script = OUTCOMES + "print('recorded'); print(truecount.flush(60))"
    with running(script, sink.url, OTEL_BSP_MAX_QUEUE_SIZE="512") as agent:
        assert agent.stdout.readline() == "recorded\n"
        sink.answering.set()
        assert (agent.stdout.read(), agent.stderr.read().count("dropping spans")) == ("False\n", 1)
    assert (len(named(sink, "grade paid")), dropped(sink)) == (512, 88)


@slow
def test_with_no_spool_and_no_endpoint_the_user_is_told_of_the_loss(sink, spool):
    spool.parent.write_text("A file is in the folder's way.")
    sink.status = 503
    told = run(DECIDE, sink.url).stderr.splitlines()[-1]
    assert told.startswith(f"Truecount dropped 2 spans. {spool}")


@slow
def test_what_a_full_spool_cannot_hold_is_counted(sink, spool):
    sink.status = 503
    small = "import truecount.recording.delivery.spool as spool; spool.MAX_BYTES = 8 * 2**20\n"
    run(small + AGENT + "decide(30, 'x' * 200_000)", sink.url)
    assert 4 * 2**20 < sum(path.stat().st_size for path in spool.rglob("*.pb")) < 8 * 2**20 + 4096
    sink.status = 200
    run(DECIDE, sink.url)
    arrived = {span.id for span in sink.spans if span.name != "truecount.dropped"}
    assert dropped(sink) > 0
    assert len(arrived) + dropped(sink) == 30 * 4 + 2


@heavy
@pytest.mark.parametrize("with_spool", [True, False])
def test_memory_is_bounded_while_the_endpoint_is_silent(sink, spool, with_spool):
    if not with_spool:
        spool.parent.write_text("A file is in the folder's way.")
    sink.answering.clear()
    peak = "print(next(line.split()[1] for line in open('/proc/self/status') if 'VmHWM' in line))"
    result = run(AGENT + "decide(1000, 'x' * 200_000)\n" + peak, sink.url)
    for path in spool.rglob("*.pb"):
        path.unlink()
    assert int(result.stdout) < 400 * 1024
