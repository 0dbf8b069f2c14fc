"""R9: two instrumentations tell of one tool call, in spans of which neither lies beneath the other."""

from collections import defaultdict
from collections.abc import Iterator

from truecount_queries.rules.inputs import dialects
from truecount_queries.rules.traces.pairing import Told, nested
from truecount_queries.rules.traces.tree import Node, nearest_above


def find(tools: list[Node]) -> dict[Node, list[Node]]:
    """Maps each tool span that has twins to all the spans of its tool call. The first stands for them all."""
    if len({node.span.instrumentation for node in tools}) < 2:
        return {}
    alike: defaultdict[tuple[str, bool], list[Node]] = defaultdict(list)
    for node in sorted(tools, key=lambda node: (node.span.start, -node.span.end, node.id)):
        if node.span.tool:
            alike[node.span.tool, node.graders].append(node)
    return {node: call for nodes in alike.values() for call in _calls(nodes) if call[1:] for node in call}


def across_runs(runs: dict[Node, str]) -> list[list[Node]]:
    """Groups the twins that lie in different runs. `runs` gives each span's run.

    Each of a framework's handlers may build a tree of its own, so one tool call can show in several.
    """
    alike: defaultdict[str, list[tuple[Node, int, int, Told]]] = defaultdict(list)
    for node in sorted(runs, key=lambda node: (node.span.start, -node.span.end, runs[node], node.id)):
        if (span := node.span).role == "tool" and span.tool:
            told = Told(frozenset([span.instrumentation, runs[node]]), frozenset([span.tool]), False)
            alike[span.tool].append((node, span.start, span.end, told))
    return [call for its in alike.values() for call in nested(its, by_any_name=False)]


def _calls(nodes: list[Node]) -> list[list[Node]]:
    """Groups one tool's spans, given outermost first, into tool calls."""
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
    """Groups spans by tool call id. Some providers reuse ids, so the nth use pairs with the nth use."""
    turns: defaultdict[tuple[str, str], int] = defaultdict(int)
    calls: defaultdict[tuple[str, int], list[Node]] = defaultdict(list)
    for node in traced:
        if id := node.span.tool_call_id:
            turns[id, node.span.instrumentation] += 1
            calls[id, turns[id, node.span.instrumentation]].append(node)
    yield from calls.values()


def _by_time(calls: dict[Node, list[Node]]) -> Iterator[list[Node]]:
    """Groups the spans of one run by time. A span never joins one above it, whose tool called itself."""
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
    """Pairs the spans of `record_tool` with traced ones by block and order, as their times tell nothing."""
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
