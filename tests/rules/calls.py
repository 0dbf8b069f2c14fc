"""Calls: found in their trees (R3), stood in for by grades (R5), and joined by response id (R4)."""

from collections import defaultdict
from dataclasses import dataclass

from . import reading
from .reading import TOKENS, clamp, first, greatest
from .records import Ref


class Usage:
    """The numbers of several records of one piece of work, each at its greatest."""

    def __init__(self, records):
        self.stated = [record.attributes for record in records]

    def tokens(self, name):
        return greatest(reading.tokens(attributes, name) for attributes in self.stated)

    def money(self, name):
        return greatest(reading.money(attributes, name) for attributes in self.stated)

    def text(self, name):
        return first(reading.text(attributes, name) for attributes in self.stated)

    @property
    def model(self):
        return self.text("model") or self.text("responder")

    @property
    def shows_work(self):
        return any([*map(self.tokens, TOKENS), self.money("library_cost")])

    @property
    def is_nothing(self):
        return not self.shows_work and not self.money("cost")

    @property
    def counts(self):
        counts = {name: self.tokens(name) or 0 for name in TOKENS}
        cached = counts["cache_read"] + counts["cache_write"]
        if self.tokens("input") is not None and cached > counts["input"]:
            counts["input"] += cached
        return counts

    def price(self, config, time):
        unreadable = any(
            reading.has(attributes, name) and reading.tokens(attributes, name) is None
            for attributes in self.stated
            for name in TOKENS
        )
        if unreadable or not self.counts["input"]:
            return None
        models = [model for model in (self.text("responder"), self.text("model")) if model]
        return config.price(self.counts, models, time)


@dataclass(eq=False)
class Sighting:
    """A call as one place shows it: a span with its wrappers, or the grades that stand in for one."""

    place: Ref | None
    copies: list
    id: str | None
    graders: bool = False
    stand_in: bool = False
    adopted: bool = False

    @property
    def start(self):
        return clamp(self.copies[0].start)

    @property
    def failed(self):
        return not self.stand_in and self.copies[0].failed and Usage(self.copies).is_nothing


class Call:
    def __init__(self, sightings):
        self.sightings = sorted(sightings, key=lambda sighting: (sighting.stand_in, sighting.start))
        self.id = sightings[0].id
        self.graders = all(sighting.graders for sighting in sightings)
        self.stand_in = all(sighting.stand_in for sighting in sightings)
        self.spans = [copy for s in self.sightings if not s.stand_in for copy in s.copies]
        self.grades = [copy for s in self.sightings if s.stand_in for copy in s.copies]
        self.usage = Usage(self.spans + self.grades)
        # A cost that a grade states is the decision's (R9), and no sign that the call got anywhere.
        idle = Usage(self.spans).is_nothing and not Usage(self.grades).shows_work
        self.failed = not self.stand_in and self.spans[0].failed and idle
        self.service = first(reading.text(copy.resource, "service") for copy in self.spans + self.grades)


class Calls:
    def __init__(self, forest, grades):
        self.forest = forest
        self.in_trace = defaultdict(list)
        self.shared = set()
        sightings = [sighting for trace in forest.traces.values() for sighting in self._sight(trace)]
        self._place(sightings)
        named = _grouped((sighting.id, sighting) for sighting in sightings if sighting.id)
        self.shared |= {id for id, group in named.items() if _disagree([s.copies for s in group])}

        stand_ins = self._give_ids([grade for grade in grades if grade.id and grade.id not in named])
        self._place(stand_ins)
        groups = _grouped(
            (sighting.id if sighting.id and sighting.id not in self.shared else sighting, sighting)
            for sighting in sightings + stand_ins
        )
        self.all = [Call(group) for group in groups.values()]
        self.of = {sighting: call for call in self.all for sighting in call.sightings}
        self.by_id = {call.id: call for call in self.all if call.id and call.id not in self.shared}

    def sightings_under(self, ref):
        """The agents' calls at or beneath a span, if there is one."""
        return [s for s in self.sightings_in(ref.trace) if self.forest.sees(ref, s.place)] if ref else []

    def sightings_in(self, trace):
        return [sighting for sighting in self.in_trace[trace] if not sighting.graders]

    def under(self, ref):
        return {self.of[sighting] for sighting in without_failed(self.sightings_under(ref))}

    def any_of_a_grader_under(self, ref):
        return any(s.graders and ref in self.forest.path(s.place) for s in self.in_trace[ref.trace])

    def _place(self, sightings):
        for sighting in sightings:
            if sighting.place:
                self.in_trace[sighting.place.trace].append(sighting)

    def _sight(self, trace):
        forest = self.forest
        call_like = [ref for ref in trace if reading.is_call_like(forest.attributes(ref))]
        sightings = []
        for ref in sorted(call_like, key=lambda ref: -len(forest.path(ref))):
            span = forest.spans[ref]
            id = reading.response_id(span.attributes)
            beneath = [sighting for sighting in sightings if forest.sees(ref, sighting.place)]
            if not beneath:
                sightings.append(Sighting(ref, [span], id, graders=bool(forest.grader_over(ref))))
            elif len(beneath) == 1 and not reading.is_agent(span.attributes):
                inner = beneath[0]
                if not id or not inner.id or id == inner.id:
                    inner.copies = _by_start([span, *inner.copies])
                    inner.id = inner.id or id
        return sightings

    def _give_ids(self, grades):
        """Give the ids that no call has to lone calls without one, and return stand-ins for the rest."""
        claims = _grouped(((g.pointed, g.id), g) for g in sorted(grades, key=lambda g: (g.start, g.id)))
        stand_ins = []
        evidence = defaultdict(list)
        for (place, id), naming in claims.items():
            there = without_failed(self.sightings_under(place))
            if len(there) == 1 and there[0].id in (None, id):
                there[0].id, there[0].adopted = id, True
                evidence[id].append((place, there[0].copies))
            elif stating := [grade for grade in naming if grade.states_a_decision]:
                stand_ins.append(Sighting(place, stating, id, stand_in=True))
            evidence[id] += [(place, [grade]) for grade in naming if grade.source == "math"]
        for id, pieces in evidence.items():
            if len({place for place, _ in pieces}) > 1 and _disagree([records for _, records in pieces]):
                self.shared.add(id)
        return [sighting for sighting in stand_ins if sighting.place or sighting.id not in self.shared]


def without_failed(sightings):
    return [sighting for sighting in sightings if not sighting.failed] or sightings


def _disagree(pieces):
    """Whether pieces of work, each a list of records, differ in tokens and do not all overlap."""
    differ = any(
        len({Usage(records).tokens(name) for records in pieces} - {None}) > 1 for name in ("input", "output")
    )
    starts = [min(clamp(record.start) for record in records) for records in pieces]
    ends = [max(clamp(record.end) for record in records) for records in pieces]
    return differ and max(starts) > min(ends)


def _by_start(records):
    return sorted(records, key=lambda record: clamp(record.start))


def _grouped(pairs):
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return dict(groups)
