"""The tools that were called beneath a span, as a path such as `search+ > book! > book`."""

from bisect import bisect_left, bisect_right
from itertools import groupby, islice
from operator import attrgetter

from truecount_queries.rules.records import Span, Value
from truecount_queries.rules.traces import tool_twins
from truecount_queries.rules.traces.tree import Node, Tree

MAX_CALLS = 1000  # more tool calls get no path, since every span of a deep trace may be graded
MAX_STEPS = 40
MAX_LATER_TOOLS = 200
MAX_NAME = 100
MAX_ERROR = 300

_position = attrgetter("first")


class Tools(Value, frozen=True):
    path: str = ""
    error: str = ""  # the last error among the tool calls
    under: str = ""  # the span that they lie beneath, as TRACE/SPAN


class ToolIndex:
    __slots__ = ("_known", "_nodes", "_trace_id")

    def __init__(self, trace_id: str, tree: Tree) -> None:
        self._trace_id = trace_id
        self._nodes = _calls_in(tree)
        self._known: dict[tuple[int, int], tuple[str, str]] = {}

    def beneath(self, node: Node) -> Tools | None:
        if not self._nodes:
            return None
        start = bisect_left(self._nodes, node.first, key=_position)
        stop = bisect_right(self._nodes, node.last, key=_position)
        if start == stop:
            return None
        if (start, stop) not in self._known:
            few = stop - start <= MAX_CALLS
            self._known[start, stop] = _read(self._nodes[start:stop]) if few else ("(very many)", "")
        return Tools(*self._known[start, stop], f"{self._trace_id}/{node.id}")


def by_run(tree: Tree) -> dict[Node | None, list[Node]]:
    """The tool calls beneath each outermost agent span, and under None those of the rest of the trace."""
    runs: dict[Node | None, list[Node]] = {}
    for node in _calls_in(tree):
        runs.setdefault(node.agent, []).append(node)
    return runs


def path_of(calls: list[Node]) -> str:
    """A path that is cut short ends with the tools that came only later, so that a grader misses none."""
    steps = _steps(_in_order(calls))
    shown = {step.rstrip("!+") for step in steps[:MAX_STEPS]}
    later = dict.fromkeys(tool for step in steps[MAX_STEPS:] if (tool := step.rstrip("!+")) not in shown)
    return " > ".join([_path(steps), *islice(later, MAX_LATER_TOOLS)])


def _calls_in(tree: Tree) -> list[Node]:
    nodes = [node for node in tree.order if node.span.tool and _is_a_call(node)]
    if nodes and (twins := tool_twins.find(nodes)):
        return [node for node in nodes if node not in twins or node is twins[node][0]]
    return nodes


def _is_a_call(node: Node) -> bool:
    """Says whether a span is an agent's tool call, and not a second instrumentation's copy of its parent."""
    is_copy = node.parent and node.parent.span.tool == node.span.tool
    return node.span.role == "tool" and not (node.graders or is_copy)


def _read(nodes: list[Node]) -> tuple[str, str]:
    calls = _in_order(nodes)
    errors = [call.error for call in calls if call.error]
    return _path(_steps(calls)), errors[-1][:MAX_ERROR] if errors else ""


def _in_order(nodes: list[Node]) -> list[Span]:
    return sorted((node.span for node in nodes), key=lambda call: (call.start, call.end, call.id))


def _steps(calls: list[Span]) -> list[str]:
    names = (call.tool[:MAX_NAME] + "!" * bool(call.failed or call.error) for call in calls)
    return [name + "+" * (len(list(run)) > 1) for name, run in groupby(names)]


def _path(steps: list[str]) -> str:
    return " > ".join(steps[:MAX_STEPS] + ["..."] * (len(steps) > MAX_STEPS))
