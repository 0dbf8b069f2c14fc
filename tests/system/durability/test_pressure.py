"""Past each bound the service refuses, in a way that senders understand, and then goes on."""

import gzip
import itertools
import json
import os
import resource
import select
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.cases import PASS
from tests.support.paths import ROOT
from tests.support.records import JSON, PROTOBUF, Case, bodies, send
from tests.support.signoz import until
from tests.system.durability.load import Load

MIB = 2**20
HOLD_ROUNDS = """
import os, time
from truecount_queries.counting.settling.rounds import Rounds
advance = Rounds.advance
def wait_then_advance(rounds, batches, until):
    while batches and os.path.exists("{}"):
        time.sleep(0.02)
    return advance(rounds, batches, until)
Rounds.advance = wait_then_advance
"""


def field(number, payload):
    length, size = b"", len(payload)
    while size > 127:
        length, size = length + bytes([size & 127 | 128]), size >> 7
    return bytes([number << 3 | 2]) + length + bytes([size]) + payload


def request_of(spans, resource=b""):
    return field(1, field(1, resource) + field(2, spans))


SPAN = field(2, field(1, b"t" * 16) + field(2, b"s" * 8))
BIG_RESOURCE = field(1, field(1, b"k") + field(2, field(1, b"x" * MIB)))
BOMBS = {
    "zeros": (PROTOBUF, lambda: gzip.compress(bytes(64 * MIB), 1) * 64, "over the limit"),
    "empty spans": (PROTOBUF, lambda: gzip.compress(request_of(b"\x12\0" * 30 * MIB), 1), "and attributes"),
    "empty objects": (JSON, lambda: gzip.compress(b"[" + b"{}," * 20 * MIB + b"{}]", 1), "and attributes"),
    "empty events": (
        PROTOBUF,
        lambda: gzip.compress(request_of(field(2, b"\x5a\0" * 30 * MIB)), 1),
        "and attributes",
    ),
    "tiny events": (
        PROTOBUF,
        lambda: gzip.compress(request_of(field(2, b"\x5a\2\x20\1" * 15 * MIB)), 1),
        "and attributes",
    ),
    "events with a time": (
        PROTOBUF,
        lambda: gzip.compress(request_of(field(2, field(11, b"\x09moment.!") * 5 * MIB)), 1),
        "and attributes",
    ),
    "tiny values": (
        PROTOBUF,
        lambda: gzip.compress(request_of(SPAN, field(1, field(2, field(5, b"\n\2\x10\1" * 15 * MIB)))), 1),
        "and attributes",
    ),
    "spans": (PROTOBUF, lambda: gzip.compress(request_of(SPAN * 200_001), 1), "200,000 records"),
    "a resource": (PROTOBUF, lambda: gzip.compress(request_of(SPAN * 10**4, BIG_RESOURCE)), "resource"),
}


@pytest.fixture(scope="module")
def service(shared_serve):
    """A new interpreter, so that its memory is all its own."""
    return shared_serve(may_fork=False)


def one_decision(name):
    case = Case(name)
    case.event(case.span("call", op="chat", cost=1.0).name, **PASS)
    return bodies(case.records)[0]


def post(service, body, kind=PROTOBUF, **headers):
    return service.http.post("/v1/traces", content=body, headers={"content-type": kind, **headers})


def metrics(service):
    families = text_string_to_metric_families(service.http.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}


def peak_bytes(service):
    status = Path(f"/proc/{service.process.pid}/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) * 1024


@pytest.mark.parametrize("name", BOMBS)
@pytest.mark.heavy
def test_a_bomb_is_refused_within_bounded_memory(service, name):
    kind, make, cause = BOMBS[name]
    reply = post(service, make(), kind, **{"content-encoding": "gzip"})
    assert (reply.status_code, cause.encode() in reply.content) == (413, True)
    service.send(*one_decision(name))
    assert service.data("headline", service=name)["correct"] == 1
    assert peak_bytes(service) < 1200 * MIB


@pytest.mark.heavy
def test_bodies_on_their_way_share_a_bound(service):
    head = b"POST /v1/traces HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n"
    with ExitStack() as stack:
        senders = [
            stack.enter_context(socket.create_connection(("127.0.0.1", service.port))) for _ in range(5)
        ]
        for slow in senders:
            slow.sendall(head % (PROTOBUF.encode(), 64 * MIB) + bytes(63 * MIB))
        # Four fit. Which is the one too many depends on the order in which they are read.
        answered, _, _ = select.select(senders, [], [], 60)
        reply = answered[0].recv(4096)
        assert (reply.split()[1], b"retry-after" in reply) == (b"503", True)
    until(lambda: post(service, bytes(8 * MIB)).status_code == 400)


@pytest.mark.heavy
def test_a_thousand_tiny_senders_share_commits(service):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    head = b"POST /v1/traces HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Type: %s\r\nContent-Length: %d\r\n\r\n"
    before = service.data("headline")["correct"]
    with ExitStack() as stack:
        senders = [
            stack.enter_context(socket.create_connection(("127.0.0.1", service.port))) for _ in range(1000)
        ]
        for turn in range(2):
            for number, sender in enumerate(senders):
                _, body = one_decision(f"tiny-{turn}-{number}")
                sender.sendall(head % (PROTOBUF.encode(), len(body)) + body)
            assert {sender.recv(4096).split()[1] for sender in senders} == {b"200"}
    assert service.data("headline")["correct"] == before + 2000


@pytest.mark.slow
def test_a_backlog_past_its_bound_is_refused_until_it_is_counted(serve, tmp_path):
    gate = tmp_path / "gate"
    service, case = serve(flags=["--max-backlog", 100], prelude=HOLD_ROUNDS.format(gate)), Case("backlog")
    gate.touch()
    for number in range(4000):
        case.span(f"{number}/call", op="chat", cost=1.0)
    send(service, case.records)
    until(lambda: service.http.get("/healthz").json()["backlog_rows"])
    refused, during = post(service, one_decision("more")[1]), metrics(service)
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
    assert during["truecount_lag_seconds",] > 0
    gate.unlink()
    assert service.data("spend")["calls"] == 4000
    service.send(*one_decision("more"))
    service.get("spend")

    after = metrics(service)
    assert after["truecount_accepted_records_total", "spans"] == 4001
    assert after["truecount_refused_requests_total", "overloaded"] == 1
    assert after["truecount_round_seconds_count",] >= 2
    assert (after["truecount_backlog_rows",], after["truecount_lag_seconds",]) == (0, 0)
    _settings, ready = map(json.loads, service.log.splitlines())
    assert (ready["level"], ready["url"], ready["time"][:2]) == ("INFO", service.url, "20")


@pytest.mark.heavy
def test_sigterm_lets_a_request_on_its_way_finish(serve):
    service, (_, body) = serve(may_fork=False), one_decision("slow")

    def slowly():
        yield body[:10]
        time.sleep(0.3)
        service.process.send_signal(signal.SIGTERM)
        time.sleep(1)
        yield body[10:]

    assert post(service, slowly()).status_code == 200
    assert service.process.wait() == 0
    service.start()
    assert service.data("headline")["correct"] == 1


@pytest.mark.heavy
def test_a_full_disk_refuses_writes_serves_reads_and_recovers(serve, tmp_path):
    # A small disk that only the service sees.
    mounted = [
        "unshare",
        "-rm",
        "sh",
        "-c",
        f'mount -t tmpfs -o size=256m small {tmp_path} && exec "$@"',
        "-",
    ]
    if os.uname().sysname != "Linux" or subprocess.run([*mounted, "true"]).returncode:
        pytest.skip("needs user namespaces")
    service = serve(flags=["--data-dir", tmp_path / "data"], python=[*mounted, sys.executable])
    ballast = Path(f"/proc/{service.process.pid}/root{tmp_path}/ballast")
    assert shutil.disk_usage(ballast.parent).total == 256 * MIB  # or the machine's own would be filled
    empty = Case("probe")
    empty.span("step")  # no decision, in case it is stored

    def when_full(condition):
        """Replaced parts go as time passes, so the disk is filled anew for each look."""
        with ballast.open("ab", 0) as file, pytest.raises(OSError, match="No space"):
            file.writelines(itertools.repeat(bytes(MIB)))
        return condition()

    def is_refusing_and_answering():
        refused = post(service, bodies(empty.records)[0][1])
        answer = service.http.get("/api/v1/headline?wait=0")
        return (
            b"disk is full" in refused.content
            and answer.is_success
            and answer.json()["data"]["correct"] > 0
            and service.http.get("/healthz").json()["status"] == "degraded"
        )

    with Load(service).running() as load:
        for _ in range(4):
            before = len(load.acknowledged)
            until(lambda before=before: len(load.acknowledged) > before + 5 and any(load.readings))
            until(lambda: when_full(is_refusing_and_answering))
            time.sleep(3)
            until(lambda: when_full(is_refusing_and_answering))
            ballast.unlink()
        until(lambda: service.http.get("/healthz").json()["status"] == "ok")
    load.check()


def test_every_metric_is_documented(service):
    page = (ROOT / "docs/guides/operations.md").read_text()
    families = text_string_to_metric_families(service.http.get("/metrics").text)
    ours = [f.name for f in families if f.name.startswith("truecount") and not f.name.endswith("_created")]
    assert (len(ours) > 8, [name for name in ours if f"`{name}" not in page]) == (True, [])
