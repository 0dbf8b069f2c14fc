"""R9, for what is no call: each tool's or person's cost goes with one call, so it is paid with that, once."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from truecount_queries.rules.traces.calls import CallIndex
from truecount_queries.rules.traces.tree import Node, Tree

if TYPE_CHECKING:
    from truecount_queries.rules.traces.copies import Copy


def with_their_calls(tree: Tree, copies: Sequence["Copy"]) -> Iterator[tuple[Node, "Copy | Node"]]:
    """Each span that has a cost, with the call that it goes with, or else the decision's span that has none.

    That call is beneath the nearest span that has any: the last to start before the cost, or else the first.
    """
    calls = {
        graders: CallIndex(copy for copy in copies if copy.node.id and copy.sighting.by_grader == graders)
        for graders in (False, True)
    }
    tops: dict[Node, Node] = {}
    in_order: dict[Node, list[Copy]] = {}
    for node in tree.order:
        index, parent = calls[node.graders], node.parent
        top = tops[node] = node if not parent or _bounds(node, parent) or index.count(node) else tops[parent]
        # A second instrumentation's span of one tool call is no second cost.
        is_copy = parent and parent.span.cost and node.span.tool and parent.span.tool == node.span.tool
        if node.span.cost and not is_copy:
            if top not in in_order:
                in_order[top] = sorted(index.beneath(top), key=lambda copy: (_start(copy), copy.node.id))
            near = in_order[top]
            yield node, near[max(bisect_right(near, node.span.start, key=_start) - 1, 0)] if near else top


def _bounds(node: Node, parent: Node) -> bool:
    """Whether it is the span of a decision or a grader, whose costs must not go to a call outside it."""
    span = node.span
    is_its_own = span.key not in ("", parent.span.key) or any(
        name in span.about and name not in parent.about for name in ("decision_type", "case")
    )
    return span.is_grader or node is node.agent or (is_its_own and span.role != "tool" and not span.cost)


def _start(copy: "Copy") -> int:
    return copy.sighting.start
