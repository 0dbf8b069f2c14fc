"""The spans that stand (R1), and the ways up and across their trees."""

from collections import defaultdict
from dataclasses import replace

from tests.support.records import ATTRIBUTES, Log, Ref, Span

from . import reading
from .reading import can_be, clamp, is_agent, is_graders_span, sound, text

MOST_LINKS = 8
TASK = ("decision_type", "case")


class Forest:
    def __init__(self, records):
        spans = [record for record in records if isinstance(record, Span)]
        spans += [_as_a_span(log) for log in records if isinstance(log, Log) and _is_a_call(log.attributes)]
        self.spans = {span.ref: span for span in sorted(spans, key=lambda span: span.end)}
        self.untimed = {ref for ref, span in self.spans.items() if not can_be(span.start)}
        for ref in self.untimed:
            time = sound(self.spans[ref].end)
            self.spans[ref] = replace(self.spans[ref], start=time, end=time)
        self.parents = {ref: span.parent for ref, span in self.spans.items()}
        self.traces = defaultdict(list)
        for ref in sorted(self.spans):
            self.traces[ref.trace].append(ref)
            # Going up in order of id, the first span found to be its own ancestor is its cycle's smallest.
            if self.parents.get(self.path(ref)[-1]) == ref:
                self.parents[ref] = None

    def attributes(self, ref):
        return self.spans[ref].attributes if ref in self.spans else {}

    def path(self, ref):
        """The span and its ancestors, nearest first. The last may be one that has not arrived."""
        path = []
        while ref and ref not in path:
            path.append(ref)
            ref = self.parents.get(ref)
        return path

    def grader_over(self, ref):
        """The nearest grader's span at or above this one."""
        return next((above for above in self.path(ref) if is_graders_span(self.attributes(above))), None)

    def outermost_agent(self, ref):
        return next((above for above in reversed(self.path(ref)) if is_agent(self.attributes(above))), None)

    def sees(self, top, ref):
        """Whether `ref` is at or beneath `top`, with no grader's span on the way down."""
        path = self.path(ref)
        return top in path and not any(is_graders_span(self.attributes(r)) for r in path[: path.index(top)])

    def is_near(self, top, ref):
        path = self.path(ref)
        between = map(self.attributes, path[1 : path.index(top)])
        return not any(is_agent(its) or reading.is_tool(its) for its in between)

    def crash_over(self, ref):
        """The span of the run that holds this one, if that ended in an error (R10)."""
        agent = self.outermost_agent(ref)
        for above in reversed(self.path(ref)):
            its = self.attributes(above)
            is_work = reading.is_inference(its) or reading.is_tool(its) or reading.is_grade_span(its)
            if above in self.spans and self.spans[above].failed and not is_work:
                in_a_task = any(_is_a_task(self.attributes(span)) for span in self.path(above))
                is_a_leaf = above not in self.parents.values()
                is_outside = not (agent or in_a_task or (reading.is_call_like(its) and is_a_leaf))
                if above == agent or is_outside or _is_a_task(its):
                    return above
        return None

    def _brings_in(self, ref, name):
        inherited = self._inherited(self.parents.get(ref), name)
        return text(self.attributes(ref), name) not in (None, inherited)

    def _inherited(self, ref, name):
        return reading.first(text(self.attributes(above), name) for above in self.path(ref))

    def _is_a_decision(self, ref):
        return ref == self.outermost_agent(ref) or any(self._brings_in(ref, name) for name in TASK)

    def is_a_crashed_decision(self, ref):
        its = self.attributes(ref)
        is_work = reading.is_inference(its) or reading.is_tool(its) or self.grader_over(ref)
        return self.spans[ref].failed and not is_work and self._is_a_decision(ref)

    def share_a_run(self, ref, call):
        """Whether the decision's span at `ref` is part of the same work as the call's span."""

        def whole(ref):
            cases = [above for above in self.path(ref) if self._brings_in(above, "case")]
            return next(iter([*cases, *filter(self._is_a_decision, reversed(self.path(ref)))]), None)

        is_loose = whole(call) is None or (
            whole(call) == call and reading.is_inference(self.attributes(call))
        )
        is_alike = all(self._inherited(ref, name) == self._inherited(call, name) for name in TASK)
        return whole(ref) in self.path(call) or (is_loose and is_alike)

    def is_a_named_run(self, ref):
        return (
            not self.spans[ref].parent or ref == self.outermost_agent(ref) or _is_a_task(self.attributes(ref))
        )

    def earliest(self, refs):
        return min(refs, key=lambda ref: (clamp(self.spans[ref].start), len(self.path(ref))), default=None)

    def earliest_root(self, trace):
        roots = [ref for ref in self.traces[trace] if self.parents[ref] not in self.spans]
        return self.earliest(ref for ref in roots if not self.grader_over(ref))

    def land(self, ref, links_followed=0):
        """Where a pointer at `ref` ends up once graders' spans have passed it on (R5)."""
        while grader := self.grader_over(ref):
            if self.spans[grader].links:
                if links_followed == MOST_LINKS:
                    return None
                ref, links_followed = self.spans[grader].links[0], links_followed + 1
            elif self.parents[grader]:
                ref = self.parents[grader]
            else:
                return grader
        return ref

    def lineage(self, ref):
        """What describes a span, most telling first: itself, its ancestors, its resource."""
        resource = [self.spans[ref].resource] if ref in self.spans else []
        return [self.attributes(above) for above in self.path(ref)] + resource


def _is_a_task(attributes):
    return text(attributes, "decision_type") or text(attributes, "case")


def _is_a_call(logged):
    return (
        not text(logged, "evaluation")
        and reading.model(logged)
        and reading.tokens(logged, "input") is not None
    )


def _as_a_span(log):
    time, name = sound(log.time, log.observed), repr(log)
    attributes = log.attributes | {ATTRIBUTES["op"]: "chat"}
    ref = Ref(log.on.trace if log.on else name, name)
    return Span("log", ref, log.on, time, time, attributes, log.resource, library=f"{log.library} log")
