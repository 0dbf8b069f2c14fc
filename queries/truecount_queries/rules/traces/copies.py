"""A unit once its ids are judged: which call each sighting is a copy of (R4), and stand-ins (R5)."""

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce

import msgspec
from msgspec import Struct

from truecount_queries.rules import keys
from truecount_queries.rules.inputs.usage import merged
from truecount_queries.rules.records import Grade, Pointer, Span, Usage
from truecount_queries.rules.traces import added_costs, early_crashes, stray_tools, twins
from truecount_queries.rules.traces.calls import CallIndex, Sighting
from truecount_queries.rules.traces.identity import ONE_CALL, Identity
from truecount_queries.rules.traces.trace import Outgoing, Trace, earliest_first
from truecount_queries.rules.traces.tree import Node


class Copy(Struct, eq=False, gc=False):
    sighting: Sighting
    node: Node
    failed: bool
    key: str  # the key of the call that this is a copy of
    response_id: str = ""
    shared_id: bool = False
    cache_hit: bool = False
    joined_as: str = ""  # `twin`, `recorded` or `replay`, if it took another copy's key for that reason
    twins: "tuple[Copy, ...]" = ()  # the copies that have been joined to it
    costs: tuple[added_costs.Paid, ...] = ()  # the other costs that are paid with it (R9)
    ceded: bool = False  # it lies outside a grader's span, but is a copy of that grader's call

    @property
    def by_grader(self) -> bool:
        return self.sighting.form in ("span", "no_call") if self.node.graders else self.ceded

    @property
    def is_nameless(self) -> bool:
        """Says whether the call has no response id, or only a shared one."""
        return (self.shared_id or not self.response_id) and self.sighting.form == "span"


class Identified:
    """A unit with its response ids judged. It serves only one count, which may change its copies' keys."""

    __slots__ = (
        "agents_calls",
        "alike",
        "conversations",
        "copies",
        "couplings",
        "grades",
        "id",
        "identities",
        "keyed",
        "meeting_places",
        "outgoing",
        "paid_tools",
        "trace",
    )

    def __init__(self, trace: Trace, known: dict[str, Identity]) -> None:
        self.id, self.trace = trace.id, trace
        self.identities = trace.identities(known)
        self.couplings: set[str] = set()  # the names through which other units bear on its count
        self.copies = self._copies()
        self.alike = twins.join_within(self.copies)
        self.meeting_places = twins.meeting_places(self.alike)
        self.keyed: dict[str, list[Node]] = {}  # the spans that state each key
        self.conversations: dict[str, list[Node]] = {}
        has_costs = has_errors = False
        for node in trace.tree.order:
            span = node.span
            has_costs = has_costs or span.cost is not None
            has_errors = has_errors or span.failed
            if span.key and not node.graders:
                self.keyed.setdefault(span.key, []).append(node)
                self.couplings.add(keys.KEY_BOX + span.key)
            conversation = span.about.get("conversation") or span.resource.about.get("conversation")
            if conversation and not node.graders:
                self.conversations.setdefault(conversation, []).append(node)
                self.couplings.add(keys.KEY_BOX + conversation)
        if has_costs:
            self._add_costs()
        if has_errors:
            self._add_crashes()
        self.paid_tools = stray_tools.PaidTools(trace, self.copies) if has_costs else None
        self.agents_calls = self._agents_calls()
        self.outgoing: Outgoing = {}
        self.grades = self._box_grades() if keys.is_box(self.id) else self._staying_grades()

    def cede(self, copies: set[Copy]) -> None:
        """Hands these copies to a grader, which takes them out of the agents' decisions and costs."""
        self.copies = [copy for copy in self.copies if copy.sighting.form != "no_call"]
        for copy in self.copies:
            copy.ceded, copy.costs, copy.failed = copy in copies, (), copy.sighting.failed
        self._add_costs()
        self._add_crashes()
        self.agents_calls = self._agents_calls()

    def runs_with_nameless_calls(self) -> Iterator[list[Copy]]:
        """Yields each run that has both an id that is not shared, and a call that no id identifies."""
        if self.identities and any(copy.shared_id or not copy.response_id for copy in self.copies):
            self.trace.mentions()  # this gives each call its run's signature
            runs: defaultdict[Node | None, list[Copy]] = defaultdict(list)
            for copy in self.copies:
                if copy.sighting.run and not copy.node.graders:
                    runs[copy.node.agent].append(copy)
            for run in runs.values():
                named = any(copy.sighting.usage.response_id and not copy.shared_id for copy in run)
                if named and any(copy.is_nameless for copy in run):
                    yield run

    def _agents_calls(self) -> CallIndex[Copy]:
        return CallIndex([copy for copy in self.copies if copy.node.id and not copy.by_grader])

    def _copies(self) -> list[Copy]:
        trace = self.trace
        free = {id for id, identity in self.identities.items() if not identity.called}
        if not free:
            return [self._copy(call, call.usage.response_id) for call in trace.calls]
        taken = {call: pointer.grade.response_id for call, pointer in trace.takers(free).items()}
        copies = [self._copy(call, taken.get(call, call.usage.response_id)) for call in trace.calls]
        describing: defaultdict[tuple[str, str], list[Grade]] = defaultdict(list)
        for pointer in trace.grades:
            if pointer.grade.response_id in free and pointer.grade.usage:
                describing[pointer.grade.response_id, pointer.span_id].append(pointer.grade)
        for (response_id, span_id), grades in describing.items():
            call = trace.lone_call(span_id)
            # A shared id with no span to seek it beneath stands for nothing.
            if (not call or taken.get(call) != response_id) and (
                span_id or not self.identities[response_id].shared
            ):
                copies.append(
                    self._copy(from_grades("stand_in", trace.tree.node(span_id), grades), response_id)
                )
        return copies

    def _add_costs(self) -> None:
        held: defaultdict[Copy | Node, list[added_costs.Paid]] = defaultdict(list)
        for paid, holder in added_costs.with_their_calls(self.trace.tree, self.copies):
            held[holder].append(paid)
        for holder, costs in held.items():
            if isinstance(holder, Node):
                span = min((paid.node.span for paid in costs), key=lambda its: (its.start, its.id))
                holder = self._add_no_call(holder, span)
            # An episode leaves failed calls out, and would lose these costs with them.
            holder.costs, holder.failed = tuple(costs), False

    def _add_crashes(self) -> None:
        """R10: gives a decision that crashed before any call something to be counted and graded by."""
        for node in early_crashes.find(self.trace.tree, self._agents_calls()):
            self._add_no_call(node, node.span)

    def _add_no_call(self, node: Node, span: Span) -> Copy:
        place = Sighting(node, span.start, span.end, False, Usage(), span.resource.service, "no_call")
        self.copies.append(copy := Copy(place, node, False, keys.of_span(self.id, node.id)))
        return copy

    def _copy(self, call: Sighting, response_id: str) -> Copy:
        identity = self.identities.get(response_id)
        if not identity or identity.shared:
            key = keys.of_span(self.id, call.node.id, "" if call.form == "span" else response_id)
            return Copy(call, call.node, call.failed, key, response_id, bool(identity))
        if identity is not ONE_CALL and identity.is_cache_hit(call.start, call.run):
            if call.run:  # a run that has only graders' calls has no signature
                self.couplings.add(keys.of_run(call.run))
            key = keys.of_cache_hit(response_id, call.run or self.id)
            return Copy(call, call.node, call.failed, key, response_id, False, True)
        self.couplings.add(keys.ID_BOX + response_id)
        return Copy(call, call.node, call.failed, keys.of_response(response_id), response_id)

    def _box_grades(self) -> list[Pointer]:
        records = self.trace.unit.forwarded.values()
        grades = sorted((record.pointer for record in records if record.pointer), key=earliest_first)
        if grades and not any(identity.shared for identity in self.identities.values()):
            self.couplings.add(self.id)
        return grades

    def _staying_grades(self) -> list[Pointer]:
        """Returns the grades that stay here, and sends the rest to the box of their id or key."""
        staying = []
        shared_here = {copy.response_id for copy in self.copies if copy.shared_id}
        for pointer in self.trace.grades:
            grade, box = pointer.grade, ""
            if grade.response_id:
                box = keys.ID_BOX + grade.response_id
                if box in self.couplings or (pointer.span_id and grade.response_id in shared_here):
                    box = ""
            elif grade.key and not self.agents_calls.count(self.trace.tree.node(pointer.span_id)):
                box = keys.KEY_BOX + grade.key
            if box:
                self.trace.forward(self.outgoing, box, pointer, judged=True)
            else:
                staying.append(pointer)
        return staying


def from_grades(form: str, node: Node, grades: list[Grade]) -> Sighting:
    """Makes a sighting from grades that describe a decision, given earliest first.

    A cost that they state is left out, because R9 takes it from the grades themselves.
    """
    usage = reduce(merged, (grade.usage for grade in grades if grade.usage))
    first, usage = grades[0], msgspec.structs.replace(usage, stated_cost=None)
    resource = first.resource
    return Sighting(node, first.time, first.end, False, usage, resource.service, form, (), resource.about)
