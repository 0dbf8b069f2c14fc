"""R9, for other costs: each tool's or person's cost is attached to one call, and is paid once with it."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import TYPE_CHECKING, NamedTuple

from truecount_queries.rules.traces import tool_twins
from truecount_queries.rules.traces.calls import CallIndex
from truecount_queries.rules.traces.tree import Node, Tree

if TYPE_CHECKING:
    from truecount_queries.rules.traces.copies import Copy


class Paid(NamedTuple):
    """One cost, which several spans may tell of."""

    node: Node  # the span that stands for them all
    stating: Node  # the span whose amount counts
    spans: tuple[Node, ...]
    paid_elsewhere: Decimal = Decimal(0)  # the part of it that a twin in another trace pays


class _Place(NamedTuple):
    """What a span passes on to those beneath it."""

    top: Node  # the span beneath which to seek the call that a cost is paid with
    key: str
    paid: Node | None  # the outermost span of the tool call that they are part of, if that has a cost


def with_their_calls(tree: Tree, copies: Sequence["Copy"]) -> Iterator[tuple[Paid, "Copy | Node"]]:
    """Yields each cost with the call that it is paid with, or with its decision's span if that has no call.

    The call lies beneath the nearest span that has any. It is the last to start before the cost, or else the
    first.
    """
    calls = {
        graders: CallIndex(copy for copy in copies if copy.node.id and copy.by_grader == graders)
        for graders in (False, True)
    }
    places: dict[Node | None, _Place] = {}
    costing: dict[Node, list[Node]] = {}  # each span that has a cost, with the spans that repeat it
    for node in tree.order:
        span, index, above = node.span, calls[node.graders], places.get(node.parent)
        if not above:
            top, above = node, _Place(node, "", None)
        else:
            top = node if _bounds(node, above) or index.count(node) else above.top
        # A second instrumentation's span of one tool call is no second cost.
        paid = above.paid
        if not (paid and span.tool and span.tool == paid.span.tool):
            paid = node if span.cost else None if span.role else paid
        places[node] = _Place(top, span.key or above.key, paid)
        if paid and span.cost:
            costing.setdefault(paid, []).append(node)
    twins = tool_twins.find([node for node in costing if node.span.role == "tool"])
    in_order: dict[Node, list[Copy]] = {}
    for node in costing:
        told, top = twins.get(node, [node]), places[node].top
        if node is not told[0]:
            continue
        if top not in in_order:
            beneath = calls[node.graders].beneath(top)
            in_order[top] = sorted(beneath, key=lambda copy: (_start(copy), copy.node.id))
        near = in_order[top]
        holder = near[max(bisect_right(near, node.span.start, key=_start) - 1, 0)] if near else top
        spans = tuple(copy for its in told for copy in costing[its])
        yield Paid(node, max(spans, key=_weight), spans), holder


def once_each(runs: dict[Paid, str]) -> list[Paid]:
    """Drops repeats among the costs of one call's copies. `runs` gives the run in which each cost lies."""
    left = {paid.node: paid for paid in runs}
    for call in tool_twins.across_runs({paid.node: run for paid, run in runs.items()}):
        standing = max(call, key=lambda node: _weight(left[node].stating))
        for node in {*call} - {standing}:
            del left[node]
    return list(left.values())


def _weight(node: Node) -> tuple[bool, Decimal]:
    """Ranks the costs of one tool call: the greatest stated cost stands, or else the configured price."""
    cost = node.span.cost
    return (not cost.listed, cost.usd) if cost else (False, Decimal(0))


def _bounds(node: Node, above: _Place) -> bool:
    """Says whether the span is a decision's or a grader's, whose costs must not go to a call outside it."""
    span, inherited = node.span, node.parent.about if node.parent else {}
    if span.is_grader or node is node.agent or span.key not in ("", above.key):
        return True
    is_typed = any(name in span.about and name not in inherited for name in ("decision_type", "case"))
    return is_typed and span.role != "tool" and not span.cost


def _start(copy: "Copy") -> int:
    return copy.sighting.start
