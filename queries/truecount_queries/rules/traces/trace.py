"""All that one unit shows by itself, before it is known what its response ids are."""

from collections import defaultdict
from collections.abc import Callable, Collection
from typing import TypeAlias

from truecount_queries.rules import keys
from truecount_queries.rules.limits import Budget
from truecount_queries.rules.records import Finding, Forwarded, Mention, Pointer, Usage
from truecount_queries.rules.traces.calls import CallIndex, Sighting, find_calls
from truecount_queries.rules.traces.identity import ONE_CALL, Identity, judge
from truecount_queries.rules.traces.order import Unit
from truecount_queries.rules.traces.pointers import follow
from truecount_queries.rules.traces.repeats import sign_runs
from truecount_queries.rules.traces.tree import Tree

# Keyed by the receiving unit, and the record's name there.
Outgoing: TypeAlias = dict[tuple[str, str], Forwarded]
IsMath: TypeAlias = Callable[[Finding], bool]

_NO_USAGE = Usage()


class Trace:
    """One unit's tree, calls and grades. A box is read as a trace that has no spans."""

    __slots__ = (
        "_index",
        "_is_math",
        "_mentions",
        "calls",
        "grades",
        "id",
        "ids",
        "outgoing",
        "own_grades",
        "tree",
        "unit",
    )

    def __init__(self, unit: Unit, is_math: IsMath, budget: Budget) -> None:
        self.id, self.unit = unit.name, unit
        self.tree = Tree(unit.spans, budget)
        self.calls = find_calls(self.tree)
        self.ids = {
            call.usage.response_id for call in self.calls
        }  # the response ids of its calls, and of the grades that stay here
        self.ids.discard("")
        self.own_grades = [grade for span in unit.spans.values() for grade in span.grades]
        self.own_grades += unit.logs.values()
        self.grades: list[Pointer] = []  # the grades that stay here, earliest first
        self.outgoing: Outgoing = {}
        self._is_math = is_math
        self._index: CallIndex[Sighting] | None = None
        self._mentions: dict[str, list[Mention]] | None = None
        for to, pointer in follow(unit, self.own_grades, self.tree, self.calls):
            if to == self.id:
                self.grades.append(pointer)
            else:
                self.forward(self.outgoing, to, pointer)
        if len(self.grades) > 1:
            self.grades.sort(key=earliest_first)
        if self.id.startswith(keys.ID_BOX):
            self.ids = {self.id.removeprefix(keys.ID_BOX)} if unit.forwarded else set()
        elif named := [pointer for pointer in self.grades if pointer.grade.response_id]:
            self._keep_or_box(named)

    def forward(self, outgoing: Outgoing, to: str, pointer: Pointer, *, judged: bool = False) -> None:
        if keys.is_box(to):
            place = (self.id, pointer.span_id) if pointer.span_id else ("", "")
            pointer = Pointer(pointer.grade, "", pointer.links, pointer.calls_traced, place)
        name = f"{pointer.grade.id} {pointer.links} {self.id} {judged:d}"
        outgoing[to, name] = Forwarded(name, pointer, judged)

    def lone_call(self, span_id: str) -> Sighting | None:
        self._index = self._index or CallIndex(call for call in self.calls if not call.node.graders)
        calls = self._index.beneath(self.tree.node(span_id), limit=2)
        return calls[0] if len(calls) == 1 else None

    def takers(self, free: Collection[str]) -> dict[Sighting, Pointer]:
        """Finds the calls with no id that take one from a grade (R5), each with the earliest such grade.

        `free` has the ids that no call has. Only a call that is alone beneath the grade's span can take one.
        """
        takers: dict[Sighting, Pointer] = {}
        for pointer in self.grades:
            if pointer.grade.response_id in free:
                call = self.lone_call(pointer.span_id)
                if call and not call.usage.response_id:
                    takers.setdefault(call, pointer)
        return takers

    def mentions(self) -> dict[str, list[Mention]]:
        """The evidence on whether each id is shared. Grades give some only if no call here has it."""
        if self._mentions is None:
            sign_runs(self.calls)
            found: dict[str, list[Mention]] = defaultdict(list)
            for call in self.calls:
                if response_id := call.usage.response_id:
                    place = self.id + call.node.id
                    found[response_id].append(_mention(call.start, call.end, place, call.usage, call.run))
            free = self.ids - found.keys()
            for pointer in self.grades:
                grade = pointer.grade
                # Which of several ids a call takes depends on other traces, so it is evidence on each.
                lone = self.lone_call(pointer.span_id) if grade.response_id in free else None
                if lone and not lone.usage.response_id:
                    mention = _mention(lone.start, lone.end, self._place(pointer), lone.usage)
                    found[grade.response_id].append(mention)
                if grade.response_id in free and self._is_math(grade.finding):
                    mention = _mention(grade.time, grade.end, self._place(pointer), grade.usage or _NO_USAGE)
                    found[grade.response_id].append(mention)
            self._mentions = found
        return self._mentions

    def identities(self, known: dict[str, Identity]) -> dict[str, Identity]:
        """Judges this unit's ids. `known` has the judgements of those that other units name too."""
        if len(self.ids) == len(self.calls) and known.keys().isdisjoint(self.ids):
            identities = {call.usage.response_id: ONE_CALL for call in self.calls}
            if identities.keys() == self.ids:  # the usual case: each call has an id of its own
                return identities
        mentions = self.mentions()
        return {id: known[id] if id in known else judge(mentions.get(id, ())) for id in self.ids}

    def _keep_or_box(self, named: list[Pointer]) -> None:
        """A grade whose id can mean nothing here goes to the id's box, so batch graders couple no traces."""
        for pointer in named:
            grade = pointer.grade
            if grade.response_id not in self.ids:
                call = self.lone_call(pointer.span_id)
                if grade.usage or (call and not call.usage.response_id):
                    self.ids.add(grade.response_id)
        staying = []
        for pointer in self.grades:
            if (response_id := pointer.grade.response_id) and response_id not in self.ids:
                self.forward(self.outgoing, keys.ID_BOX + response_id, pointer)
            else:
                staying.append(pointer)
        self.grades = staying

    def _place(self, pointer: Pointer) -> str:
        return self.id + pointer.span_id if pointer.span_id else "".join(pointer.last_place)


def earliest_first(pointer: Pointer) -> tuple[int, str, str]:
    return pointer.grade.time, pointer.grade.response_id, pointer.grade.id


def _mention(start: int, end: int, place: str, usage: Usage, run: str | None = None) -> Mention:
    counts = (-1 if count is None else count for count in (usage.input_tokens, usage.output_tokens))
    return Mention(start, end, place, run is not None, run or "", *counts)
