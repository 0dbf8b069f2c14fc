"""A real collector with the stack's settings passes large batches, and loses nothing that it acknowledged."""

import json
import math
import os
import shutil
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import grpc
import httpx
import pytest
import yaml

from tests.pull.conftest import Pulling
from tests.pull.signoz import SigNoz, until
from tests.rules.records import PROTOBUF, SECOND, Case, bodies, send
from tests.service import Service, free_port, shared

from . import exporter_tables

pytestmark = pytest.mark.heavy

BUILDER = "go.opentelemetry.io/collector/cmd/builder@v0.144.0"
HERE = Path(__file__).parent
SETTINGS = (HERE.parents[1] / "signoz/collector.yaml").read_text()
PASS = {"evaluation": "exact", "source": "math", "label": "pass"}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    """The build takes minutes, so `COLLECTOR_PROGRAM` may name one that was built before."""
    if built := os.environ.get("COLLECTOR_PROGRAM"):
        return built
    if not shutil.which("go"):
        pytest.skip("needs Go")
    folder = tmp_path_factory.mktemp("collector")
    subprocess.run(
        ["go", "run", BUILDER, "--config", HERE / "collector-builder.yaml"], cwd=folder, check=True
    )
    return folder / "collector"


class Collector:
    def __init__(self, program, folder, config):
        self.http_port, self.grpc_port = free_port(), free_port()
        protocols = config["receivers"]["otlp"]["protocols"]
        protocols["http"]["endpoint"] = f"127.0.0.1:{self.http_port}"
        protocols["grpc"]["endpoint"] = f"127.0.0.1:{self.grpc_port}"
        config["service"]["telemetry"] = {"metrics": {"level": "none"}}
        (folder / "config.yaml").write_text(yaml.safe_dump(config))
        self._command, self._log = [program, "--config", folder / "config.yaml"], folder / "log"
        self.start()

    @property
    def log(self):
        return self._log.read_text()

    def start(self):
        with self._log.open("w") as output:
            self.process = subprocess.Popen(self._command, stderr=output)
        until(lambda: "Everything is ready" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log

    def close(self):
        self.process.kill()
        self.process.wait()

    def send(self, signal, body, content_type=PROTOBUF):
        url, headers = f"http://127.0.0.1:{self.http_port}/v1/{signal}", {"content-type": content_type}
        httpx.post(url, content=body, headers=headers, timeout=120, trust_env=False).raise_for_status()

    def send_by_grpc(self, traces):
        with grpc.insecure_channel(f"127.0.0.1:{self.grpc_port}", [("grpc.enable_http_proxy", 0)]) as channel:
            channel.unary_unary("/opentelemetry.proto.collector.trace.v1.TraceService/Export")(traces)

    def acknowledges(self, signal, body):
        try:
            self.send(signal, body)
        except httpx.HTTPError:
            return False
        return True


@pytest.fixture
def start_collector(program, tmp_path):
    with ExitStack() as stack:
        yield lambda config: stack.enter_context(closing(Collector(program, tmp_path, config)))


@pytest.fixture
def signoz(clickhouse):
    signoz = SigNoz(clickhouse.client)
    exporter_tables.add(clickhouse.client)
    clickhouse.client.command("CREATE DATABASE IF NOT EXISTS signoz_metrics")
    return signoz


@pytest.fixture
def collector(start_collector, signoz, clickhouse):
    """The stack's file as it stands, but for its addresses."""
    local = SETTINGS.replace("clickhouse:9000", f"127.0.0.1:{clickhouse.tcp_port}")
    return start_collector(yaml.safe_load(local))


@pytest.fixture
def count(serve, signoz, clickhouse):
    """Starts a service that pulls what SigNoz has, and gives its headline."""

    def count(**filters):
        clickhouse.client.command("DROP DATABASE IF EXISTS truecount SYNC")
        service = serve(flags=["--clickhouse-url", clickhouse.url, "--signoz", "--sweep-seconds", 0.3])
        with closing(service):
            return Pulling(service, signoz, "truecount").data("headline", **filters)

    return count


def recent(name):
    """SigNoz drops what is old."""
    return Case(name, time.time_ns() - 3600 * SECOND)


def graded_calls(name, count, prompt=""):
    """The requests of spans and of log records. A decision needs its row of each."""
    case = recent(name)
    for number in range(count):
        case.span(f"t{number}/call", op="chat", cost=1.0, **{"gen_ai.input.messages": prompt})
        case.log(f"t{number}/call", **PASS)
    return bodies(case.records)


def test_large_batches_pass_by_both_protocols(collector, count):
    for protocol, calls, kilobytes in (("grpc", 600, 10), ("grpc", 300, 200), ("http", 300, 200)):
        (_, traces), logs = graded_calls(f"{protocol} {kilobytes}", calls, "x" * 1000 * kilobytes)
        collector.send_by_grpc(traces) if protocol == "grpc" else collector.send("traces", traces)
        collector.send(*logs)
    collector.close()
    assert count()["decisions"] == 1200


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL], ids=lambda stop: stop.name)
def test_nothing_is_acknowledged_while_clickhouse_is_down(collector, clickhouse, count, stop):
    for request in graded_calls("before", 600):
        collector.send(*request)
    clickhouse.kill()
    requests = graded_calls("during", 600)
    try:
        with ThreadPoolExecutor() as senders:
            answers = [senders.submit(collector.acknowledges, *request) for request in requests]
            until(lambda: collector.log.count("Will retry") >= len(requests))
            collector.process.send_signal(stop)
            # Docker allows a stop 10 seconds.
            with suppress(subprocess.TimeoutExpired):
                collector.process.wait(10)
            collector.close()
    finally:
        clickhouse.start()
    assert [answer.result() for answer in answers] == [False, False]

    collector.start()
    for request in requests:
        collector.send(*request)
    collector.close()
    assert count()["decisions"] == 1200


def test_a_kill_among_many_senders_loses_nothing_that_was_acknowledged(collector, clickhouse):
    requests = {f"s{number}": graded_calls(f"s{number}", 20)[0] for number in range(300)}
    with ThreadPoolExecutor(16) as senders:
        answers = {name: senders.submit(collector.acknowledges, *body) for name, body in requests.items()}
        answers["s40"].result()
        collector.close()
    acknowledged = {(name, 20) for name, answer in answers.items() if answer.result()}
    stored = "SELECT resources_string['service.name'], count() FROM signoz_traces.signoz_index_v3 GROUP BY 1"
    assert 0 < len(acknowledged) < len(requests)
    assert acknowledged <= set(clickhouse.client.query(stored).result_rows)


def test_a_sender_that_waits_is_answered_when_clickhouse_is_back(collector, clickhouse):
    with ThreadPoolExecutor() as senders:
        clickhouse.kill()
        try:
            answer = senders.submit(collector.acknowledges, *graded_calls("patient", 50)[0])
            until(lambda: "Will retry" in collector.log)
        finally:
            clickhouse.start()
    assert answer.result()
    assert clickhouse.client.command("SELECT count() FROM signoz_traces.signoz_index_v3") == 50


def test_grades_are_kept_where_clickhouse_would_refuse_their_partitions_or_parts(collector, clickhouse):
    clickhouse.client.command("ALTER TABLE signoz_logs.logs_v2 MODIFY SETTING parts_to_throw_insert = 1")
    case = recent("wrong clocks")
    for day in range(120):
        case.log(at=day * 86_400, id="r", **PASS)
    for _ in range(2):
        send(collector, case.records)
    assert clickhouse.client.command("SELECT count() FROM signoz_logs.logs_v2") == 240


def test_what_the_exporter_alters_is_marked(collector, clickhouse, count):
    case, chat = recent("altered"), {"op": "chat", "model": "gpt-4o-mini", "input": 1000}
    case.span("a/nan", output=math.nan, **chat, **PASS)
    case.span("b/key", output=10, **chat, **PASS, **{"truecount.key": 2**53 + 1})
    send(collector, case.records)
    assert count()["unpriced"] == 1
    marks = "SELECT name, attributes_string['truecount.altered'] FROM truecount.raw_spans ORDER BY name"
    assert clickhouse.client.query(marks).result_rows == [
        ("a/nan", "missing_tokens"),
        ("b/key", "rounded_key"),
    ]


@pytest.mark.parametrize("exporter", ["otlp_grpc", "otlp_http"])
def test_in_front_of_our_receiver_gradebooks_run_outlasts_a_restart(serve, start_collector, exporter):
    run, grpc_port, config = shared("data/gradebook-run"), free_port(), yaml.safe_load(SETTINGS)
    service = serve(flags=["--otlp-grpc-port", grpc_port])
    endpoint = f"127.0.0.1:{grpc_port}" if exporter == "otlp_grpc" else service.url
    queue = config["exporters"]["clickhousetraces"]["sending_queue"]
    config["exporters"] = {
        exporter: {"endpoint": endpoint, "tls": {"insecure": True}, "sending_queue": queue}
    }
    for pipeline in config["service"]["pipelines"].values():
        pipeline["exporters"] = [exporter]
    collector = start_collector(config)
    expected = json.loads((run / "expected.json").read_text())
    first, *rest = sorted((run / "otlp").iterdir())

    Service.send_files(collector, [first])
    assert 0 < service.data("headline")["decisions"] < expected["math"]["decisions"]
    service.kill()
    with ThreadPoolExecutor() as senders:
        sending = senders.submit(Service.send_files, collector, rest)
        until(lambda: "Will retry" in collector.log)
        service.start()
        sending.result()

    for source in ("math", "reality", "provable"):
        headline = service.data("headline", source=source)
        assert {name: headline[name] for name in expected[source]} == pytest.approx(expected[source])
