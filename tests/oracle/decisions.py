"""Decisions, with what they cost (R9) and how they are described (R12)."""

from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal

from . import other_costs, reading
from .calls import Calls, Usage
from .forest import Forest
from .grades import find_grades
from .reading import UNREADABLE, first, lower, money, text
from .subjects import Subjects

DESCRIPTIVE = (
    "decision_type",
    "difficulty",
    "conversation",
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
    calls_cost: Decimal | None
    cost_origin: str | None
    other_costs: list = field(default_factory=list)
    tokens: dict = field(default_factory=dict)
    untraced: bool = False  # other costs are all that it has

    @property
    def states_a_cost(self):
        return self.cost_origin in ("span", "grade")

    @property
    def cost(self):
        unknown = self.untraced or self.calls_cost is None or UNREADABLE in self.other_costs
        return None if unknown else self.calls_cost + sum(self.other_costs)


class Decisions:
    def __init__(self, records, config):
        self.config = config
        self.forest = Forest(records)
        self.grades = find_grades(records, self.forest, config)
        self.calls = Calls(self.forest, self.grades)
        subjects = Subjects(self.forest, self.calls, config, self.grades)
        self.subject = {grade: subjects.of(grade) for grade in self.grades}
        about = defaultdict(list)
        for grade, subject in self.subject.items():
            about[subject.calls or subject.name].append(grade)

        self.of_call = {call: self._single(call, about.pop(frozenset([call]), [])) for call in self.calls.all}
        self.episodes, self.call_less, self.unmatched = [], {}, []
        for subject, grades in about.items():
            if isinstance(subject, frozenset):
                self.episodes.append(self._episode(subject, grades))
            elif subject[0] == "span" and subject[1] and any(grade.states_a_decision for grade in grades):
                self.call_less[self._call_less(subject[1], grades)] = subject[1]
            else:
                self.unmatched.append(self._unmatched(subject, grades))
        self.all = [*self.of_call.values(), *self.episodes, *self.call_less]
        for decision in self.all:
            inside = [self.of_call[call] for call in decision.calls if len(decision.calls) > 1]
            inside += [episode for episode in self.episodes if episode.calls < decision.calls]
            for its in (decision, *inside):
                decision.other_costs += other_costs.of_grades(its.grades)
            for call in decision.calls:
                decision.other_costs += self.calls.costs_with(call)
            if decision.cost_origin == "calls" or (inside and not decision.cost_origin):
                self._keep_inner_costs(decision, inside)
            decision.untraced = (
                {self.of_call[call].cost_origin for call in decision.calls} == {"no_call"}
                and not any(its.states_a_cost for its in (decision, *inside))
                and not any(isinstance(amount, other_costs.OfAModel) for amount in decision.other_costs)
            )

    def spans_over_failures(self, calls, grades):
        """The own spans of these grades' decision, where it would hold the failed calls but for R5."""
        return [
            span
            for grade in grades
            if (span := self.subject[grade].span) and self.calls.failures_under(span)
            if not grade.id
            or lower(grade.attributes, "scope") == "episode"
            or self.calls.under(span) == calls
        ]

    def _failed_first(self, calls, grades, times):
        """The model of a failed call that came before any other was chosen."""
        spans = self.spans_over_failures(calls, grades)
        failures = [
            s for span in spans for s in self.calls.failures_under(span) if s.usage.model and not s.embeds
        ]
        chosen = [time for call, time in times.items() if call.usage.model and not call.sightings[0].embeds]
        earliest = min(failures, key=lambda s: s.start, default=None)
        return earliest.usage.model if earliest and all(earliest.start < time for time in chosen) else None

    def known_cost(self, calls):
        return sum(self.of_call[call].calls_cost or 0 for call in calls)

    def _keep_inner_costs(self, episode, inside):
        left, parts = set(episode.calls), []
        for inner in sorted(inside, key=lambda its: -len(its.calls)):
            if len(inner.calls) > 1 and inner.states_a_cost and inner.calls <= left:
                left -= inner.calls
                stated = inner.calls_cost
                parts.append(None if stated is None else max(stated, self.known_cost(inner.calls)))
        parts += [self.of_call[call].calls_cost for call in left]
        episode.calls_cost = None if None in parts else sum(parts)

    def _single(self, call, grades):
        telling = [grade for grade in grades if call.stand_in or not grade.voided]
        around = [layer for sighting in call.sightings for layer in self._around(sighting)]
        time = call.sightings[0].start
        if call.stand_in:
            time = min(grade.start for grade in grades + call.grades)
            around += [grade.resource for grade in grades]
            around += [sighting.copies[0].resource for sighting in call.sightings]
            call.service = first(text(grade.resource, "service") for grade in grades + call.grades)
        if call.no_call:
            around += [grade.resource for grade in telling]
        usage = Usage([g for g in telling if g.states_a_decision]) if call.no_call else call.usage
        alone_under = [span for span in self._own_spans(telling) if self.calls.under(span) == {call}]
        cost = _first_cost(
            cache_hit=Decimal(0) if call.cache_hit else None,
            call=Usage(call.spans).money("cost"),
            grade=first(money(grade.attributes, "cost") for grade in telling),
            span=first(map(self._stated_on, alone_under)),
            failed=Decimal(0) if call.failed else None,
            library=usage.money("library_cost") or None,
            prices=usage.price(self.config, time),
            no_call=Decimal(0) if call.no_call and not (usage.model or usage.shows_work) else None,
        )
        description = _describe(telling, around, call.usage.model, call.service)
        description["lead_model"] = self._failed_first({call}, telling, {call: time}) or description["model"]
        return Decision(frozenset([call]), grades, time, description, *cost, tokens=usage.counts)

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
        parts = [self.of_call[call].calls_cost for call in calls]
        places = {s.place for call in calls for s in call.sightings if not (s.stand_in or s.no_call)}
        cost = _first_cost(
            span=first(self._stated_on(s) for s in spans if calls == self.calls.under(s) and s not in places),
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
        chosen = [call.usage.model for call in in_order if not call.sightings[0].embeds]
        failed = self._failed_first(calls, telling, {call: self.of_call[call].time for call in calls})
        description["lead_model"] = first(
            [failed, *chosen, *(c.usage.model for c in in_order), description["model"]]
        )
        place = in_order[0].sightings[0].place
        resource = self.forest.spans[place].resource if place in self.forest.spans else {}
        if description["conversation"] in (None, text(resource, "conversation")):
            description["conversation"] = first(
                text(its, "conversation") for its in self.forest.lineage(place)
            )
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

    def _stated_on(self, span):
        """A tool's own cost is no decision's."""
        attributes = self.forest.attributes(span)
        return money(attributes, "cost") if reading.is_call_like(attributes) else None

    def _own_spans(self, grades):
        return [self.subject[grade].span for grade in grades if self.subject[grade].span]


def _first_cost(**by_origin):
    cost, origin = next(
        ((cost, origin) for origin, cost in by_origin.items() if cost is not None), (None, None)
    )
    return None if cost == UNREADABLE else cost, origin


def _describe(grades, around, model=None, service=None):
    layers = [grade.attributes for grade in grades] + around
    labels = {name for layer in layers for name in layer if name.startswith("truecount.label.")}
    description = {
        name.removeprefix("truecount."): first(text(layer, name) for layer in layers)
        for name in (*DESCRIPTIVE, *labels)
    }
    for name in labels:
        stating = [grade for grade in grades if text(grade.attributes, name)]
        for grade in stating:
            if grade.evaluation == stating[0].evaluation:
                description[name.removeprefix("truecount.")] = text(grade.attributes, name)
    model = model or first(reading.model(grade.attributes) for grade in grades)
    return description | {
        "layer": description["layer"] or "online",
        "agent_revision": first(text(layer, "agent_revision") or text(layer, "version") for layer in layers),
        "model": model,
        "lead_model": model,
        "service": service or first(text(grade.resource, "service") for grade in grades),
    }
