"""The calls of one trace (R3)."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from operator import attrgetter

from truecount_queries.settling.fields import Fields, Usage, description
from truecount_queries.settling.grades import Grade
from truecount_queries.settling.tree import Span, Tree


@dataclass(slots=True, eq=False)
class Call:
    """A call as one trace shows it. Its copies in other places are merged later, by key."""

    span: Span
    # A `span` is the call's own record. A `stand_in` is known from its grades alone (R5),
    # and so is `none`: a decision at a span with no call.
    form: str
    start: int
    end: int
    error: bool
    usage: Usage
    service: str
    about: Fields
    key: str = ""
    shared_id: bool = False
    last_resort: Fields | None = None  # its first grade's resource

    @property
    def failed(self) -> bool:
        return self.error and not self.usage.above_zero

    @classmethod
    def from_grades(cls, form: str, span: Span, grades: list[Grade]) -> "Call":
        """From those that state a call, earliest first. The cost that they state is theirs to give (R9)."""
        usage = reduce(Usage.merged, (Usage.read(grade.fields) for grade in grades))
        usage.stated_cost = None
        first, about = grades[0], description(span.resource) | span.about
        call = cls(span, form, first.time, first.end, False, usage, first.resource.get("service", ""), about)
        call.last_resort = description(first.resource)
        return call


def find_calls(tree: Tree) -> list[Call]:
    calls = []
    count: Counter[Span] = Counter()
    latest: dict[Span, Call] = {}  # the one call beneath a span, where its count is 1
    for span in reversed(tree.order):
        if span.role != "grade" and span.fields and count[span] < 2:
            usage = Usage.read(span.fields)
            if span.role == "inference" or usage.states_tokens_or_cost or (usage.model and usage.response_id):
                if not count[span]:
                    service = span.resource.get("service", "")
                    about = description(span.resource) | span.about
                    latest[span] = Call(span, "span", span.start, span.end, span.error, usage, service, about)
                    calls.append(latest[span])
                    count[span] = 1
                elif span.role != "agent":
                    _wrap(latest[span], span, usage)
        if span.parent and span in latest and not span.is_grader:
            count[span.parent] += count[span]
            latest[span.parent] = latest[span]
    return calls


def _wrap(call: Call, span: Span, usage: Usage) -> None:
    """Merges a second instrumentation's span into the call beneath it, unless it names another."""
    if usage.response_id and call.usage.response_id not in ("", usage.response_id):
        return
    call.end = max(call.end, span.end)
    if span.start > call.start:
        call.usage = call.usage.merged(usage)
        return
    call.start, call.error, call.usage = span.start, span.error, usage.merged(call.usage)
    call.service = span.resource.get("service") or call.service
    call.about = description(span.resource) | call.about | description(span.fields)


class CallIndex:
    """Finds the calls at or beneath a span without walking the tree."""

    def __init__(self, calls: Iterable[Call]) -> None:
        ordered = sorted(calls, key=_position)
        self._tiers = [call for call in ordered if not call.failed], [call for call in ordered if call.failed]

    def all(self) -> list[Call]:
        return self._tiers[0] or self._tiers[1]

    def beneath(self, span: Span, limit: int | None = None) -> list[Call]:
        calls, start, stop = self._stretch(span)
        return calls[start : min(stop, start + limit) if limit else stop]

    def count(self, span: Span) -> int:
        _, start, stop = self._stretch(span)
        return stop - start

    def _stretch(self, span: Span) -> tuple[list[Call], int, int]:
        """Failed calls come only where there is no other (R5)."""
        for calls in self._tiers:
            start = bisect_left(calls, span.first, key=_position)
            stop = bisect_right(calls, span.last, key=_position)
            if start < stop:
                return calls, start, stop
        return [], 0, 0


_position = attrgetter("span.first")
