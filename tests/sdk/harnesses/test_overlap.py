"""An import's calls are paired with traced ones by their tokens, unless that could do harm."""

from contextlib import closing
from dataclasses import replace

import pytest

from tests.support.records import MONDAY_NOON, SECOND, Case, send
from truecount.client.connection import Connection
from truecount.harnesses import overlap
from truecount.suite import results
from truecount.suite.results import Call, Trial

pytestmark = pytest.mark.slow


@pytest.fixture
def model(request):
    """A model of the test's own, which keeps its calls apart from the other tests'."""
    return request.node.name


def trace(service, model, name, *tokens):
    case = Case(f"{model} {name}")
    for at, count in enumerate(tokens, 10):
        case.span(f"{at}/call", at=at, service=name, model=model, input=count)
    send(service, case.records)


def imported(service, model, steps, *, withdrawn=False):
    """Imports a trial whose `steps` are seconds with input tokens. Gives the spend of all layers."""
    calls = [Call(time=MONDAY_NOON + at * SECOND, model=model, input_tokens=n) for at, n in steps.items()]
    trial = Trial(
        **dict.fromkeys(("origin", "run", "case", "trial", "decision_type"), model),
        layer="benchmark",
        start=MONDAY_NOON,
        end=MONDAY_NOON + 60 * SECOND,
        calls=[replace(call, aside=withdrawn) for call in calls],
        withdrawn=withdrawn,
    )
    with closing(Connection(service.url, None)) as connection:
        results.send(connection, "harbor", overlap.joined(connection, "harbor", [trial]))
        overlap.join_by_tokens(connection, "harbor", [trial])
    return service.data("spend", layer="all", model=model)


@pytest.mark.parametrize(("name", "calls"), [("agent", 2), ("truecount-run", 4), ("inspect", 4)])
def test_another_harness_keeps_its_like_calls(service, model, name, calls):
    trace(service, model, name, 100, 200)
    assert imported(service, model, {20: 100, 30: 200})["calls"] == calls


def test_twice_is_once_though_a_second_service_has_about_as_many_tokens(service, model):
    trace(service, model, "agent", 100, 200)
    trace(service, model, "shop", 290)
    first, second = (imported(service, model, {20: 100, 30: 200}) for _ in range(2))
    assert first == second


def test_the_steps_of_a_mended_log_replace_its_totals(service, model):
    trace(service, model, "agent", 100, 200)
    imported(service, model, {0: 300})
    assert imported(service, model, {20: 100, 30: 200})["input_tokens"] == 300


def test_a_paired_sample_that_is_invalidated_no_longer_charges_its_trial(service, model):
    trace(service, model, "agent", 100, 200)
    imported(service, model, {20: 100, 30: 200})
    imported(service, model, {20: 100, 30: 200}, withdrawn=True)
    assert not service.data("runs", run=model)["rows"]
