"""Calls: found in their trees (R3), stood in for by grades (R5), and joined by response id (R4)."""

from collections import defaultdict
from dataclasses import dataclass, field, replace

from tests.support.records import ATTRIBUTES, SECOND, Ref

from . import other_costs, reading
from .reading import TOKENS, clamp, first, greatest
from .twins import find_twins, of_a_judge


class Usage:
    """The numbers of several records of one piece of work, each at its greatest."""

    def __init__(self, records):
        self.stated = [record.attributes for record in records]

    def tokens(self, name):
        return greatest(reading.usage(attributes)[name] for attributes in self.stated)

    def money(self, name):
        return greatest(reading.money(attributes, name) for attributes in self.stated)

    def text(self, name):
        return first(reading.text(attributes, name) for attributes in self.stated)

    @property
    def model(self):
        return self.text("model") or self.text("responder")

    @property
    def total(self):
        return (self.tokens("input") or 0) + (self.tokens("output") or 0)

    @property
    def is_stated(self):
        return any(reading.states_tokens(its) or reading.states_a_cost(its) for its in self.stated)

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
        tiers = (reading.lower(attributes, "tier") for attributes in self.stated)
        tier = first(tier for tier in tiers if tier not in ("", "default", "standard"))
        return config.price(self.counts, models, tier, time)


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
    attempt: bool = False
    no_call: bool = False  # it only holds a crash, or costs, that found no call to go with
    costs: list = field(default_factory=list)  # each a span and its amount

    @property
    def usage(self):
        return Usage(self.copies)

    @property
    def service(self):
        return first(reading.text(copy.resource, "service") for copy in self.copies)

    @property
    def instrumentations(self):
        return {copy.library for copy in self.copies}

    @property
    def embeds(self):
        return any(reading.text(copy.attributes, "op") == "embeddings" for copy in self.copies)

    @property
    def logged(self):
        return any(copy.ref == self.place and copy.name == "log" for copy in self.copies)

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
        self.id = first(sighting.id for sighting in self.sightings)
        self.no_call = sightings[0].no_call
        self.graders = all(sighting.graders for sighting in sightings)
        self.stand_in = all(sighting.stand_in for sighting in sightings)
        self.spans = [copy for s in self.sightings if not s.stand_in for copy in s.copies]
        self.grades = [copy for s in self.sightings if s.stand_in for copy in s.copies]
        self.usage = Usage(self.spans + self.grades)
        self.cache_hit = any(sighting.cache_hit for sighting in sightings)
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
        same = [
            *find_twins(sightings, forest),
            *_grouped((self._name(s) or s, s) for s in sightings).values(),
        ]
        for group in _united(same):
            for sighting in of_a_judge(group):
                sighting.graders = True
        holders = self._add_costs({sighting.place.trace for sighting in sightings}) + self._add_crashes()
        named = {s for group in _united(same) if any(map(self._name, group)) for s in group}
        same += [pair for pair in self._join_replays(runs).items() if pair[0] not in named]
        same += _grouped((self._name(s) or s, s) for s in sightings + stand_ins + holders).values()
        self.all = [Call(group) for group in _united(same)]
        self.of = {sighting: call for call in self.all for sighting in call.sightings}
        self.by_id = {s.id: call for s, call in self.of.items() if s.id and self._name(s) == s.id}

    def costs_with(self, call):
        """A replay's are the first run's."""
        runs, costs = {}, []
        for sighting in (sighting for sighting in call.sightings if sighting.costs):
            run = sighting.place.trace, self.forest.outermost_agent(sighting.place)
            if runs.setdefault(sighting.signature or run, run) == run:
                costs += [(span, run, amount) for span, amount in sighting.costs]
        return other_costs.once_across_runs(costs)

    def sightings_under(self, ref):
        """The agents' calls at or beneath a span, if there is one."""
        return [s for s in self.sightings_in(ref.trace) if self.forest.sees(ref, s.place)] if ref else []

    def failures_under(self, ref):
        return [s for s in self.sightings_under(ref) if s.failed and not s.costs]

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

    def _add_costs(self, traces_with_calls):
        """Gives each span's cost to a call, and returns holders for those that find none."""
        forest, holders, paid_with = self.forest, {}, []
        amounts = other_costs.of_spans(forest)
        for ref in sorted(amounts, key=lambda ref: forest.spans[ref].start):
            span = forest.spans[ref]
            graders = bool(forest.grader_over(ref))
            for top in forest.path(ref):
                near = [
                    s
                    for s in self.in_trace[ref.trace]
                    if s.graders == graders and top in forest.path(s.place)
                ]
                if near or other_costs.ends_the_search(forest, top):
                    break
            if near := sorted(without_failed(near), key=lambda s: s.start):
                paid_with.append((([s for s in near if s.start <= span.start] or near[:1])[-1], span))
            else:
                paid_with.append((holders.setdefault(top, _no_call(top, span, graders)), span))
        amounts |= other_costs.left_to_strays(forest, amounts, traces_with_calls)
        for sighting, span in paid_with:
            sighting.costs.append((span, amounts[span.ref]))
        self._place(holders.values())
        return list(holders.values())

    def _add_crashes(self):
        """Returns holders for the decisions that crashed before any call."""
        forest = self.forest
        crashed = [
            ref
            for ref in filter(forest.is_a_crashed_decision, forest.spans)
            if not any(forest.share_a_run(ref, s.place) for s in self.sightings_in(ref.trace))
        ]
        outer = {above for ref in crashed for above in forest.path(ref)[1:]}
        holders = [_no_call(ref, forest.spans[ref]) for ref in crashed if ref not in outer]
        self._place(holders)
        return holders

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
        # A log record comes after the spans beside it, which it may sum up.
        for ref in sorted(call_like, key=lambda ref: (-len(forest.path(ref)), _is_logged(forest, ref))):
            span = forest.spans[ref]
            if _is_logged(forest, ref) and (on := forest.parents[ref]):
                beside = [s for s in sightings if forest.sees(on, s.place)]
                alone = sum(_is_logged(forest, its) and forest.parents[its] == on for its in call_like) == 1
                several = len(beside) > 1 or any(not forest.is_near(on, s.place) for s in beside)
                if alone and several and 0 < Usage([span]).total == sum(s.usage.total for s in beside):
                    continue
            id = reading.response_id(span.attributes)
            beneath = [sighting for sighting in sightings if forest.sees(ref, sighting.place)]
            near = [s for s in beneath if forest.is_near(ref, s.place) and not s.attempt]
            any_far = any(not forest.is_near(ref, s.place) for s in beneath)
            own = Sighting(ref, [span], id, graders=bool(forest.grader_over(ref)))
            tokens = own.usage.total
            asked = reading.is_inference(span.attributes) or (own.usage.model and tokens)
            sums_up = tokens and tokens == sum(s.usage.total for s in beneath)
            if not beneath:
                sightings.append(own)
            elif reading.is_agent(span.attributes) or (any_far and (sums_up or not asked)):
                continue
            elif len(near) == 1 and _does_other_work(own, near[0]):
                sightings.append(own)
            elif len(near) == 1:
                inner = near[0]
                if not id or not inner.id or id == inner.id:
                    inner.copies = _by_start([span, *inner.copies])
                    inner.id = inner.id or id
            elif asked and not near:
                sightings.append(own)
            elif asked and own.usage.is_stated and not any(s.id or s.usage.is_stated for s in near):
                for attempt in near:
                    attempt.attempt = True
                sightings = [s for s in sightings if s not in near or s.failed] + [own]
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


def _no_call(place, span, graders=False):
    service = {name: its for name, its in span.resource.items() if name == ATTRIBUTES["service"]}
    blank = replace(span, ref=place, attributes={}, resource=service, failed=False)
    return Sighting(place, [blank], None, graders, no_call=True)


def _does_other_work(outer, inner):
    def differ(one, other):
        return one and other and one != other

    output = outer.usage.tokens("output")
    unlike = differ(outer.id, inner.id) and differ(output, inner.usage.tokens("output"))
    embedding = inner.embeds > outer.embeds and not (outer.id and outer.id == inner.id)
    return output and differ(outer.usage.model, inner.usage.model) and (unlike or embedding)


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
    return [sighting for sighting in sightings if not sighting.failed or sighting.costs] or sightings


def _disagree(pieces):
    """Whether pieces of work, each a list of records, differ in tokens and do not all overlap."""
    differ = any(
        len({Usage(records).tokens(name) for records in pieces} - {None}) > 1 for name in ("input", "output")
    )
    starts = [min(clamp(record.start) for record in records) for records in pieces]
    ends = [max(clamp(record.end) for record in records) for records in pieces]
    return differ and max(starts) > min(ends)


def _united(groups):
    """Groups that share a member become one."""
    of = {}
    for group in groups:
        whole = list(dict.fromkeys(member for its in group for member in of.get(its, [its])))
        of |= dict.fromkeys(whole, whole)
    return {id(whole): whole for whole in of.values()}.values()


def _is_logged(forest, ref):
    return Sighting(ref, [forest.spans[ref]], None).logged


def _by_start(records):
    return sorted(records, key=lambda record: clamp(record.start))


def _grouped(pairs):
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return dict(groups)
