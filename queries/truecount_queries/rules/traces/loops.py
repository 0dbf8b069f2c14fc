"""Whether a run looped: its model asked for the same tools, turn after turn."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from truecount_queries.rules.traces.tree import Node, Within

REPEATS = 5
LONGEST_CYCLE = 3  # in turns


def has_looped(tool_calls: Sequence[Node], model_calls: Sequence[Node]) -> bool:
    """Each agent's turns are read apart, since agents that work side by side may well use the same tool."""
    if min(len(tool_calls), len(model_calls)) < REPEATS:
        return False
    steps: defaultdict[Within | None, list[tuple[int, str]]] = defaultdict(list)
    for nodes, are_tools in ((model_calls, False), (tool_calls, True)):
        for node in nodes:
            asker = node.parent.within if node.parent else None
            steps[asker].append((node.span.start, node.span.tool if are_tools else ""))
    return any(_repeats(_turns(its)) for its in steps.values())


def _turns(steps: list[tuple[int, str]]) -> list[frozenset[str]]:
    """The tools that were called between one model call and the next. A model call has no name here."""
    names = (name for _, name in sorted(steps))
    return [frozenset(tools) for are_tools, tools in groupby(names, key=bool) if are_tools]


def _repeats(turns: list[frozenset[str]]) -> bool:
    for cycle in range(1, LONGEST_CYCLE + 1):
        alike = 0  # how many turns in a row equal the one a cycle before
        for earlier, later in zip(turns, turns[cycle:], strict=False):
            alike = alike + 1 if earlier == later else 0
            if alike == cycle * (REPEATS - 1):
                return True
    return False
