"""R5: which calls each grade is about."""

from collections import defaultdict
from collections.abc import Iterator
from decimal import Decimal
from typing import TypeAlias

from msgspec import Struct

from truecount_queries.rules import keys, limits
from truecount_queries.rules.limits import Budget
from truecount_queries.rules.records import Description, Grade, Pointer, Usage
from truecount_queries.rules.traces.calls import CallIndex
from truecount_queries.rules.traces.copies import Copy, Identified, from_grades
from truecount_queries.rules.traces.tools import ToolIndex, Tools
from truecount_queries.rules.traces.tree import Node


class PastLimit(Exception):
    """Some grades are set aside. The message gives the reason, which is reported in their place."""


class Target(Struct):
    key: str
    named: str = ""  # what the grade names, in words, to show if it is unmatched
    span_cost: Decimal | None = None  # what the decision's own span states
    tools: Tools | None = None
    calls: list[str] | None = None  # the keys of its calls, if it is an episode
    span_about: Description | None = None
    is_ambiguous: bool = False
    own: Node | None = None  # the decision's own span, if failed calls lie at or beneath that span
    failure: Copy | None = None  # the first of those failed calls that names a model and is no embedding


Aimed: TypeAlias = tuple[Pointer, Target]


class Finder:
    """Finds calls in one trace."""

    __slots__ = ("_budget", "_keyed_calls", "_runs", "_tools", "calls", "failures", "trace")

    def __init__(self, trace: Identified, budget: Budget) -> None:
        self.trace, self.calls = trace, trace.agents_calls
        self.failures = _first_failures(failed) if (failed := self.calls.failed()) else {}
        self._budget = budget
        self._tools = ToolIndex(trace.id, trace.trace.tree)
        self._runs: dict[Node | None, Target] = {}
        self._keyed_calls: dict[bool, int] = {}

    def tools(self, node: Node) -> Tools | None:
        return self._tools.beneath(node)

    def target(self, copies: list[Copy], own: Node, *, covers: bool = True) -> Target:
        """`own` is the decision's own span. Its cost is the decision's if it covers all these calls."""
        cost = own.span.usage.stated_cost if covers and own.span.usage else None
        members = [copies[0].key] if len(copies) == 1 else sorted({copy.key for copy in copies})
        if len(members) == 1:
            target = Target(members[0], "", cost, self._tools.beneath(own))
        else:
            if cost is not None and any(copy.node is own and copy.sighting.form == "span" for copy in copies):
                cost = None  # the span is itself one of the calls, so the cost is that call's alone
            # A span that never arrives must not take the layer or the deployment with it.
            resource = (own if own.arrived else min(copies, key=earliness).node).span.resource
            about = resource.about | own.about
            self._budget.spend(len(members) + len(about))
            target = Target(keys.of_calls(members), "", cost, self._tools.beneath(own), members, about)
        if own in self.failures:
            target.own, target.failure = own, self.failures[own]
        return target

    def gathered(self, copies: list[Copy], own: Node) -> Target:
        beneath = {copy.key for copy in self.calls.beneath(own)}
        return self.target(copies, own, covers=all(copy.key in beneath for copy in copies))

    def run_around(self, node: Node) -> Target:
        """Returns the whole run around a span (episode scope). It is cached, since every call may ask."""
        if node.agent not in self._runs:
            copies = self.calls.beneath(node.agent) if node.agent else self.calls.all()
            self._runs[node.agent] = self.gathered(copies, self.top_of_run(node))
        return self._runs[node.agent]

    def top_of_run(self, node: Node) -> Node:
        if node.agent:
            return node.agent
        arrived = (span for span in self.trace.trace.tree.order if span.arrived and not span.graders)
        roots = (span for span in arrived if not (span.parent and span.parent.arrived))
        return min(roots, key=lambda root: (root.span.start, root.id), default=node)

    def calls_of_key(self, nodes: list[Node], widened: bool) -> list[Copy]:
        """Returns this trace's calls under a key, given the spans that state the key."""
        if widened not in self._keyed_calls:
            stating = (*self.trace.keyed.values(), *self.trace.conversations.values())
            self._keyed_calls[widened] = sum(
                len(self.calls.all()) if tops is None else sum(map(self.calls.count, tops))
                for tops in (_tops(its, widened) for its in stating)
            )
        if self._keyed_calls[widened] > limits.EPISODE_CALLS:
            raise PastLimit(
                f"the keys of one of its traces reach over {limits.EPISODE_CALLS:,} calls between them"
            )
        tops = _tops(nodes, widened)
        return (
            self.calls.all() if tops is None else [copy for top in tops for copy in self.calls.beneath(top)]
        )


class TraceTargets:
    """The targets of the grades that stay in one unit."""

    def __init__(self, finder: Finder) -> None:
        self.aimed: list[Aimed] = []
        self.by_name: list[Pointer] = []  # grades whose calls may be in any trace
        self._finder, self._trace = finder, finder.trace
        self._known: dict[tuple[Node | None, str, bool], Target] = {}
        self._only_calls: dict[Node, str] = {}
        self._sharing: dict[str, CallIndex[Copy]] | None = None
        self._bare: dict[Node, list[Grade]] = {}
        self._episode_calls = 0
        for pointer in self._trace.grades:
            node = self._trace.trace.tree.node(pointer.span_id)
            target = (self._by_id if pointer.grade.response_id else self._by_span)(pointer, node)
            if target:
                self.aimed.append((pointer, target))
            else:
                self.by_name.append(pointer)

    def decisions_without_calls(self) -> Iterator[Copy]:
        for node, grades in self._bare.items():
            if describing := [grade for grade in grades if grade.usage]:
                key = keys.of_span(self._trace.id, node.id)
                yield Copy(from_grades("none", node, describing), node, False, key)

    def _by_id(self, pointer: Pointer, node: Node) -> Target | None:
        grade = pointer.grade
        if self._trace.identities[grade.response_id].shared:
            if not node.id:
                return _unmatched_shared(*pointer.last_place, grade.response_id)
            question = node, grade.response_id, grade.widened
            if question not in self._known:
                self._known[question] = self._by_shared_id(*question)
            return self._known[question]
        if grade.widened:
            return None
        target = of_response(grade.response_id)
        usage = node.span.usage
        if usage and usage.stated_cost is not None and self._only_call(node) == target.key:
            target.span_cost = usage.stated_cost
        if node in self._finder.failures and self._only_call(node) == target.key:
            target.own, target.failure = node, self._finder.failures[node]
        if tools := self._finder.tools(node):
            first = self._finder.calls.beneath(node, limit=3)  # a call, and perhaps its copies
            target.tools = tools if {copy.key for copy in first} == {target.key} else None
        return target

    def _by_shared_id(self, node: Node, response_id: str, widened: bool) -> Target:
        if self._sharing is None:
            sharing: defaultdict[str, list[Copy]] = defaultdict(list)
            for copy in self._trace.copies:
                if copy.shared_id and not copy.by_grader:
                    sharing[copy.response_id].append(copy)
            self._sharing = {id: CallIndex(copies) for id, copies in sharing.items()}
        copies = self._sharing[response_id].beneath(node) if response_id in self._sharing else []
        if not copies:
            return _unmatched_shared(self._trace.id, node.id, response_id)
        if widened:
            return self._run_around(min(copies, key=earliness).node)
        beneath = self._finder.calls.beneath(node, limit=len(copies) + 1)
        target = self._finder.target(copies, node, covers=beneath == copies)
        if beneath != copies:
            target.own = target.failure = None
        return self._counted(target)

    def _only_call(self, node: Node) -> str:
        """The key of the one call beneath a span, however many copies of it lie there."""
        if node not in self._only_calls:
            copies = self._finder.calls.beneath(node)
            alone = copies and all(copy.key == copies[0].key for copy in copies)
            self._only_calls[node] = copies[0].key if alone else ""
        return self._only_calls[node]

    def _by_span(self, pointer: Pointer, node: Node) -> Target | None:
        grade, calls, trace_id = pointer.grade, self._finder.calls, self._trace.id
        if not node.id:
            if grade.key:
                return None
            if not grade.names_trace:
                return Target(keys.of_span(trace_id, "", grade.id), "no response id, key, trace or span")
            if calls.all():
                return self._run_around(node)  # no agent lies above a missing span, so the run is the trace
            node = self._finder.top_of_run(node)
            if not node.id:
                return Target(keys.of_span(trace_id, ""), f"a trace with no call yet: {trace_id}")
        if grade.scope and grade.widened and (calls.count(node.agent) if node.agent else calls.all()):
            return self._run_around(node)
        if target := self._known.get((node, "", False)):
            return target
        if copies := calls.beneath(node):
            self._known[node, "", False] = target = self._counted(self._finder.target(copies, node))
            return target
        self._bare.setdefault(node, []).append(grade)
        named = f"a span {'with no call' if node.arrived else 'that has not arrived'}: {trace_id}/{node.id}"
        return Target(keys.of_span(trace_id, node.id), named, None, self._finder.tools(node))

    def _run_around(self, node: Node) -> Target:
        if (node.agent, "", True) not in self._known:
            self._known[node.agent, "", True] = self._counted(self._finder.run_around(node))
        return self._known[node.agent, "", True]

    def _counted(self, target: Target) -> Target:
        self._episode_calls += len(target.calls or ())
        if self._episode_calls > limits.EPISODE_CALLS:
            raise PastLimit(f"its graded episodes hold over {limits.EPISODE_CALLS:,} calls between them")
        return target


def of_response(response_id: str) -> Target:
    return Target(keys.of_response(response_id), f"response id {response_id}")


def _first_failures(failed: list[Copy]) -> dict[Node, Copy | None]:
    """Maps each span with failed calls at or beneath it to the earliest that could give its `lead_model`."""
    first: dict[Node, Copy | None] = {}
    for copy in sorted(failed, key=lambda copy: (not _may_lead(copy), earliness(copy))):
        node: Node | None = copy.node
        while node and node not in first:
            first[node], node = copy if _may_lead(copy) else None, node.parent
    return first


def _may_lead(copy: Copy) -> bool:
    usage = copy.sighting.usage
    return bool(usage.model) and not embeds(usage, usage.model)


def embeds(usage: Usage, model: str) -> bool:
    return usage.embeds or "embed" in model.lower()


def _tops(nodes: list[Node], widened: bool) -> list[Node] | None:
    """The spans whose calls a key reaches, none beneath another. None stands for the whole trace."""
    tops: list[Node] = []
    for node in nodes:
        top = node.agent if widened else node
        if top is None:
            return None
        if not tops or top.first > tops[-1].last:
            tops.append(top)
    return tops


def earliness(copy: Copy) -> tuple[int, str]:
    return copy.sighting.start, copy.key


def _unmatched_shared(trace_id: str, span_id: str, response_id: str) -> Target:
    """A shared id identifies nothing, so unmatched grades that name one are told apart by their span."""
    return Target(keys.of_span(trace_id, span_id, response_id), f"shared response id {response_id}")
