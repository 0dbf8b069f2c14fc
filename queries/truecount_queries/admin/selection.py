"""What an erasure takes: the spans that a value describes, all beneath them, and the grades about them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from truecount_queries.rules import keys
from truecount_queries.rules.count import count
from truecount_queries.rules.decisions import costs
from truecount_queries.rules.decisions.subjects import Subject, Subjects
from truecount_queries.rules.decisions.targets import Aimed
from truecount_queries.rules.limits import Budget
from truecount_queries.rules.records import Grade, Resource
from truecount_queries.rules.traces.copies import Copy, Identified
from truecount_queries.rules.traces.trace import Trace
from truecount_queries.rules.traces.tree import Node


@dataclass(frozen=True)
class Selector:
    field: str  # service, run, trace, key or label.NAME
    value: str

    @property
    def is_label(self) -> bool:
        return self.field.startswith("label.")

    def verdict(self, *descriptions: Mapping[str, str]) -> bool | None:
        """Says whether the first description that states the field has the value. None if none states it."""
        if self.field == "key" and _first("conversation", descriptions) == self.value:
            return True  # a conversation serves as a key
        stated = _first(self.field, descriptions)
        return None if stated is None else stated == self.value


class Entry(NamedTuple):
    # A `trace`, `span`, `log` or `grade` is erased by its id. A `response_id` or `key` erases all that names
    # it. A `call`, `decision` or `cost` is only for the preview; a cost has a subject's key and an amount.
    what: str
    trace: str
    id: str


class Selection:
    """What a selector erases from some units. They must include all the units that they are coupled to."""

    def __init__(self, units: list[Identified], selector: Selector) -> None:
        self._units = units
        self._selector = selector
        self._subjects = Subjects(units, Budget(), with_replaced=True).by_key.values()
        self._ids: set[str] = set()  # the ids of what is erased: a trace id plus a span id, or a grade's id
        self._take_described_calls()
        self._mark_all()
        self._take_parts_of_calls()
        self._mark_all()
        self._erased_services = {
            node.span.resource.shares_keys_with or node.span.resource.service
            for unit in units
            for node in unit.trace.tree.order
            if self._has(unit.trace, node)
        }
        self._take_grades_about(self._gone())
        self._mark_all()  # again, to take the graders' spans whose grades are now all erased

    def other_units(self) -> set[str]:
        """Returns the missing units that may hold a grade to erase.

        The selection is not whole without them.
        """
        grades = [grade for grade in self._grades() if grade.id in self._ids]
        wanted = {grade.unit for grade in grades} | {
            keys.KEY_BOX + grade.key for grade in grades if grade.key
        }
        return wanted - {unit.id for unit in self._units}

    def entries(self) -> Iterator[Entry]:
        for unit in self._units:
            yield from self._entries_of(unit.trace)
        yield from (Entry("key", "", key) for key in self._erased_keys())
        for subject in self._gone():
            for copy, _ in subject.copies[:1]:
                yield Entry("call", "", subject.key)
                if copy.response_id and not (copy.shared_id or copy.cache_hit):
                    yield Entry("response_id", "", copy.response_id)
        for subject in self._subjects:
            if subject.grades and all(pointer.grade.id in self._ids for pointer, _ in subject.grades):
                yield Entry("decision", "", subject.key)
            if usd := self._erased_costs(subject):
                yield Entry("cost", subject.key, f"{usd:f}")

    def _erased_costs(self, subject: Subject) -> Decimal:
        """Adds up a subject's erased costs other than calls: tools, outcomes and graders' fees."""
        added = (item for item in costs.going_with(subject) if item.trace_id + item.span_id in self._ids)
        staying = [aimed for aimed in subject.grades if aimed[0].grade.id not in self._ids]
        return sum(item.usd or 0 for item in added) + _cost_of(subject.grades) - _cost_of(staying)

    def _take_described_calls(self) -> None:
        """Selects the calls that have the value, even if only through a grade or their episode."""
        field, value = self._selector.field, self._selector.value
        rows = count(self._units, Budget()) if field != "service" else ()
        described = {item.id for row in rows if row.about.get(field) == value for item in row.items}
        for subject in self._subjects:
            for copy, own in self._copies(subject):
                if copy[0].node.id and (own or (own is None and subject.key in described)):
                    self._ids.add(copy[1].id + copy[0].node.id)

    def _take_parts_of_calls(self) -> None:
        """Selects the wrappers and the tools' costs of the selected calls.

        Left behind, a wrapper would become the call, and the costs would be paid with another call.
        """
        for unit in self._units:
            trace, above_staying = unit.trace, set[Node | None]()
            staying = {call.node for call in trace.calls if not self._has(trace, call.node)}
            for node in reversed(trace.tree.order):
                if node in staying or node in above_staying:
                    above_staying.update((node, node.parent))
            for copy in [copy for copy in unit.copies if self._has(trace, copy.node)]:
                for node in (*_wrappers(copy, trace), *(its for paid in copy.costs for its in paid.spans)):
                    if node not in above_staying and self._verdict_on(node) is not False:
                        self._ids.add(trace.id + node.id)

    def _copies(self, call: Subject) -> Iterator[tuple[tuple[Copy, Identified], bool | None]]:
        """Yields each copy of a call, and whether it has the value.

        A cached call may have served several customers, so each copy goes by its own trace's grades.
        """
        nearby = defaultdict(list)
        for pointer, _ in call.grades:
            nearby[pointer.grade.unit].append(pointer.grade.about)
        for copy, unit in call.copies:
            sighting = copy.sighting
            own = self._selector.verdict({"service": sighting.service}, sighting.about, *nearby[unit.id])
            yield (copy, unit), own

    def _mark_all(self) -> None:
        for unit in self._units:
            self._mark(unit.trace)

    def _mark(self, trace: Trace) -> None:
        selector, ids = self._selector, self._ids
        whole = selector == Selector("trace", trace.id)
        carried: defaultdict[str, list[Grade]] = defaultdict(list)
        for grade in trace.own_grades:
            carried[_lies_on(grade)].append(grade)
            resource = _of_resource(grade.resource) if grade.carrier == "log" else {}
            if whole or selector.verdict(_of_grade(grade), resource):
                ids.add(grade.id)
        spent = self._spent_graders(trace, carried)
        for node in trace.tree.order:
            own = self._verdict_on(node)
            if (
                whole
                or own
                or node in spent
                or (own is None and node.parent and self._has(trace, node.parent))
            ):
                ids.add(trace.id + node.id)
            if self._has(trace, node):
                ids.update(
                    grade.id for grade in carried[node.id] if selector.verdict(_of_grade(grade)) is not False
                )

    def _verdict_on(self, node: Node) -> bool | None:
        # A conversation serves as a key.
        span, selector = node.span, self._selector
        names_it = (span.resource.about | span.about).get("conversation") == selector.value
        key = selector.value if names_it and not span.key else span.key
        return selector.verdict({"key": key}, node.about, _of_resource(span.resource))

    def _has(self, trace: Trace, node: Node) -> bool:
        return trace.id + node.id in self._ids

    def _spent_graders(self, trace: Trace, carried: Mapping[str, list[Grade]]) -> set[Node]:
        """Finds the graders' spans that link to an erased span, or whose grades are all erased."""
        fates: defaultdict[Node | None, set[bool]] = defaultdict(set)
        for node in reversed(trace.tree.order):
            fates[node].update(grade.id in self._ids for grade in carried.get(node.id, ()))
            fates[node.parent] |= fates[node]
        return {
            node
            for node in trace.tree.order
            if node.span.is_grader and (fates[node] == {True} or "".join(node.span.link or "?") in self._ids)
        }

    def _gone(self) -> list[Subject]:
        """Returns the calls whose copies are all erased, and the episodes whose calls all are."""
        calls = {
            subject
            for subject in self._subjects
            if subject.copies
            and all(own or unit.id + copy.node.id in self._ids for (copy, unit), own in self._copies(subject))
            and all(
                self._has(unit.trace, node)
                for copy, unit in subject.copies
                for node in _wrappers(copy, unit.trace)
            )
        }
        return [
            *calls,
            *(subject for subject in self._subjects if subject.calls and calls.issuperset(subject.calls)),
        ]

    def _take_grades_about(self, gone: list[Subject]) -> None:
        self._ids.update(pointer.grade.id for subject in gone for pointer, _ in subject.grades)
        for unit in self._units:
            arrived = (record.pointer for record in unit.trace.unit.forwarded.values() if record.pointer)
            self._ids.update(
                [its.grade.id for its in arrived if its.span_id and unit.id + its.span_id in self._ids]
            )
        erased_keys = self._erased_keys()
        naming = [grade for grade in self._grades() if grade.key in erased_keys and not grade.response_id]
        self._ids.update(grade.id for grade in naming if not self._is_anothers(grade))

    def _is_anothers(self, grade: Grade) -> bool:
        """Says whether a grade is another customer's or another service's, who may use the same key."""
        if grade.key_service and grade.key_service not in self._erased_services:
            return True
        stated = grade.about, grade.resource.about
        return self._selector.is_label and self._selector.verdict(*stated) is False

    def _erased_keys(self) -> set[str]:
        """Returns the keys that only erased records state.

        An erased grade's key counts only when erasing by a label: it belongs to the customer, not to the
        sender.
        """
        going = {grade.key for grade in self._grades() if self._selector.is_label and grade.id in self._ids}
        staying = {""}
        for unit in self._units:
            for node in unit.trace.tree.order:
                if self._has(unit.trace, node):
                    going.add(node.span.key)
                if not node.graders:
                    stated = (
                        node.span.key,
                        (node.span.resource.about | node.span.about).get("conversation", ""),
                    )
                    (going if self._has(unit.trace, node) else staying).update(stated)
        return going - staying

    def _grades(self) -> Iterator[Grade]:
        """Yields the units' own grades, and those that were forwarded to them."""
        for unit in self._units:
            yield from (
                record.pointer.grade for record in unit.trace.unit.forwarded.values() if record.pointer
            )
            yield from unit.trace.own_grades

    def _entries_of(self, trace: Trace) -> Iterator[Entry]:
        taken = {node.id for node in trace.tree.order if node.arrived and self._has(trace, node)}
        own = trace.own_grades
        grades = [grade for grade in own if grade.id in self._ids or _lies_on(grade) in taken]
        if not taken and not grades:
            return
        yield from (Entry("grade", trace.id, grade.id) for grade in grades)
        anothers = any(
            self._selector.verdict({"key": span.key}, span.about, _of_resource(span.resource)) is False
            for span in trace.unit.spans.values()
            if span.id not in taken
        )
        paid = [call.node for call in trace.calls] + [node for node in trace.tree.order if node.span.cost]
        is_whole = keys.trace_of(trace.id) and all(node.id in taken for node in paid)
        if anothers or len(grades) < len(own) or not is_whole:
            for name in taken:
                yield Entry("log" if trace.unit.spans[name].logged else "span", trace.id, trace.id + name)
        elif trace.tree.nodes.keys() - {""}:
            yield Entry("trace", trace.id, trace.id)


def _first(field: str, descriptions: Iterable[Mapping[str, str]]) -> str | None:
    return next(filter(None, (about.get(field) for about in descriptions)), None)


def _wrappers(copy: Copy, trace: Trace) -> list[Node]:
    return [trace.tree.node(span.id) for how, span in copy.sighting.related if how == "wrapper"]


def _cost_of(grades: list[Aimed]) -> Decimal:
    fees = sum((amount for amount, _ in costs.fees(grades)), costs.ZERO)
    return fees + sum(item.usd or 0 for item in costs.of_outcomes(grades))


def _lies_on(grade: Grade) -> str:
    """Returns the span that carries a grade. An event may point at no span, but its name has the id."""
    return grade.name.partition(".")[0] if grade.carrier == "event" else grade.span_id


def _of_grade(grade: Grade) -> dict[str, str]:
    return grade.about | {"key": grade.key}


def _of_resource(resource: Resource) -> dict[str, str]:
    return resource.about | {"service": resource.service, "key": resource.key}
