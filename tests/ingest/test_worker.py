"""Workers decode bodies of a busy exporter's size, and read and count large rounds."""

import os
import signal
from pathlib import Path

import pytest

from tests.support.cases import PASS
from tests.support.records import Case, bodies
from tests.support.signoz import until
from tests.system.durability.load import acknowledges
from truecount_ingest.otlp.signals import MEDIUM_BODY_BYTES

pytestmark = pytest.mark.slow


def request(name):
    case = Case(name)
    case.span("call", op="chat", cost=1.0, **{"gen_ai.input.messages": "x" * MEDIUM_BODY_BYTES})
    case.event("call", **PASS)
    [found] = bodies(case.records)
    return found


def workers_of(service):
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        try:
            parent, command = (
                (process / "stat").read_text().rpartition(")")[2].split()[1],
                (process / "cmdline").read_text(),
            )
        except OSError:
            continue
        if int(parent) == service.process.pid and "spawn_main" in command:
            found.append(int(process.name))
    return found


def is_running(pid):
    try:
        return bool(Path(f"/proc/{pid}/cmdline").read_text())
    except OSError:
        return False


def test_it_is_replaced_when_it_dies_and_ends_with_the_service(serve):
    service = serve()
    assert acknowledges(service, *request("first"), timeout=60)
    refused = service.http.post(
        "/v1/traces", content=b"\xff" * MEDIUM_BODY_BYTES, headers={"content-type": "application/x-protobuf"}
    )
    assert refused.status_code == 400

    [worker] = workers_of(service)
    os.kill(worker, signal.SIGKILL)
    until(lambda: acknowledges(service, *request("second"), timeout=60))
    assert service.data("headline")["correct"] == 2

    [worker] = workers_of(service)
    service.kill()
    until(lambda: not is_running(worker))


def test_a_large_round_is_counted_under_the_configuration_though_its_workers_die(serve):
    service = serve('[attributes]\n"app.tenant" = "label.tenant"')

    def send(name):
        case = Case(name)
        for number in range(600):
            case.span(f"{number}/call", op="chat", cost=1.0, **{"app.tenant": "x" * 4000})
            case.event(f"{number}/call", **PASS)
        [found] = bodies(case.records)
        assert acknowledges(service, *found, timeout=60)
        return service.data("breakdown", by="label.tenant", wait=60)["rows"]

    send("first")
    for worker in workers_of(service):
        os.kill(worker, signal.SIGKILL)
    until(lambda: acknowledges(service, *request("between"), timeout=60))
    assert service.data("headline")["correct"] == 601
    rows = send("second")
    assert {row["label.tenant"]: row["correct"] for row in rows} == {None: 1, "x" * 4000: 1200}
    assert len(workers_of(service)) == 3
