"""Large traces settle in time proportional to their size. Past a limit they are reported, never cut."""

import threading
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.records import Case, send

CHAT = {"op": "chat", "cost": 0.01}
RIGHT = {"evaluation": "answer", "source": "math", "label": "correct"}
PER_REQUEST = 10_000
MEMORY_KIB = 2 * 2**20
LABELS = {f"truecount.label.{number}": "x" * 4000 for number in range(2000)}

pytestmark = pytest.mark.heavy


@pytest.fixture
def service(serve):
    """It is killed if it takes more than 2 GiB, mapped files aside."""
    service = serve(prelude="from truecount_queries.counting.settling import rounds; rounds.SLOW_SHARE = 1")
    over, seen = threading.Event(), [0]

    def watch():
        while not over.wait(0.02):
            with suppress(OSError, IndexError):  # between a kill and the next start
                status = Path(f"/proc/{service.process.pid}/status").read_text()
                seen.append(int(status.split("RssAnon:")[1].split()[0]))
                if seen[-1] > MEMORY_KIB:
                    service.process.kill()

    watcher = threading.Thread(target=watch)
    watcher.start()
    yield service
    over.set()
    watcher.join()
    assert 0 < max(seen) <= MEMORY_KIB


def deliver(service, case):
    bystander = Case("bystander")
    bystander.span("call", **CHAT)
    bystander.log("call", **RIGHT)
    records = case.records + bystander.records
    for start in range(0, len(records), PER_REQUEST):
        send(service, records[start : start + PER_REQUEST])


def assert_skipped(service, why, count=1):
    """All the case's grades are set aside, the bystander's counts, and every answer says so."""
    assert service.data("headline")["decisions"] == 1
    skipped = service.data("quality")["skipped"]
    assert skipped["count"] == count
    assert why in skipped["examples"][0]
    for route, parameters in (
        ("headline", {}),
        ("breakdown", {"by": "model"}),
        ("correction", {}),
        ("agreement", {"a": "math", "b": "reality"}),
        ("spend", {}),
    ):
        assert service.warnings(route, **parameters)["skipped"] == count


def chain_over_calls(case, depth, calls):
    """Each span of the chain states a key of its own."""
    for level in range(depth):
        case.span(f"level {level}", f"level {level - 1}" if level else None, key=f"T{level}")
    for number in range(calls):
        case.span(f"call {number}", f"level {depth - 1}", **CHAT)


def test_a_run_whose_every_call_is_graded_as_the_episode_is_one_decision(service, case, expect):
    for number in range(10_000):
        case.span(f"call {number}", **CHAT, id=f"r{number}")
        case.log(id=f"r{number}", scope="episode", **RIGHT)
    deliver(service, case)
    expect("headline", decisions=1, spend_usd=100.0)


def test_a_trace_of_too_many_records_is_reported(service, case, expect):
    case.span("call", **CHAT)
    case.log("call", **RIGHT)
    for number in range(249_999):
        case.span(f"span {number}")
    deliver(service, case)
    assert_skipped(service, "over 250,000 spans and log records")
    expect("spend", calls=0)


def test_episodes_that_hold_too_many_calls_are_reported(service, case, expect):
    chain_over_calls(case, depth=601, calls=1000)
    for level in range(601):
        case.log(f"level {level}", **RIGHT)
    deliver(service, case)
    assert_skipped(service, "episodes hold over 600,000 calls")
    expect("spend", calls=1000, ungraded_usd=10.0)


def test_keys_that_reach_too_many_calls_are_reported(service, case, expect):
    chain_over_calls(case, depth=601, calls=1000)
    for key in ("T0", "T600"):
        case.log(key=key, **RIGHT)
    deliver(service, case)
    assert_skipped(service, "reach over 600,000 calls", count=2)
    expect("spend", calls=1000, ungraded_usd=10.0)


def test_a_key_is_counted_up_to_its_limit_of_traces_and_reported_past_it(service, case, expect):
    for number in range(10_000):
        case.span(f"{number}/call", **CHAT, key="T")
    case.log(key="T", **RIGHT)
    deliver(service, case)
    expect("headline", decisions=1, spend_usd=100.0)
    send(service, [case.span("one more/call", **CHAT, key="T")])
    assert_skipped(service, "over 10,000 traces")
    expect("spend", calls=10_001, graded_usd=0)


def test_thousands_of_calls_and_checks_in_one_decision_are_answered(service, case, expect):
    case.span("run", op="invoke_agent", case="one")
    for number in range(3000):
        case.span(f"call {number}", "run", **CHAT)
        case.log("run", **RIGHT | {"evaluation": f"check {number}", "label": "fail" if number else "pass"})
    deliver(service, case)
    expect("headline", decisions=1, correct=0, spend_usd=30.0)
    expect("headline", {"evaluation": "check 0"}, decisions=1, correct=1)
    assert service.data("quality")["skipped"]["count"] == 0
    assert service.data("trials", service=case.name)["cases"] == 1
    assert service.data("candidates", service=case.name)["rows"]
    [row] = service.data("decisions", service=case.name)["rows"]
    decision = service.data(f"decisions/{row['id']}")
    assert (len(decision["calls"]), len(decision["grades"])) == (3000, 3000)


@pytest.mark.parametrize("shape", ["labels", "steps"])
def test_what_is_just_within_the_budget_is_counted_within_the_cap(service, case, expect, shape):
    calls = {"labels": 22, "steps": 600}[shape]
    case.span("run", op="invoke_agent", **LABELS if shape == "labels" else {})
    for number in range(calls):
        case.span(f"call {number}", "run", **CHAT)
        for on in ("run", f"call {number}") if shape == "steps" else ():
            case.log(on, **RIGHT | {"evaluation": f"check {number}"})
    deliver(service, case)
    expect("spend", calls=calls)
    assert service.data("quality")["skipped"]["count"] == 0


def a_chain_of_ids(service, case):
    """Each trace has a copy of the next one's call. Its label makes it weigh as much as 1,000 records."""
    weight = dict([*LABELS.items()][:128])
    for number in range(330):
        case.span(f"{number}/weight", **weight)
        for id in (number, number + 1):
            case.span(f"{number}/{id}", at=0, id=f"r{id}", **CHAT)
        if number % 80 == 79 or number == 329:
            yield
            service.data("spend")


def a_chain_of_keys(service, case):
    weight = dict([*LABELS.items()][:128])
    for number in range(330):
        case.span(f"{number}/weight", **weight)
        case.log(key=f"T{number}", **RIGHT | {"source": "reality"})
        for key in (number, number + 1):
            case.span(f"{number}/{key}", key=f"T{key}", **CHAT)
        if number % 80 == 79 or number == 329:
            yield
            service.data("spend")


def labels_over_many_calls(service, case):
    case.span("root", **LABELS)
    for number in range(2000):
        case.span(f"call {number}", "root", **CHAT)
    yield


def labels_over_calls_in_many_requests(service, case):
    case.span("root", **LABELS)
    for number in range(80):
        case.span(f"call {number}", "root", **CHAT)
        if number % 10 == 9:
            yield
            service.data("spend")


def grade_events_that_inherit_labels(service, case):
    case.span("call", **CHAT)
    case.span("grade", "call", evaluation="answer", resource=dict([*LABELS.items()][:100]), **LABELS)
    for _ in range(20_000):
        case.event("grade", evaluation="answer")
    yield


def many_spans_of_such_events(service, case):
    for number in range(400):
        case.span(f"grade {number}", evaluation="answer", **dict([*LABELS.items()][:15]))
        for _ in range(100):
            case.event(f"grade {number}", evaluation="answer")
    yield


def steps_under_as_many_checks(service, case):
    case.span("run", op="invoke_agent")
    for number in range(1500):
        case.span(f"call {number}", "run", **CHAT)
        for on in ("run", f"call {number}"):
            case.log(on, **RIGHT | {"evaluation": f"check {number}", "source": "reality"})
    yield


@pytest.mark.parametrize(
    ("fill", "why"),
    [
        (a_chain_of_ids, "over 300,000 other records"),
        (a_chain_of_keys, "over 300,000 other records"),
        (labels_over_many_calls, "too much memory"),
        (labels_over_calls_in_many_requests, "too much memory"),
        (grade_events_that_inherit_labels, "grade events"),
        (many_spans_of_such_events, "too much memory"),
        (steps_under_as_many_checks, "too much memory"),
    ],
)
def test_what_would_exhaust_memory_is_reported_and_the_next_start_is_clean(service, case, fill, why):
    for _ in fill(service, case):
        send(service, case.records)
        case.records = []
    deliver(service, case)
    skipped = service.data("quality")["skipped"]["count"]
    assert_skipped(service, why, skipped)
    service.restart()
    assert_skipped(service, why, skipped)
    assert "Traceback" not in service.log
