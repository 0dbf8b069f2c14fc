"""R5, first step: the span that each grade points at, which may be in another trace."""

from collections.abc import Iterator

from truecount_queries.rules.records import Grade, Place, Pointer
from truecount_queries.rules.traces.calls import CallIndex, Sighting
from truecount_queries.rules.traces.order import Unit
from truecount_queries.rules.traces.tree import Node, Tree

MAX_LINKS = 8


def follow(unit: Unit, own: list[Grade], tree: Tree, calls: list[Sighting]) -> Iterator[tuple[str, Pointer]]:
    """Yields a pointer for each of the unit's grades, after the name of the unit that it points into."""
    graders_calls: CallIndex[Sighting] | None = None
    for grade in own:
        node, traced = tree.node(grade.span_id), False
        if grade.grader_cost and node.graders:
            graders_calls = graders_calls or CallIndex(call for call in calls if call.node.graders)
            traced = bool(graders_calls.count(node))
        onward = node.span.link if grade.follows_link else node.passes_to
        to, span_id, links = _destination(unit.name, tree, node, onward, 0)
        yield to, Pointer(grade, span_id, links, traced)
    for record in unit.forwarded.values():
        if (pointer := record.pointer) and not record.judged:
            node = tree.node(pointer.span_id)
            to, span_id, links = _destination(unit.name, tree, node, node.passes_to, pointer.links)
            yield to, Pointer(pointer.grade, span_id, links, pointer.calls_traced, pointer.last_place)


def _destination(
    here: str, tree: Tree, node: Node, onward: Node | Place | None, links: int
) -> tuple[str, str, int]:
    while isinstance(onward, tuple):
        links += 1
        if links > MAX_LINKS:
            return here, "", links
        if onward[0] != here:
            return *onward, links
        node = tree.node(onward[1])
        onward = node.passes_to
    return here, (onward or node).id, links
