"""A crowded trace or id waits for a slow round. Others are counted meanwhile, and the sum is the same."""

import time

import pytest

from tests.oracle.recount import Recount
from tests.oracle.traffic import CONFIG
from tests.support.cases import PASS
from tests.support.records import Case, send
from tests.support.signoz import until

from .test_property import QUESTIONS, TOTALS, deliveries, mismatches

CROWD = 20


def crowd_at(size):
    return f"""from truecount_queries.counting.change import portions
from truecount_queries.counting.settling import rounds
portions.QUICK = portions.QUICK._replace(base={size}, per_fresh=0)"""


def held_by(gate):
    """Slow rounds wait for as long as this file exists. By then they have read all that they need."""
    return f"""{crowd_at(CROWD)}
import os, time
next_change = rounds._next_change
def held_change(changes):
    change = next_change(changes)
    while os.path.exists({str(gate)!r}):
        time.sleep(0.02)
    return change
rounds._next_change = held_change"""


def long_run(case):
    case.span("run", op="invoke_agent")
    case.event("run", **PASS)
    for number in range(2 * CROWD):
        case.span(f"call{number}", "run", op="chat", id=f"r{number}", cost=1.0)


def cached_copies(case):
    for number in range(2 * CROWD):
        case.span(f"{number}/call", f"{number}/run", op="chat", id="cached", cost=1.0)
    case.event("0/call", **PASS)


LATE = {
    "a span of a long trace": (long_run, lambda case: case.span("late", "run", op="chat", cost=1.0)),
    "a grade that links to it": (long_run, lambda case: case.span("b/g", links=["run"], **PASS)),
    "a grade of one of its calls": (long_run, lambda case: case.log(id="r3", **PASS)),
    "a grade of its run, by an id": (long_run, lambda case: case.log(id="r3", scope="episode", **PASS)),
    "a copy's late parent": (cached_copies, lambda case: case.span("1/run", decision_type="late")),
    "another copy": (cached_copies, lambda case: case.span("late/call", op="chat", id="cached", cost=2.0)),
}


@pytest.fixture(scope="module")
def gate(tmp_path_factory):
    return tmp_path_factory.mktemp("gate") / "closed"


@pytest.fixture(scope="module")
def service(shared_serve, gate):
    return shared_serve(prelude=held_by(gate))


def hold_up(service, gate, case, crowded, late):
    """Sends one more record of something crowded, in one request with another's decision."""
    crowded(case)
    send(service, case.records)
    before = service.data("spend", service=case.name)
    gate.touch()
    other = Case(f"beside {case.name}")
    other.event(other.span("call", op="chat", cost=1.0).name, **PASS)
    send(service, [late(case), *other.records])

    def ask(route, name):
        return service.http.get(f"/api/v1/{route}", params={"service": name, "wait": 0.1}).json()

    until(lambda: ask("headline", other.name)["data"]["decisions"] == 1)
    held = ask("spend", case.name)
    assert held["data"] == before
    assert "settling" in [warning["code"] for warning in held["warnings"]]


@pytest.mark.parametrize("what", LATE)
@pytest.mark.slow
def test_others_are_counted_while_a_crowd_is(service, gate, case, what):
    try:
        hold_up(service, gate, case, *LATE[what])
    finally:
        gate.unlink()
    recount = Recount(case.records)
    for route in ("headline", "spend"):
        assert not mismatches(service, recount, route, {"service": case.name})


@pytest.mark.slow
def test_a_slow_round_is_done_again_if_what_it_read_has_changed(service, gate, case):
    def late(case):
        return case.span("late", "run", op="chat", id="late", cost=1.0)

    try:
        hold_up(service, gate, case, long_run, late)
        send(service, [case.span("gateway/call", op="chat", id="late", cost=3.0)])
        parameters = {"service": case.name, "wait": 0.1}
        until(
            lambda: service.http.get("/api/v1/spend", params=parameters).json()["data"]["ungraded_usd"] == 3
        )
    finally:
        gate.unlink()
    spend = service.data("spend", service=case.name)
    assert (spend["graded_usd"], spend["ungraded_usd"]) == (2 * CROWD + 3, 0)


@pytest.mark.heavy
def test_what_was_deferred_outlives_a_kill_and_a_backup(serve, tmp_path, case):
    gate, flags = tmp_path / "closed", ["--backup-dir", tmp_path / "backups"]
    service = serve(prelude=held_by(gate), flags=flags)
    hold_up(service, gate, case, *LATE["a span of a long trace"])
    assert service.cli("backup", "held").returncode == 0
    service.kill()
    gate.unlink()
    service.start()
    restored = serve(flags=flags)
    assert restored.cli("restore", "held").returncode == 0
    for store in (service, restored):
        assert store.data("headline", service=case.name)["spend_usd"] == 2 * CROWD + 1
        assert store.cli("verify").returncode == 0


@pytest.mark.heavy
@pytest.mark.parametrize("size", [2, 6])
def test_quick_and_slow_rounds_together_equal_the_recount(serve, size):
    service = serve(CONFIG.toml, CONFIG.files, prelude=crowd_at(size))
    [arrivals] = deliveries(size, count=160, readings=[1])
    records = [record for _, record in arrivals]
    for start in range(0, len(records), 40):
        send(service, records[start : start + 40])
        time.sleep(0.1)
    recount = Recount(records, CONFIG)
    for route, filters in TOTALS + QUESTIONS[::4]:
        assert not mismatches(service, recount, route, filters)
    assert service.cli("verify").returncode == 0
