"""Decisions, with what they cost (R9) and how they are described (R12)."""

from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal

from . import reading
from .calls import Calls, Usage
from .forest import Forest
from .grades import find_grades
from .reading import first, money, text
from .subjects import Subjects

DESCRIPTIVE = (
    "decision_type",
    "difficulty",
    "run",
    "layer",
    "deployment",
    "agent_revision",
    "environment_revision",
    "simulator_revision",
)


@dataclass(eq=False)
class Decision:
    """A set of calls, or a span without any. A call that nobody graded is one with no grades."""

    calls: frozenset
    grades: list
    time: int
    description: dict
    cost: Decimal | None
    cost_origin: str | None


class Decisions:
    def __init__(self, records, config):
        self.config = config
        self.forest = Forest(records)
        self.grades = find_grades(records, self.forest, config)
        self.calls = Calls(self.forest, self.grades)
        subjects = Subjects(self.forest, self.calls)
        self.subject = {grade: subjects.of(grade) for grade in self.grades}
        about = defaultdict(list)
        for grade, subject in self.subject.items():
            about[subject.calls or subject.name].append(grade)

        self.of_call = {call: self._single(call, about.pop(frozenset([call]), [])) for call in self.calls.all}
        self.episodes, self.call_less, self.unmatched = [], [], []
        for subject, grades in about.items():
            if isinstance(subject, frozenset):
                self.episodes.append(self._episode(subject, grades))
            elif subject[0] == "span" and subject[1] and any(grade.states_a_decision for grade in grades):
                self.call_less.append(self._call_less(subject[1], grades))
            else:
                self.unmatched.append(self._unmatched(subject, grades))
        self.all = [*self.of_call.values(), *self.episodes, *self.call_less]

    def _single(self, call, grades):
        forest = self.forest
        telling = [grade for grade in grades if call.stand_in or not grade.voided]
        around = [layer for sighting in call.sightings for layer in self._around(sighting)]
        time = call.sightings[0].start
        if call.stand_in:
            time = min(grade.start for grade in grades + call.grades)
            around += [grade.resource for grade in grades]
            around += [sighting.copies[0].resource for sighting in call.sightings]
            call.service = first(text(grade.resource, "service") for grade in grades + call.grades)
        alone_under = [span for span in self._own_spans(telling) if self.calls.under(span) == {call}]
        cost = _first_cost(
            cache_hit=Decimal(0) if call.cache_hit else None,
            call=Usage(call.spans).money("cost"),
            grade=first(money(grade.attributes, "cost") for grade in telling),
            span=first(money(forest.attributes(span), "cost") for span in alone_under),
            failed=Decimal(0) if call.failed else None,
            library=call.usage.money("library_cost") or None,
            prices=call.usage.price(self.config, time),
        )
        description = _describe(telling, around, call.usage.model, call.service)
        return Decision(frozenset([call]), grades, time, description, *cost)

    def _around(self, sighting):
        if sighting.stand_in:
            return self.forest.lineage(sighting.place)
        wrappers = sighting.copies[: [copy.ref for copy in sighting.copies].index(sighting.place)]
        own = [copy.attributes for copy in wrappers]
        return own + self.forest.lineage(sighting.place) + [copy.resource for copy in reversed(wrappers)]

    def _episode(self, calls, grades):
        telling = [grade for grade in grades if not grade.voided]
        spans = self._own_spans(telling)
        in_order = sorted(calls, key=lambda call: self.of_call[call].time)
        parts = [self.of_call[call].cost for call in calls]
        cost = _first_cost(
            span=first(
                money(self.forest.attributes(s), "cost") for s in spans if calls == self.calls.under(s)
            ),
            grade=first(money(grade.attributes, "cost") for grade in telling),
            calls=None if None in parts else sum(parts),
        )
        around = []
        for subject in (self.subject[grade] for grade in telling or grades):
            around += self.forest.lineage(subject.span)
            # A span that has not arrived has no resource, so the earliest call's stands for it.
            if subject.span not in self.forest.spans and subject.found[0].place in self.forest.spans:
                around.append(self.forest.spans[subject.found[0].place].resource)
        model = " + ".join(sorted({call.usage.model for call in calls} - {None}))
        description = _describe(telling, around, model, first(call.service for call in in_order))
        return Decision(calls, grades, self.of_call[in_order[0]].time, description, *cost)

    def _call_less(self, span, grades):
        cost = _first_cost(
            grade=first(money(grade.attributes, "cost") for grade in grades),
            prices=Usage(grades).price(self.config, grades[0].start),
        )
        around = self.forest.lineage(span) + [grade.resource for grade in grades]
        return Decision(frozenset(), grades, grades[0].start, _describe(grades, around), *cost)

    def _unmatched(self, name, grades):
        """No decision, but its graders may have been paid, and that spend needs a description."""
        if name[0] == "id" and name[1] in self.calls.by_id:
            graders_call = self.of_call[self.calls.by_id[name[1]]]
            return Decision(frozenset(), grades, graders_call.time, graders_call.description, None, None)
        description = _describe(grades, [grade.resource for grade in grades])
        return Decision(frozenset(), grades, grades[0].start, description, None, None)

    def _own_spans(self, grades):
        return [self.subject[grade].span for grade in grades if self.subject[grade].span]


def _first_cost(**by_origin):
    return next(((cost, origin) for origin, cost in by_origin.items() if cost is not None), (None, None))


def _describe(grades, around, model=None, service=None):
    layers = [grade.attributes for grade in grades] + around
    labels = {name for layer in layers for name in layer if name.startswith("truecount.label.")}
    description = {
        name.removeprefix("truecount."): first(text(layer, name) for layer in layers)
        for name in (*DESCRIPTIVE, *labels)
    }
    return description | {
        "layer": description["layer"] or "online",
        "agent_revision": first(text(layer, "agent_revision") or text(layer, "version") for layer in layers),
        "model": model or first(reading.model(grade.attributes) for grade in grades),
        "service": service or first(text(grade.resource, "service") for grade in grades),
    }
