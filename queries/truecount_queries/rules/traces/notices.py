"""What was lost or altered before it reached us, and what the rules could make nothing of."""

from collections import Counter
from collections.abc import Iterator

from truecount_queries.rules import keys
from truecount_queries.rules.records import Description, Resource
from truecount_queries.rules.rows import Row
from truecount_queries.rules.traces.calls import CallIndex
from truecount_queries.rules.traces.trace import Trace
from truecount_queries.rules.traces.tree import Node

MAX_NAMES = 8


def notices(trace: Trace) -> Iterator[Row]:
    """Yields a row for each kind of notice. The earliest record that has a notice describes them all."""
    noted: list[tuple[int, str, Resource, Description, dict[str, int]]] = []
    unread = []
    for node in trace.tree.order:
        span = node.span
        if span.notices:
            noted.append((span.start, node.id, span.resource, node.about, span.notices))
        if span.unread:
            unread.append(node)
    for grade in trace.own_grades:
        if grade.altered or grade.untimed:
            its = {"altered_by_signoz": int(grade.altered), "impossible_times": int(grade.untimed)}
            noted.append((grade.time, grade.name, grade.resource, grade.about, its))
    if unread := unread and _not_accounted_for(unread, trace):
        noted += [(n.span.start, n.id, n.span.resource, n.about, {"unread_usage": 1}) for n in unread]
    if noted:
        time, _, resource, about, _ = min(noted, key=lambda its: its[:2])
        about = resource.about | about | {"service": resource.service}
        names = sorted({name for node in unread for name in node.span.unread.split(",")})
        for name, times in sum((Counter(its[-1]) for its in noted), Counter[str]()).items():
            note = ", ".join(names[:MAX_NAMES]) if name == "unread_usage" else f"trace {trace.id}"
            yield Row(time, keys.of_span(trace.id, name), "notice", about, hint=name, note=note, times=times)


def _not_accounted_for(nodes: list[Node], trace: Trace) -> list[Node]:
    """Keeps the spans whose unread usage is worth reporting.

    A span that has a grade, or a call with usage at, beneath or just above it, most likely only repeats that.
    """
    calls = CallIndex(call for call in trace.calls if call.usage.above_zero)
    return [
        node
        for node in nodes
        if not (node.span.grades or calls.count(node))
        and not (node.parent and node.parent.span.usage and node.parent.span.usage.above_zero)
    ]
