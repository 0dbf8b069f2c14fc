"""R9: two instrumentations tell of one tool call, in spans of which neither lies beneath the other."""

from collections import defaultdict
from collections.abc import Iterator

from truecount_queries.rules.inputs import dialects
from truecount_queries.rules.traces.pairing import Told, nested
from truecount_queries.rules.traces.tree import Node, nearest_above


def find(tools: list[Node]) -> dict[Node, list[Node]]:
    """Each of these spans that has twins, with all of its call's spans. The first stands for the call."""
    if len({node.span.instrumentation for node in tools}) < 2:
        return {}
    alike: defaultdict[tuple[str, bool], list[Node]] = defaultdict(list)
    for node in sorted(tools, key=lambda node: (node.span.start, -node.span.end, node.id)):
        if node.span.tool:
            alike[node.span.tool, node.graders].append(node)
    return {node: call for nodes in alike.values() for call in _calls(nodes) if call[1:] for node in call}


def across_runs(runs: dict[Node, str]) -> list[list[Node]]:
    """Each handler of a framework may build a tree of its own. `runs` names each span's tree."""
    alike: defaultdict[str, list[tuple[Node, int, int, Told]]] = defaultdict(list)
    for node in sorted(runs, key=lambda node: (node.span.start, -node.span.end, runs[node], node.id)):
        if (span := node.span).role == "tool" and span.tool:
            told = Told(frozenset([span.instrumentation, runs[node]]), frozenset([span.tool]), False)
            alike[span.tool].append((node, span.start, span.end, told))
    return [call for its in alike.values() for call in nested(its, by_any_name=False)]


def _calls(nodes: list[Node]) -> list[list[Node]]:
    """Of one tool's spans, outermost first."""
    traced = [node for node in nodes if not _is_recorded(node)]
    calls = {node: [node] for node in traced}
    for join in (_by_id, _by_time):
        for first, *others in list(join(calls)):
            for other in others:
                calls[first] += calls.pop(other)
    _add_recorded(calls, [node for node in nodes if _is_recorded(node)])
    # A span within a run stands for the call, so that a grade on the run keeps its cost.
    return [sorted(call, key=lambda node: (_is_recorded(node), not node.agent)) for call in calls.values()]


def _by_id(traced: dict[Node, list[Node]]) -> Iterator[list[Node]]:
    """Some providers use an id again, so each instrumentation's nth span with it is the nth call."""
    turns: defaultdict[tuple[str, str], int] = defaultdict(int)
    calls: defaultdict[tuple[str, int], list[Node]] = defaultdict(list)
    for node in traced:
        if id := node.span.tool_call_id:
            turns[id, node.span.instrumentation] += 1
            calls[id, turns[id, node.span.instrumentation]].append(node)
    yield from calls.values()


def _by_time(calls: dict[Node, list[Node]]) -> Iterator[list[Node]]:
    """Only within a run, and never with a span above: that one's tool has called itself."""
    tools: set[Node | None] = {node for call in calls.values() for node in call}
    known: dict[Node, Node | None] = {}
    beside: defaultdict[tuple[Node | None, ...], list[tuple[Node, int, int, Told]]] = defaultdict(list)
    for node, call in calls.items():
        span, who = node.span, frozenset(its.span.instrumentation for its in call)
        told = Told(who, frozenset([span.tool]), bool(span.tool_call_id))
        beside[node.agent, nearest_above(node, tools, known)].append((node, span.start, span.end, told))
    for its in beside.values():
        yield from nested(its, by_any_name=False)


def _add_recorded(calls: dict[Node, list[Node]], recorded: list[Node]) -> None:
    """What the SDK records by hand may come at any time, so only its decision and its turn can tell."""
    blocks = {node.parent for node in recorded}
    known: dict[Node, Node | None] = {}
    waiting: defaultdict[Node | None, list[Node]] = defaultdict(list)
    for node in reversed(calls):
        if block := nearest_above(node, blocks, known):
            waiting[block].append(node)
    for node in recorded:
        if traced := waiting[node.parent]:
            calls[traced.pop()].append(node)


def _is_recorded(node: Node) -> bool:
    return node.span.instrumentation == dialects.SDK_SCOPE
