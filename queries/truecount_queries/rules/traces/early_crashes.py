"""R10: the decisions that ended in an error before any call. A failed step of a run with calls is none."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from truecount_queries.rules.traces.calls import CallIndex
from truecount_queries.rules.traces.tree import Node, Tree

if TYPE_CHECKING:
    from truecount_queries.rules.traces.copies import Copy

_TASK = ("decision_type", "case")


def find(tree: Tree, calls: CallIndex["Copy"]) -> Iterator[Node]:
    """Yields their spans. Of several, one above another, it yields only the innermost."""
    crashed = [node for node in tree.order if _has_crashed(node)]
    if not crashed:
        return
    wholes: dict[Node | None, Node | None] = {}  # the nearest case's span, or else the outermost decision's
    for node in tree.order:
        own = node if _is_a_decision(node) else None
        wholes[node] = node if _brings_in(node, "case") else wholes.get(node.parent) or own
    # Calls outside any decision's span make the trace their run. Baggage may stamp its type on each span.
    loose = {
        _task(node)
        for node in (call.node for call in (*calls.all(), *calls.failed()))
        if not wholes[node] or (wholes[node] is node and node.span.role == "inference")
    }
    inner: Node | None = None
    for node in reversed(crashed):
        is_a_step = calls.count(wholes[node] or node) or _task(node) in loose
        if not is_a_step and not (inner and inner.first <= node.last):
            yield (inner := node)


def _has_crashed(node: Node) -> bool:
    return node.span.failed and not node.graders and node.span.role in ("", "agent") and _is_a_decision(node)


def _is_a_decision(node: Node) -> bool:
    return node is node.agent or any(_brings_in(node, name) for name in _TASK)


def _brings_in(node: Node, name: str) -> bool:
    """A value that only repeats its parent's tells nothing, since baggage stamps it on every span."""
    return node.span.about.get(name) not in (None, node.parent.about.get(name) if node.parent else None)


def _task(node: Node) -> tuple[str | None, ...]:
    return tuple(map(node.about.get, _TASK))
