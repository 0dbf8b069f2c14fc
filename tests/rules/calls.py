"""Calls: found in their trees (R3), stood in for by grades (R5), and joined by response id (R4)."""

from collections import defaultdict
from dataclasses import dataclass

from . import reading
from .reading import TOKENS, clamp, first, greatest
from .records import SECOND, Ref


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
    signature: tuple | None = None
    cache_hit: bool = False

    @property
    def start(self):
        return clamp(self.copies[0].start)

    @property
    def end(self):
        return max(clamp(copy.end) for copy in self.copies)

    @property
    def likeness(self):
        usage = Usage(self.copies)
        numbers = (
            *map(usage.tokens, ("input", "output")),
            usage.money("cost"),
            usage.money("library_cost") or None,
        )
        return repr((None if self.adopted else self.id, usage.model, numbers, self.copies[0].failed))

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
        self.cache_hit = sightings[0].cache_hit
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
        runs = self._sign_runs(sightings)
        for id in named.keys() - self.shared:
            _find_cache_hits(named[id])

        stand_ins = self._give_ids([grade for grade in grades if grade.id and grade.id not in named])
        self._place(stand_ins)
        originals = self._join_replays(runs)
        groups = _grouped((self._name(s) or originals.get(s, s), s) for s in sightings + stand_ins)
        self.all = [Call(group) for group in groups.values()]
        self.of = {sighting: call for call in self.all for sighting in call.sightings}
        self.by_id = {
            call.id: call for call in self.all if call.id and self._name(call.sightings[0]) == call.id
        }

    def sightings_under(self, ref):
        """The agents' calls at or beneath a span, if there is one."""
        return [s for s in self.sightings_in(ref.trace) if self.forest.sees(ref, s.place)] if ref else []

    def sightings_in(self, trace):
        return [sighting for sighting in self.in_trace[trace] if not sighting.graders]

    def under(self, ref):
        return {self.of[sighting] for sighting in without_failed(self.sightings_under(ref))}

    def any_of_a_grader_under(self, ref):
        return any(s.graders and ref in self.forest.path(s.place) for s in self.in_trace[ref.trace])

    def _name(self, sighting):
        """What the copies of its call have in common, if an id tells."""
        if sighting.cache_hit:
            return sighting.id, sighting.signature or sighting.place.trace
        return None if sighting.id in self.shared else sighting.id

    def _sign_runs(self, sightings):
        """Gives the agents' calls of each run that has a signature."""
        runs = _grouped(((s.place.trace, self.forest.outermost_agent(s.place)), s) for s in sightings)
        signed = []
        for run in runs.values():
            agents = [sighting for sighting in run if not sighting.graders]
            if ids := frozenset(sighting.id for sighting in agents if sighting.id):
                signed.append(agents)
                for sighting in run:
                    sighting.signature = ids, tuple(sorted(s.likeness for s in agents if not s.id))
        return signed

    def _join_replays(self, runs):
        """For each call that no id names, the same call in the first run that is like its own."""
        firsts, originals = {}, {}
        told_apart = [run for run in runs if any(self._name(s) and not s.adopted for s in run)]
        for run in told_apart:
            nameless = sorted((s for s in run if not self._name(s)), key=lambda s: (s.likeness, s.start))
            alike = run[0].signature, tuple(sighting.likeness for sighting in nameless)
            originals |= zip(nameless, firsts.setdefault(alike, nameless), strict=True)
        return originals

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
            if len(there) == 1 and (not there[0].id or there[0].adopted):
                evidence[id].append((place, there[0].copies))
            if len(there) == 1 and there[0].id in (None, id):
                there[0].id, there[0].adopted = id, True
            elif stating := [grade for grade in naming if grade.states_a_decision]:
                stand_ins.append(Sighting(place, stating, id, stand_in=True))
            evidence[id] += [(place, [grade]) for grade in naming if grade.source == "math"]
        for id, pieces in evidence.items():
            if len({place for place, _ in pieces}) > 1 and _disagree([records for _, records in pieces]):
                self.shared.add(id)
        return [sighting for sighting in stand_ins if sighting.place or sighting.id not in self.shared]


def _find_cache_hits(sightings):
    """Among the places where one call's id shows."""

    def unknown_counts(sighting):
        return [Usage(sighting.copies).tokens(name) for name in ("input", "output")].count(None)

    fullest = [s for s in sightings if unknown_counts(s) == min(map(unknown_counts, sightings))]
    deadline = min(sighting.end for sighting in fullest) + 60 * SECOND
    in_time = {sighting.signature for sighting in sightings if sighting.start <= deadline}
    for sighting in sightings:
        sighting.cache_hit = sighting.signature not in in_time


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
