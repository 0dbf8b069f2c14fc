"""Large traces settle in time proportional to their size. Past a limit they are reported, never cut."""

import pytest

from .records import Case, send

CHAT = {"op": "chat", "cost": 0.01}
RIGHT = {"evaluation": "answer", "source": "math", "label": "correct"}
PER_REQUEST = 10_000

pytestmark = pytest.mark.heavy


@pytest.fixture
def service(serve):
    return serve()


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
