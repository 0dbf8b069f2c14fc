"""A bad span is read as far as it can be, and never stops its trace, its batch or later ones."""

from datetime import UTC, datetime, timedelta
from math import inf, nan

import pytest

from tests.support.records import JSON, PROTOBUF, send

from .examples import Examples

CHAT = {"op": "chat", "model": "zz-wren"}
RIGHT = {"evaluation": "answer", "source": "math", "label": "correct"}
EXAMPLES = Examples()


@EXAMPLES.add
def unreadable_output_is_not_priced_as_none(case):
    case.span("unreadable", **CHAT, input=100, output="n/a")
    case.span("missing", **CHAT, input=200)
    case.expect("spend", calls=2, unpriced_calls=1, input_tokens=300, spend_usd=0.0002)


@EXAMPLES.add
def a_stated_cost_prices_a_call_with_unreadable_tokens(case):
    case.span("call", **CHAT, input="n/a", cost=0.25)
    case.expect("spend", calls=1, unpriced_calls=0, spend_usd=0.25)


@EXAMPLES.each("cost", "library_cost")
def a_cost_that_is_no_cost_is_unknown(case, attribute):
    costs = [-0.01, nan, inf, 1e300, 10**9 + 1, "free", [0.5]]
    for number, cost in enumerate(costs):
        case.span(f"call {number}", **CHAT, input=1000, **{attribute: cost})
    case.expect("spend", calls=len(costs), unpriced_calls=len(costs), spend_usd=0)


@EXAMPLES.add
def a_bad_cost_on_a_grade_makes_its_calls_cost_unknown(case):
    for number, cost in enumerate([-3, nan, 1e300]):
        case.span(f"call {number}", **CHAT, input=1000)
        case.log(f"call {number}", **RIGHT, cost=cost, grader_cost=cost)
    case.expect("spend", unpriced_calls=3, graded_usd=0, grader_usd=0)
    case.expect("headline", decisions=3, unpriced=3)


@EXAMPLES.add
def the_largest_numbers_add_up_without_overflow(case):
    for number in range(20):
        case.span(f"stated {number}", **CHAT, cost=10**9)
        case.span(f"priced {number}", **CHAT, input=10**12, output=10**12)
    case.expect("spend", input_tokens=20 * 10**12, spend_usd=20 * (10**9 + 11 * 10**6))


@EXAMPLES.add
def a_score_that_is_no_number_is_unscored(case):
    case.span("call", **CHAT, input=100)
    for value in (nan, inf, "NaN", "high", [1]):
        case.log("call", evaluation="answer", source="math", value=value)
    case.expect("headline", decisions=0)
    case.expect("spend", ungraded_usd=0.0001)


@EXAMPLES.each(1, 2, 50)
def a_parent_cycle_is_cut_at_its_smallest_span_id(case, length):
    ring = [f"span {number}" for number in range(length)]
    for name, parent in zip(ring, ring[1:] + ring[:1], strict=True):
        case.span(name, parent)
        case.span(f"call of {name}", name, **CHAT, input=100)
    case.log(min(ring, key=case.ref), **RIGHT)
    case.expect("spend", calls=length, ungraded_usd=0)
    case.expect("headline", decisions=1, spend_usd=length / 10_000)


@EXAMPLES.add
def graders_that_link_in_a_ring_grade_nothing(case):
    case.span("a/call", **CHAT, input=100)
    case.span("a/grade", "a/call", links=["b/grade"], **RIGHT)
    case.span("b/grade", links=["a/grade"], **RIGHT)
    case.expect("headline", decisions=0)
    case.expect("spend", calls=1, ungraded_usd=0.0001)


@EXAMPLES.add
def calls_beneath_a_parent_that_never_arrives_can_be_graded(case):
    case.span("first", "lost", **CHAT, input=100)
    case.span("second", "lost", **CHAT, input=200)
    case.span("elsewhere", "also lost", **CHAT, input=400)
    case.span("grade", "lost", **RIGHT)
    case.expect("headline", decisions=1, spend_usd=0.0003)


@EXAMPLES.add
def a_span_that_ends_before_it_starts_counts_at_its_start(case):
    case.span("call", at=0, end=-3 * 86400, **CHAT, input=100)
    case.log("call", at=5, **RIGHT)
    case.expect("breakdown", {"by": "day"}, rows=[{"day": "2026-03-02", "decisions": 1, "spend_usd": 0.0001}])


@EXAMPLES.each(0, 1, 2**63, 2**64 - 1)
def an_absurd_time_counts_when_it_was_received(case, time):
    call, grade = case.span("call", **CHAT, input=100), case.log("call", **RIGHT)
    call.start = call.end = grade.time = grade.observed = time
    case.expect("headline", decisions=1, spend_usd=0.0001)
    today = datetime.now(UTC).date()
    case.expect("headline", {"from": str(today), "to": str(today + timedelta(days=2))}, decisions=1)


@pytest.fixture(scope="module")
def sent(service):
    EXAMPLES.send(service)
    return service


@pytest.mark.parametrize("name", EXAMPLES)
def test_among_other_bad_records(sent, name):
    EXAMPLES[name].check(sent)


@pytest.mark.parametrize("content_type", [PROTOBUF, JSON])
def test_a_token_count_that_is_no_count_is_unknown(service, case, expect, content_type):
    counts = ["many", "12 tokens", "NaN", nan, inf, -inf, -5, 1.5, 10**12 + 1, 2**63 - 1, 1e300, True, [7]]
    for number, count in enumerate(counts):
        case.span(f"call {number}", model="zz-wren", input=count)
    send(service, case.records, content_type)
    expect("spend", calls=len(counts), unpriced_calls=len(counts), input_tokens=0, spend_usd=0)
