"""The tools that were called beneath a span, as a path such as `search+ > book! > book`."""

from bisect import bisect_left, bisect_right
from itertools import groupby
from operator import attrgetter

from truecount_queries.settling.fields import Fields
from truecount_queries.settling.tree import Span, Tree

MAX_CALLS = 1000  # more are not sorted, since every span of a deep trace may be graded
MAX_STEPS = 40
MAX_NAME = 100
MAX_ERROR = 300

_position = attrgetter("first")


class ToolIndex:
    def __init__(self, tree: Tree) -> None:
        self._trace_id = tree.trace_id
        self._spans = [span for span in tree.order if "tool" in span.fields and _is_a_call(span)]
        self._known: dict[tuple[int, int], Fields] = {}

    def beneath(self, span: Span) -> Fields | None:
        """Their `path`, the span that they are `under`, and the last `error` among them."""
        if not self._spans:
            return None
        start = bisect_left(self._spans, span.first, key=_position)
        stop = bisect_right(self._spans, span.last, key=_position)
        if (start, stop) not in self._known:
            too_many = stop - start > MAX_CALLS
            self._known[start, stop] = {"path": "(very many)"} if too_many else _read(self._spans[start:stop])
        return self._known[start, stop] | {"under": f"{self._trace_id}/{span.id}"} if stop > start else None


def _is_a_call(span: Span) -> bool:
    """A second instrumentation's span of the same call is none."""
    return not (
        span.role or span.graders or (span.parent and span.parent.fields.get("tool") == span.fields["tool"])
    )


def _read(calls: list[Span]) -> Fields:
    calls.sort(key=lambda call: (call.start, call.end, call.id))
    names = (call.fields["tool"][:MAX_NAME] + "!" * (call.error or "error" in call.fields) for call in calls)
    steps = [name + "+" * (len(list(run)) > 1) for name, run in groupby(names)]
    errors = [call.fields["error"] for call in calls if "error" in call.fields]
    path = " > ".join(steps[:MAX_STEPS] + ["..."] * (len(steps) > MAX_STEPS))
    return {"path": path, "error": errors[-1][:MAX_ERROR] if errors else ""}
