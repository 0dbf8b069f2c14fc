"""R3: the calls of one trace."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from operator import attrgetter
from typing import Generic, Protocol, TypeVar

from msgspec import Struct

from truecount_queries.rules.inputs.usage import merged, states_tokens_or_cost
from truecount_queries.rules.records import Description, Span, Usage
from truecount_queries.rules.traces.tree import Node, Tree

MAX_RELATED = 8


class Sighting(Struct, eq=False, gc=False):
    """A call as one place shows it."""

    node: Node
    start: int
    end: int
    error: bool
    usage: Usage
    service: str
    # `span`: the call has a record of its own. `stand_in`: it is known only from its grades (R5). `none`: it
    # is no call, but a decision that grades describe at a span. `no_call`: it holds a crash or other costs
    # that have no call to go with.
    form: str = "span"
    wrappers: tuple[Span, ...] = ()  # the copies above it that start no later, innermost first
    # Its first grade's resource, which describes it where nothing else does.
    last_resort: Description | None = None
    run: str = ""  # the signature of its run, if that has any response id
    # Other call-like spans, each paired with how it relates to the call.
    related: tuple[tuple[str, Span], ...] = ()

    @property
    def failed(self) -> bool:
        return self.error and not self.usage.above_zero

    @property
    def instrumentations(self) -> frozenset[str]:
        wrappers = (span.instrumentation for how, span in self.related if how == "wrapper")
        return frozenset((self.node.span.instrumentation, *wrappers))

    @property
    def about(self) -> Description:
        about = self.node.span.resource.about | self.node.about
        for span in self.wrappers:
            about = span.resource.about | about | span.about
        return about


class _Beneath(Struct, gc=False):
    """The calls beneath a span."""

    near: list[Sighting]  # with no tool or agent span on the way
    tokens: int  # the input and output tokens of all the calls, near and far
    any_far: bool = False
    all_bare: bool = False  # no near call states usage or an id


def find_calls(tree: Tree) -> list[Sighting]:
    """A call-like span is a call, unless it is a copy or the total of what lies beneath it."""
    calls: dict[Node, Sighting] = {}
    found: dict[Node, _Beneath] = {}
    logged_on: dict[Node, list[Sighting]] = {}
    for node in reversed(tree.order):
        span, beneath = node.span, found.pop(node, None)
        if beneath and node in logged_on:
            _drop_summary(logged_on[node], beneath, calls)
        if span.usage:
            beneath = _look_at(node, span.usage, beneath, calls)
        if not beneath or not node.parent or span.is_grader:
            continue
        if span.logged and node in calls:
            logged_on.setdefault(node.parent, []).append(calls[node])
        if span.role in ("tool", "agent") and node not in calls:
            beneath = _Beneath([], beneath.tokens, True, True)
        others = found.setdefault(node.parent, beneath)
        if others is not beneath:
            if len(others.near) < len(beneath.near):
                others.near, beneath.near = beneath.near, others.near
            others.near += beneath.near
            others.tokens += beneath.tokens
            others.any_far |= beneath.any_far
            others.all_bare &= beneath.all_bare
    return list(reversed(calls.values()))


def _drop_summary(logs: list[Sighting], beneath: _Beneath, calls: dict[Node, Sighting]) -> None:
    """Drops a span's only log record if it is just the total of several calls beneath that span (R3)."""
    tokens = _tokens(logs[0].usage)
    if len(logs) == 1 and (len(beneath.near) > 2 or beneath.any_far) and beneath.tokens == 2 * tokens > 0:
        beneath.near.remove(calls.pop(logs[0].node))
        beneath.tokens = tokens


def _look_at(node: Node, usage: Usage, beneath: _Beneath | None, calls: dict[Node, Sighting]) -> _Beneath:
    """Applies R3's table to a call-like span, updates `calls`, and returns the calls at or beneath it."""
    span, tokens = node.span, _tokens(usage)
    call = Sighting(node, span.start, span.end, span.failed, usage, span.resource.service)
    is_bare = not (tokens or usage.response_id or states_tokens_or_cost(usage))
    if not beneath:
        calls[node] = call
        return _Beneath([call], tokens, False, is_bare)
    near, is_total = beneath.near, bool(tokens) and tokens == beneath.tokens
    asked_a_model = span.role == "inference" or bool(usage.model and tokens)
    if span.role == "agent" or (beneath.any_far and (is_total or not asked_a_model)):
        return beneath
    if len(near) == 1 and _is_other_work(near[0].usage, usage):
        call.related, calls[node] = (("other_work", near[0].node.span),), call
        return _Beneath([*near, call], beneath.tokens + tokens, beneath.any_far)
    if len(near) == 1:
        before = _tokens(near[0].usage)
        _wrap(near[0], span, usage)
        beneath.tokens += _tokens(near[0].usage) - before
        beneath.all_bare &= is_bare
        return beneath
    if not asked_a_model or (near and not (beneath.all_bare and states_tokens_or_cost(usage))):
        return beneath
    call.related = tuple(("attempt", its.node.span) for its in near[:MAX_RELATED]) or (
        ("tool_between", span),
    )
    for attempt in near:
        if not attempt.failed:
            del calls[attempt.node]
    calls[node] = call
    return _Beneath([call], beneath.tokens + tokens, beneath.any_far, is_bare)


def _is_other_work(inner: Usage, outer: Usage) -> bool:
    """Says whether the inner call is separate work, such as a guardrail, and not a copy of the outer.

    A gateway's copy may also have another id and model, but it has the same output tokens.
    """
    if not (outer.output_tokens and outer.model and inner.model) or outer.model == inner.model:
        return False
    if inner.embeds and not outer.embeds:
        return not outer.response_id or outer.response_id != inner.response_id
    ids, outputs = (inner.response_id, outer.response_id), (inner.output_tokens, outer.output_tokens)
    return all(ids + outputs) and ids[0] != ids[1] and outputs[0] != outputs[1]


def _tokens(usage: Usage) -> int:
    return (usage.input_tokens or 0) + (usage.output_tokens or 0)


def _wrap(call: Sighting, span: Span, usage: Usage) -> None:
    """Merges a second instrumentation's span into the call beneath it, unless their response ids differ."""
    is_another = usage.response_id and call.usage.response_id not in ("", usage.response_id)
    if len(call.related) < MAX_RELATED:
        call.related += (("other_id" if is_another else "wrapper", span),)
    if is_another:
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
    """Finds the calls at or beneath a span without walking the tree.

    Failed calls are returned only where there is no other call (R5).
    """

    __slots__ = ("_failed", "_others")

    def __init__(self, calls: Iterable[_Call]) -> None:
        self._others: list[_Call] = []
        self._failed: list[_Call] = []
        for call in sorted(calls, key=_position):
            (self._failed if call.failed else self._others).append(call)

    def all(self) -> list[_Call]:
        return self._others or self._failed

    def failed(self) -> list[_Call]:
        return self._failed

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
