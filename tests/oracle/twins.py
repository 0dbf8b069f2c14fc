"""Which calls, as single places show them, two instrumentations tell of (R4)."""

import re
from collections import defaultdict

from tests.support.records import SECOND

from .reading import text

SDK = "truecount"


def find_twins(sightings, forest):
    """Lists of sightings that are one call."""
    sightings = [sighting for sighting in sightings if sighting.usage.tokens("input")]
    pairs = list(_recorded(sightings, forest))
    joined = {sighting for pair in pairs for sighting in pair}
    calls = [its for its in pairs + [[s] for s in sightings if s not in joined] if its[0].usage.model]
    within = _nested(calls, lambda s: (s.place.trace, _likeness(s)), naming=None)
    return pairs + _nested(within, _likeness, naming=1)


def of_a_judge(sightings):
    """Of one call's sightings, those outside any grader's span, if they are a grader's all the same."""
    judges = min((s for s in sightings if s.graders), key=lambda s: (s.start, -s.end), default=None)
    outside = [s for s in sightings if not s.graders]

    def is_beside(other):
        pair = judges, other
        return (
            all(a.start - 10 * SECOND * a.logged <= b.end for a in pair for b in pair)
            and _counts(judges) == _counts(other)
            and not judges.instrumentations & other.instrumentations
        )

    return outside if judges and judges.usage.tokens("input") and all(map(is_beside, outside)) else []


def _recorded(sightings, forest):
    by_sdk = [s for s in sightings if forest.spans[s.place].library == SDK]
    blocks = {forest.parents[record.place] for record in by_sdk}
    ids = {(s.place.trace, s.id) for s in by_sdk if s.id}
    others = [s for s in sightings if s not in by_sdk]
    free = [s for s in others if (s.place.trace, s.id) not in ids]
    for record in sorted(by_sdk, key=lambda s: s.start):
        if record.id and any((s.place.trace, s.id) == (record.place.trace, record.id) for s in others):
            continue
        fitting = [
            s
            for s in free
            if s.place.trace == record.place.trace
            and _counts(s) == _counts(record)
            and not (s.id and record.id)
            and next((ref for ref in forest.path(s.place)[1:] if ref in blocks), None)
            == forest.parents[record.place]
        ]
        if fitting:
            free.remove(twin := min(fitting, key=lambda s: (not s.id, s.start)))
            yield [twin, record]


def _nested(calls, likeness, naming):
    """Joins calls, each a list of sightings of which the first is the outermost.

    `naming` is how many of the calls that are joined lend the whole their models' names.
    """

    def union(of, calls):
        return {value for call in calls for sighting in call for value in of(sighting)}

    def are_apart(of, group, call):
        return not union(of, group) & union(of, [call])

    groups = defaultdict(list)
    for call in sorted(calls, key=lambda call: (call[0].start, -call[0].end)):
        alike = groups[likeness(call[0])]
        open_to = [
            group
            for group in alike
            if _holds(group[0][0], call[0])
            and not are_apart(_models, group[:naming], call)
            and are_apart(lambda s: s.instrumentations, group, call)
            and are_apart(lambda s: ["has an id"] * bool(s.id), group, call)
        ]
        if open_to:
            min(open_to, key=lambda group: group[0][0].end).append(call)
        else:
            alike.append([call])
    return [[s for call in group for s in call] for alike in groups.values() for group in alike]


def _holds(outer, inner):
    if outer.logged:
        return inner.logged and inner.end <= outer.end + SECOND
    late = 10 * SECOND if inner.logged else leeway(inner)
    return outer.end - 7200 * SECOND <= inner.end <= outer.end + late


def leeway(span):
    """How long after its holder it may end."""
    return max(0, min(SECOND // 4, (span.end - span.start) // 2))


def _likeness(sighting):
    own = next(copy for copy in sighting.copies if copy.ref == sighting.place)
    return text(own.attributes, "truecount.traced.service") or sighting.service, _counts(sighting)


def _models(sighting):
    names = filter(None, map(sighting.usage.text, ("model", "responder")))
    names = (re.sub(r"^([a-z-]+\.){1,2}(?=[a-z])", "", name.lower().split("/")[-1]) for name in names)
    return {re.sub(r"(-\d{4}-\d\d-\d\d|-\d{8})?(-v\d+:\d+)?$", "", name) for name in names}


def _counts(sighting):
    return sighting.usage.tokens("input"), sighting.usage.tokens("output") or 0
