"""R4: the run that each of the agents' calls is in. A row pays for one run's calls at most."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import TypeAlias

from msgspec import Struct
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest

from truecount_queries.rules import keys
from truecount_queries.rules.decisions.description import is_a_graders_call
from truecount_queries.rules.decisions.subjects import Subject
from truecount_queries.rules.records import Description
from truecount_queries.rules.rows import NO_RUN, AgentRun, CallItem
from truecount_queries.rules.traces import loops, tools
from truecount_queries.rules.traces.copies import Copy, Identified
from truecount_queries.rules.traces.repeats import CACHED_AFTER
from truecount_queries.rules.traces.tree import Node

# A run's unit, and its outermost agent span. A call that lies in no span is a run by itself.
_Place: TypeAlias = tuple[Identified, Node | Subject | None]


class Run(Struct, eq=False, gc=False):
    first: Subject
    facts: AgentRun


def agents_copy(call: Subject) -> tuple[Copy, Identified]:
    """Returns the copy that lies in the call's run.

    The earliest may be a gateway's, in a trace of its own that shows no agent and no other call.
    """
    first = call.copies[0]
    if len(call.copies) == 1:
        return first
    until = first[0].sighting.end + CACHED_AFTER
    close = (
        (copy, trace)
        for copy, trace in call.copies
        if copy.sighting.form == "span" and copy.sighting.start <= until and not copy.by_grader
    )
    return max(close, key=_shows_of_its_run, default=first)


def _shows_of_its_run(seen: tuple[Copy, Identified]) -> tuple[bool, bool, bool]:
    copy, trace = seen
    return bool(copy.node.agent), bool(copy.node.within.key), len(trace.copies) > 1


class Runs:
    def __init__(self, items: Mapping[Subject, CallItem]) -> None:
        self.of_call: dict[Subject, Run] = {}
        self._items = items
        self._tool_calls: dict[Identified, dict[Node | None, list[Node]]] = {}
        members: defaultdict[_Place, list[tuple[int, str, Subject, Node]]] = defaultdict(list)
        for call, item in items.items():
            if not is_a_graders_call(call):
                copy, trace = agents_copy(call)
                node = copy.node
                members[trace, node.agent if node.id else call].append((item.start, call.key, call, node))
        for (trace, top), its in members.items():
            its.sort()
            run = Run(its[0][2], self._facts(trace, top, its[0][2], [node for *_, node in its]))
            for _, _, call, _ in its:
                self.of_call[call] = run

    def holding(self, calls: Sequence[Subject]) -> Run | None:
        """The run that all these calls are in, if there is one."""
        run = self.of_call.get(calls[0])
        return run if len(calls) == 1 or all(self.of_call.get(call) is run for call in calls) else None

    def for_row(self, calls: Sequence[Subject], about: Description, *, pays_for_them: bool) -> AgentRun:
        """Only the row that pays for a run's first call describes it, so a new span changes few rows."""
        if not (run := self.holding(calls)):
            return NO_RUN
        facts = run.facts
        if not (pays_for_them and run.first in calls):
            return AgentRun(facts.id, facts.start, facts.looped)
        is_repeated = facts.conversation == about.get("conversation")
        return replace(facts, conversation="") if is_repeated else facts

    def _facts(
        self, trace: Identified, top: Node | Subject | None, first: Subject, nodes: list[Node]
    ) -> AgentRun:
        """`nodes` are the spans of the run's calls, earliest first."""
        if trace not in self._tool_calls:
            self._tool_calls[trace] = tools.by_run(trace.trace.tree)
        tool_calls = None if isinstance(top, Subject) else self._tool_calls[trace].get(top)
        name = top.key if isinstance(top, Subject) else f"{trace.id}/{top.id if top else ''}"
        agent, key, conversation = top.within.agent if isinstance(top, Node) else "", "", ""
        for node in nodes:
            agent, key = agent or node.within.agent, key or node.within.key
            conversation = conversation or node.about.get("conversation", "")
        item, trace_id = self._items[first], keys.trace_of(trace.id) if nodes[0].id else ""
        return AgentRun(
            xxh3_64_intdigest(name.encode()),
            item.start,
            loops.has_looped(tool_calls, nodes) if tool_calls else False,
            agent,
            key,
            conversation,
            tools.path_of(tool_calls) if tool_calls else "",
            "" if trace_id == item.trace_id else trace_id,
        )
