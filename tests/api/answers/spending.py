"""A support desk's traffic, whose dollars are powers of two, so that a sum shows which charges are in it."""

from tests.support.cases import FAIL, PASS
from tests.support.records import Case

DAY = 86_400


def looping(case, name, turns, *, side_by_side=1, cost=0.0, **stated):
    """A run in which the model is asked before each turn. A turn is the name of its tool."""
    case.span(f"{name}/run", op="invoke_agent", **stated)
    for number, tool in enumerate(turns):
        case.span(f"{name}/call{number}", f"{name}/run", op="chat", model="zz-small", cost=cost)
        for copy in range(side_by_side):
            case.span(f"{name}/tool{number}.{copy}", f"{name}/run", tool=tool)


def desk(name="desk", *, graded=True):
    case, acme = Case(name), {"truecount.label.customer": "acme"}
    small, large = {"op": "chat", "model": "zz-small"}, {"op": "chat", "model": "zz-large"}
    # One ticket in two runs. The first hands over to another agent, whose tool asks a model itself.
    case.span("a/run", op="invoke_agent", agent="triage", key="T-1", conversation="c1", **acme)
    case.span("a/sort", "a/run", **small, id="sort", cost=1.0, input=1000, cache_read=750, output=10)
    case.span("a/billing", "a/run", op="invoke_agent", agent="billing")
    case.span("a/plan", "a/billing", **large, cost=2.0, input=1000, output=20)
    case.span("a/search", "a/billing", tool="search", cost=4.0)
    case.span("a/summary", "a/search", **small, cost=8.0)
    case.span("a/refund", "a/billing", tool="refund", failed=True)
    case.span("b/run", at=3600, op="invoke_agent", agent="triage", key="T-1", conversation="c2", **acme)
    case.span("b/sort", "b/run", **small, id="sort", cost=1.0, input=1000, cache_read=750, output=10)
    case.span("b/reply", "b/run", **large, id="reply", cost=16.0)
    case.span("c/run", at=DAY, op="invoke_agent", failed=True)
    case.span("c/call", "c/run", **large, cost=32.0)
    looping(case, "d", ["poll"] * 8, cost=8.0, agent="triage", conversation="c3")
    case.span("e/call", at=2 * DAY, op="chat", model="zz-unlisted", input=2000)
    if graded:
        case.log(
            key="T-1",
            **FAIL | {"source": "reality", "reason": "reopened"},
            added_cost=128.0,
            cost_kind="human",
        )
        case.span("f/judge", grader=True, grader_id="judge")
        case.span("f/call", "f/judge", op="chat", model="zz-judge", cost=256.0)
        case.span("g/run", op="invoke_agent", cost=1024.0)
        case.span("g/first", "g/run", **small, cost=0.5)
        case.span("g/second", "g/run", **large, cost=0.25)
        case.log("g/run", **PASS)
    return case
