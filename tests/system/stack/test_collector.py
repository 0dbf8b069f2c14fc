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

from tests.queries.pull.conftest import Pulling
from tests.support.paths import ROOT
from tests.support.records import PROTOBUF, SECOND, Case, bodies, send
from tests.support.service import Service, free_port, shared
from tests.support.signoz import DECODERS, SigNoz, until

from . import exporter_tables

pytestmark = pytest.mark.heavy

BUILDER = "go.opentelemetry.io/collector/cmd/builder@v0.144.0"
HERE = Path(__file__).parent
SETTINGS = (ROOT / "signoz/collector.yaml").read_text()
COMPOSED = yaml.safe_load((ROOT / "docker-compose.yml").read_text())["services"]
PASS = {"evaluation": "exact", "source": "math", "label": "pass"}
DAY = 86_400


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


def local_settings(clickhouse, truecount_url):
    """The stack's file as it stands, but for its addresses."""
    config = yaml.safe_load(SETTINGS.replace("clickhouse:9000", f"127.0.0.1:{clickhouse.tcp_port}"))
    ours = config["exporters"]["otlp_http/truecount"]
    # With no token set, Truecount checks the name that it is called by.
    ours["headers"]["Host"] = ours["endpoint"].removeprefix("http://")
    ours["endpoint"] = truecount_url
    return config


@pytest.fixture
def collector(start_collector, signoz, clickhouse):
    """With no Truecount to reach, which recent data must not need."""
    return start_collector(local_settings(clickhouse, f"http://127.0.0.1:{free_port()}"))


@pytest.fixture
def stack(start_collector, serve, signoz, clickhouse, monkeypatch):
    """Starts a collector with the first token, and a service that pulls with the second."""

    def start(sent="", needed=""):
        clickhouse.client.command("DROP DATABASE IF EXISTS truecount SYNC")
        flags = ["--clickhouse-url", clickhouse.url, "--signoz", "--sweep-seconds", 0.3]
        flags += ["--allow-host", COMPOSED["truecount"]["environment"]["TRUECOUNT_ALLOW_HOST"]]
        service = serve(flags=flags + ["--write-token", needed, "--read-token", "reader"] * bool(needed))
        service.http.headers["authorization"] = "Bearer reader"
        monkeypatch.setenv("TRUECOUNT_WRITE_TOKEN", sent)
        return start_collector(local_settings(clickhouse, service.url)), Pulling(service, signoz, "truecount")

    return start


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
        case.log(at=day * DAY, id="r", **PASS)
    for _ in range(2):
        send(collector, case.records)
    assert clickhouse.client.command("SELECT count() FROM signoz_logs.logs_v2") == 240


@pytest.mark.parametrize("token", ["", "a: #token"], ids=["open", "with a token"])
def test_data_of_any_age_counts_once(stack, token):
    collector, pulled = stack(token, token)
    case = recent("ages")
    for days in (0, 13.5, 14.5, 15.5, 400):
        name, at = f"{days}/call", -days * DAY
        case.span(name, at=at, op="chat", cost=1.0, **{"truecount.key": 2**60 + round(days * 2)})
        case.log(at=at + 1, **PASS, **{"truecount.key": 2**60 + round(days * 2)})
        case.log(name, at=at + 2, **PASS | {"evaluation": "only observed"}).time = 0
        case.log(at=at + 3, key=f"nobody's {days}", **PASS)
        case.log(at=at + 4, note="no grade")
    timeless = case.log("0/call", **PASS | {"evaluation": "timeless"})
    timeless.time = timeless.observed = 0
    send(collector, case.records)

    headline = pulled.data("headline")
    assert (headline["decisions"], headline["correct"], headline["spend_usd"]) == (5, 5, 5)
    # Only what is between 14 and 15 days old came both ways.
    rows = "SELECT (SELECT count() FROM {db}.raw_spans), (SELECT count() FROM {db}.raw_logs)"
    assert pulled.query(rows) == [(5 + 1, 16 + 3)]
    assert pulled.query("SELECT count() FROM {db}.grades_v1") == [(16,)]


def test_the_sender_of_old_data_is_told_when_truecount_refuses_it(stack):
    collector, _ = stack("stale", "current")
    old = recent("old")
    old.span("call", at=-20 * DAY, op="chat", cost=1.0)
    with pytest.raises(httpx.HTTPStatusError, match="401"):
        send(collector, old.records)


def test_old_data_waits_for_truecount_and_recent_data_does_not(stack):
    collector, pulled = stack()
    old = recent("old")
    old.span("call", at=-20 * DAY, op="chat", cost=1.0, **PASS)
    pulled.service.kill()
    with ThreadPoolExecutor() as senders:
        try:
            answer = senders.submit(collector.acknowledges, *bodies(old.records)[0])
            until(lambda: "Will retry" in collector.log)
            assert all(collector.acknowledges(*request) for request in graded_calls("recent", 1))
            assert not answer.done()
        finally:
            pulled.service.start()
    assert answer.result()
    assert pulled.data("headline")["decisions"] == 2


def test_large_ids_match_exactly(collector, count):
    case = recent("large")
    for name in ("truecount.key", "gen_ai.response.id"):
        for number, label in enumerate(["pass", "fail", "pass"]):
            stated, grade = {name: 2**60 + number}, PASS | {"label": label}
            case.span(f"{name} {number}/call", op="chat", cost=1.0, **stated)
            if number:
                case.log(**grade, **stated)
            else:
                case.span(f"{name} grader/span")
                case.event(f"{name} grader/span", **grade, **stated)
    send(collector, case.records)
    headline = count()
    assert (headline["decisions"], headline["correct"], headline["spend_usd"]) == (6, 4, 6)


def test_large_integers_become_text_and_nothing_else_changes(collector, clickhouse):
    large = {"order": 2**53, "truecount.label.größe = 1": 2**53 + 1, "least": -(2**63), "most": 2**63 - 1}
    numbers = {"small": 8_999_999_999_999_999, "fraction": 0.12345678901234568, "huge": 1e300}
    line = f'"\nsmall={2**60}\n'
    texts = {"prompt": line, 'odd "name\\': "kept", "digits": str(2**60)}
    case, stated = recent("exact"), large | numbers | texts | {"list": [line, 2**60], "flag": True}
    case.span("span", **stated, lost=math.nan)
    case.log(**stated)
    send(collector, case.records)
    for table in ("signoz_traces.signoz_index_v3", "signoz_logs.logs_v2"):
        stored = f"SELECT attributes_string, attributes_number, attributes_bool FROM {table}"
        [(its_texts, its_numbers, its_bools)] = clickhouse.client.query(stored).result_rows
        assert json.loads(its_texts.pop("list")) == stated["list"]
        assert its_texts == texts | {name: str(value) for name, value in large.items()}
        assert (its_numbers, its_bools) == (numbers, {"flag": True})


def test_a_spans_maps_are_stored_as_our_receiver_stores_them(collector, clickhouse):
    large, deep = 2**53 + 1, -(2**63)
    for _ in range(12):
        deep = {"in": [deep]}
    order = {"lines": [{"sku": large, "count": 2}, [large + 1, [0.5, large + 2]], "text"], "paid": True}
    plain = {"prompt": "{", "list": ["[", large], "maps": [{"id": large}], "none": [], "flag": False}
    case = recent("maps")
    case.span("large", order=order, deep=deep, said={"text": f"\nsmall\t{large}\n", "empty": {}}, **plain)
    case.span("small", order={"lines": [[1, "a"]]}, **plain)
    case.span("beside no number", order={"id": large, "total": math.nan})
    send(collector, case.records)
    maps = "attributes_string", "attributes_number", "attributes_bool"
    sql = f"SELECT name, ({', '.join(maps)}) FROM signoz_traces.signoz_index_v3"
    stored = dict(clickhouse.client.query(sql).result_rows)
    assert stored.pop("beside no number") == ({"order.id": str(large)}, {}, {})
    assert stored["large"][0]["order.lines.1.1.1"] == str(large + 2)
    [(_, body)] = bodies(case.records[:2])
    ours = DECODERS["traces"].from_protobuf(body).spans
    assert stored == {span["name"]: tuple(span[name] for name in maps) for span in ours}


def test_large_ids_in_a_map_stay_apart(collector, count):
    case = recent("nested")
    for number in range(3):
        stated = {"truecount": {"label": {"customer": 2**60 + number}, "key": 2**61 + number}}
        case.span(f"{number}/call", op="chat", cost=2.0**number, **stated)
        case.log(**PASS, **{"truecount.key": 2**61 + number})
    send(collector, case.records)
    headline = count(**{"label.customer": 2**60 + 1})
    assert (headline["decisions"], headline["spend_usd"]) == (1, 2)


def test_what_a_plain_collector_alters_is_marked(start_collector, clickhouse, count):
    config = local_settings(clickhouse, f"http://127.0.0.1:{free_port()}")
    del config["service"]["pipelines"]["traces"]["processors"]
    collector = start_collector(config)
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
    config["service"]["pipelines"] = {
        name: {"receivers": ["otlp"], "exporters": [exporter]} for name in ("traces", "logs", "metrics")
    }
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
