"""R3: the calls of one trace."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from operator import attrgetter
from typing import Generic, Protocol, TypeVar

from msgspec import Struct

from truecount_queries.rules.inputs.usage import merged
from truecount_queries.rules.records import Description, Span, Usage
from truecount_queries.rules.traces.tree import Node, Tree


class Sighting(Struct, eq=False, gc=False):
    """A call as one place shows it."""

    node: Node
    start: int
    end: int
    error: bool
    usage: Usage
    service: str
    # A `span` is the call's own record. A `stand_in` is known from its grades alone (R5),
    # and so is `none`: a decision at a span with no call.
    form: str = "span"
    wrappers: tuple[Span, ...] = ()  # those that start no later, innermost first
    last_resort: Description | None = None  # its first grade's resource
    run: str = ""  # the signature of its run, if that has any response id

    @property
    def failed(self) -> bool:
        return self.error and not self.usage.above_zero

    @property
    def by_grader(self) -> bool:
        return self.node.graders and self.form == "span"

    @property
    def about(self) -> Description:
        about = self.node.span.resource.about | self.node.about
        for span in self.wrappers:
            about = span.resource.about | about | span.about
        return about


def find_calls(tree: Tree) -> list[Sighting]:
    """Only the lowest call-like spans are calls."""
    calls = []
    beneath: dict[Node, Sighting | None] = {}  # the one call beneath a span, or None if there are several
    for node in reversed(tree.order):
        span = node.span
        if node in beneath:
            call = beneath[node]
            if call and span.usage and span.role != "agent":
                _wrap(call, span, span.usage)
        elif span.usage:
            call = Sighting(node, span.start, span.end, span.failed, span.usage, span.resource.service)
            calls.append(call)
        else:
            continue
        if node.parent and not span.is_grader:
            beneath[node.parent] = None if node.parent in beneath else call
    calls.reverse()
    return calls


def _wrap(call: Sighting, span: Span, usage: Usage) -> None:
    """Merges a second instrumentation's span into the call beneath it, unless it names another."""
    if usage.response_id and call.usage.response_id not in ("", usage.response_id):
        return
    call.end = max(call.end, span.end)
    if span.start > call.start:
        call.usage = merged(call.usage, usage)
        return
    call.start, call.error, call.usage = span.start, span.failed, merged(usage, call.usage)
    call.service = span.resource.service or call.service
    if span.about or span.resource != call.node.span.resource:
        call.wrappers += (span,)


class _Placed(Protocol):
    @property
    def node(self) -> Node: ...
    @property
    def failed(self) -> bool: ...


_Call = TypeVar("_Call", bound=_Placed)
_position = attrgetter("node.first")


class CallIndex(Generic[_Call]):
    """Finds the calls at or beneath a span without walking the tree. Failed ones come only alone (R5)."""

    __slots__ = ("_failed", "_others")

    def __init__(self, calls: Iterable[_Call]) -> None:
        self._others: list[_Call] = []
        self._failed: list[_Call] = []
        for call in sorted(calls, key=_position):
            (self._failed if call.failed else self._others).append(call)

    def all(self) -> list[_Call]:
        return self._others or self._failed

    def beneath(self, node: Node, limit: int | None = None) -> list[_Call]:
        calls, start, stop = self._stretch(node)
        return calls[start : min(stop, start + limit) if limit else stop]

    def count(self, node: Node) -> int:
        _, start, stop = self._stretch(node)
        return stop - start

    def _stretch(self, node: Node) -> tuple[list[_Call], int, int]:
        for calls in (self._others, self._failed):
            start = bisect_left(calls, node.first, key=_position)
            stop = bisect_right(calls, node.last, key=_position)
            if start < stop:
                return calls, start, stop
        return [], 0, 0
