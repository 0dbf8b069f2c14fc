"""Corners of the rules that random traffic seldom reaches."""

import pytest

from .config import Config
from .examples import Examples
from .records import send
from .recount import Recount

CONFIG = Config('[[void]]\ngrader_revision = "broken"')
CHAT = {"op": "chat"}
RIGHT = {"evaluation": "answer", "source": "math", "label": "correct"}
EXAMPLES = Examples()


@pytest.fixture(scope="module")
def service(shared_serve):
    service = shared_serve(CONFIG.toml)
    EXAMPLES.send(service)
    return service


@EXAMPLES.add
def a_voided_episode_hides_no_cost_of_one_inside_it(case):
    case.span("outer")
    case.span("inner", "outer", op="invoke_agent", cost=0.5)
    for name, parent in (("first", "inner"), ("second", "inner"), ("third", "outer")):
        case.span(name, parent, **CHAT, cost=0.1)
    case.log("inner", **RIGHT)
    case.log("outer", **RIGHT, grader_revision="broken")
    case.expect("spend", graded_usd=0.5, ungraded_usd=0.1)


@EXAMPLES.add
def unmatched_grades_with_a_shared_id_are_one_subject_per_span(case):
    for tokens in (100, 200):
        case.span(f"{tokens}/call", **CHAT, id="r", input=tokens)
    for span in ("here", "there", "there"):
        case.log(span, id="r", **RIGHT, grader_cost=0.01)
    case.expect("spend", grader_usd=0.02)


@EXAMPLES.add
def a_span_around_twins_states_the_cost_of_their_one_call(case):
    case.span("agent", op="invoke_agent", cost=0.3)
    for name in ("twin", "other twin"):
        case.span(name, "agent", **CHAT, id="r")
    case.log("agent", id="r", **RIGHT)
    case.expect("headline", decisions=1, spend_usd=0.3)


@EXAMPLES.add
def a_span_does_not_state_the_cost_of_a_failure_beside_another_call(case):
    for tokens in (100, 200):
        case.span(f"{tokens}/call", **CHAT, id="r", input=tokens)
    case.span("agent", op="invoke_agent", cost=0.3)
    case.span("failure", "agent", **CHAT, id="r", failed=True)
    case.span("retry", "agent", **CHAT, cost=0.1)
    case.log("agent", id="r", **RIGHT)
    case.expect("headline", decisions=1, spend_usd=0)


@EXAMPLES.add
def a_widened_key_takes_its_own_span_from_the_earliest_span_that_states_it(case):
    case.span("long/agent", op="invoke_agent", decision_type="began first")
    case.span("short/agent", op="invoke_agent", decision_type="stated first")
    case.span("short/call", "short/agent", **CHAT, key="T")
    case.span("long/call", "long/agent", **CHAT, key="T")
    case.log(key="T", scope="episode", **RIGHT)
    case.expect("breakdown", {"by": "decision_type"}, rows=[{"decision_type": "stated first"}])


@EXAMPLES.add
def an_episodes_service_is_that_of_the_earliest_call_to_state_one(case):
    case.span("nameless", "agent", **CHAT, cost=0.1, resource={"service": None})
    case.span("named", "agent", **CHAT, cost=0.2)
    case.log("agent", **RIGHT, resource={"service": "the grader's"})
    case.expect("headline", decisions=1, spend_usd=0.3)


@EXAMPLES.add
def a_failed_copy_is_passed_over_where_it_lies(case):
    case.span("earlier/call", **CHAT, id="r", cost=0.4)
    case.span("fetch", "agent", **CHAT, id="r", failed=True)
    case.span("retry", "agent", **CHAT, cost=0.1)
    case.log("agent", **RIGHT)
    case.expect("spend", graded_usd=0.1, ungraded_usd=0.4)


@EXAMPLES.add
def the_flattering_figure_is_unknown_where_no_correct_decision_has_a_price(case):
    case.span("call", **CHAT)
    case.log("call", **RIGHT)
    case.expect("correction", naive={"correct": 1, "cost_per_correct_usd": None})


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_service_and_the_recount_agree_that(service, name):
    EXAMPLES[name].check(service)
    EXAMPLES[name].check(Recount(EXAMPLES[name].records, CONFIG))


def test_an_episode_outlasts_one_of_two_ways_to_it(service, case, expect):
    case.span("agent", op="invoke_agent", key="T")
    for name in ("first", "second"):
        case.span(name, "agent", **CHAT, cost=0.1)
    case.log("agent", **RIGHT)
    case.log(key="T", **RIGHT | {"source": "reality"})
    send(service, case.records)
    expect("headline", {"source": "provable"}, decisions=1, spend_usd=0.2)
    send(service, [case.span("later/call", **CHAT, key="T", cost=0.4)])
    expect("headline", decisions=1, spend_usd=0.2)
    expect("headline", {"source": "provable"}, decisions=1, spend_usd=0.6)


def test_a_decision_with_no_call_has_its_earliest_grades_model(service, case):
    case.span("bare")
    case.log("bare", **RIGHT, responder="first")
    case.log("bare", **RIGHT, model="second")
    send(service, case.records)
    assert [row["model"] for row in service.data("decisions", service=case.name)["rows"]] == ["first"]
