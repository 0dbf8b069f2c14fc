"""What each grade is about (R5)."""

from collections import defaultdict
from typing import NamedTuple

from tests.support.records import ATTRIBUTES, Ref

from .calls import without_failed
from .reading import is_grade_span, lower, text


class Subject(NamedTuple):
    """The calls that a grade is about, and the span that speaks for them.

    `found` are the places where it met them. With no calls, `name` is what the grade is waiting for:
    a span, a response id or a key.
    """

    calls: frozenset
    found: list
    span: Ref | None
    name: tuple


class Subjects:
    def __init__(self, forest, calls, config, grades):
        self.grades = grades
        self.config = config
        self.forest = forest
        self.calls = calls
        self.keyed = defaultdict(list)
        for ref, span in forest.spans.items():
            for name, stated in (("key", span.attributes), ("conversation", span.resource | span.attributes)):
                if text(stated, name) and not forest.grader_over(ref):
                    self.keyed[name, text(stated, name)].append(ref)

    def of(self, grade):
        found, span, name = self._find(grade)
        found = sorted(without_failed(found), key=lambda sighting: sighting.start)
        return Subject(frozenset(self.calls.of[sighting] for sighting in found), found, span, name)

    def _points_nowhere(self, grade):
        if grade.carrier == "log":
            return not (grade.seat or grade.trace)
        span = self.forest.spans[grade.seat]
        return grade.carrier == "span" and is_grade_span(span.attributes) and not (span.parent or span.links)

    def _find(self, grade):
        wide = lower(grade.attributes, "scope") == "episode"
        key, kinds = text(grade.attributes, "key"), ("key", "conversation")
        if not key and not grade.states_a_decision and self._points_nowhere(grade):
            key, kinds = text(grade.attributes, "conversation"), ("conversation", "key")
        beneath = self.calls.sightings_under(grade.pointed)
        if grade.id:
            return self._by_id(grade, wide)
        if key and not beneath:
            service = self.config.key_space(text(grade.attributes, "key_service"))
            return self._by_key(grade, key, kinds, service, wide)
        if grade.trace:
            root = self.forest.earliest_root(grade.trace)
            return (
                self.calls.sightings_in(grade.trace),
                root,
                ("span", root) if root else ("trace", grade.trace),
            )
        found, span = self._widen(grade.pointed) if wide and grade.pointed else (beneath, grade.pointed)
        # A log record that was sent twice is one grade.
        itself = (
            repr((grade.start, grade.attributes, grade.resource)) if grade.carrier == "log" else id(grade)
        )
        return found, span, ("span", grade.pointed) if grade.pointed else ("nowhere", itself)

    def _by_id(self, grade, wide):
        if grade.id in self.calls.shared:
            name = ("id", grade.id, grade.pointed)
            found = without_failed([s for s in self.calls.sightings_under(grade.pointed) if s.id == grade.id])
            found.sort(key=lambda sighting: sighting.start)
        else:
            name = ("id", grade.id)
            call = self.calls.by_id.get(grade.id)
            found = [s for s in call.sightings if not s.graders] if call else []
        places = [sighting.place for sighting in found if sighting.place]
        if wide and places:
            return *self._widen(places[0]), name
        return found, None if wide else grade.pointed, name

    def _by_key(self, grade, key, kinds, service, wide):
        name = "key", key, service
        preferred, other = (self._of(service, self.keyed[kind, key]) for kind in kinds)
        stating = preferred or other
        reach = {ref: self._widen(ref) if wide else (self.calls.sightings_under(ref), ref) for ref in stating}
        found = [sighting for sightings, _ in reach.values() for sighting in sightings]
        of_traces = [self._services(stating, trace) for trace in {s.place.trace for s in found}]
        if not found:
            return [], None, name
        if not service and _are_separate(of_traces):
            copy = self._copy_with_a_service(grade)
            return self._find(copy) if copy else ([], None, name)
        return found, reach[self.forest.earliest(reach)][1], name

    def _copy_with_a_service(self, grade):
        copies = [
            other
            for other in self.grades
            if (other.carrier, other.seat) == (grade.carrier, grade.seat) and other.start >= grade.start
            if (service := text(other.attributes, "key_service"))
            and other.attributes == grade.attributes | {ATTRIBUTES["key_service"]: service}
        ]
        return max(copies, key=lambda its: (its.start, text(its.attributes, "key_service")), default=None)

    def _of(self, service, refs):
        return [ref for ref in refs if not service or service in self._services(refs, ref.trace)]

    def _services(self, refs, trace):
        resources = [self.forest.spans[ref].resource for ref in refs if ref.trace == trace]
        return {self.config.key_space(text(resource, "service")) for resource in resources}

    def _widen(self, ref):
        if agent := self.forest.outermost_agent(ref):
            return self.calls.sightings_under(agent), agent
        return self.calls.sightings_in(ref.trace), self.forest.earliest_root(ref.trace)


def _are_separate(of_traces):
    together = of_traces[0]
    for _ in of_traces:
        together = together.union(*(services for services in of_traces if services & together))
    return any(not services & together for services in of_traces)
