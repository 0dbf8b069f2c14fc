"""R9: a stray is a paid tool call in a trace with no model call. It may have a twin in another trace.

A tool call has no token counts to tell it from its neighbours, so coupling the traces that might hold twins
would chain all of a busy service's. Instead only the stray's cost changes, and that depends only on the tool
calls at its home: the short stretch of time in which it starts.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from decimal import Decimal
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from truecount_queries.periods import SECOND
from truecount_queries.rules import keys
from truecount_queries.rules.records import Cost, Span
from truecount_queries.rules.traces.added_costs import Paid
from truecount_queries.rules.traces.pairing import Places, Told, nested
from truecount_queries.rules.traces.trace import Trace

if TYPE_CHECKING:
    from truecount_queries.rules.traces.copies import Copy

STRETCH = 4 * SECOND
LATEST_START = 60 * SECOND  # of a stray, after its twin's

_Who: TypeAlias = frozenset[str]


class _ToolCall(NamedTuple):
    trace_id: str
    span: Span
    cost: Cost
    who: _Who  # the instrumentations that tell of it in its trace
    paid: Paid
    holder: "Copy"
    home: str  # empty unless it is a stray

    @property
    def key(self) -> str:
        return self.paid.node.within.key


class PaidTools:
    """The tool calls of one trace that have a cost."""

    __slots__ = ("at", "homes", "places")

    def __init__(self, trace: Trace, copies: Iterable["Copy"]) -> None:
        self.at: defaultdict[str, list[_ToolCall]] = defaultdict(list)
        self.places: Places = {}
        self.homes: set[str] = set()
        for copy in copies:
            for paid in copy.costs:
                span, cost = paid.node.span, paid.stating.span.cost
                if cost and span.role == "tool" and span.tool and not paid.node.graders:
                    home = "" if trace.calls else _place(span, span.start // STRETCH)
                    who = frozenset(its.span.instrumentation for its in paid.spans)
                    self._add(_ToolCall(trace.id, span, cost, who, paid, copy, home))

    def told_at(self, place: str) -> list[tuple[Span, Cost, _Who, str, str]]:
        """All that the strays at a place depend on in this trace."""
        return [(its.span, its.cost, its.who, its.home, its.key) for its in self.at.get(place, ())]

    def _add(self, call: _ToolCall) -> None:
        span, who = call.span, call.who
        last = span.start + min(max(span.end - span.start, 0), LATEST_START)
        for stretch in range(span.start // STRETCH - 1, last // STRETCH + 1):
            self.at[place := _place(span, stretch)].append(call)
            self.places[place] = self.places.get(place, who) & who
        if call.home:
            self.homes.add(call.home)


def pay_once(traces: list[PaidTools]) -> None:
    """Leaves each stray that has a twin only what it states above that twin's cost."""
    homes: dict[str, list[_ToolCall]] = {home: [] for trace in traces for home in trace.homes}
    for trace in traces if homes else ():
        for place in trace.at.keys() & homes.keys():
            homes[place] += trace.at[place]
    left: defaultdict[Copy, dict[Paid, Paid | None]] = defaultdict(dict)
    for home, calls in homes.items():
        calls.sort(key=lambda call: (call.span.start, -call.span.end, call.trace_id, call.span.id))
        # A keyed stray's cost must not leave its key's decision, so its twin needs the same key.
        by_key = defaultdict(list, {"": calls})
        for call in filter(attrgetter("key"), calls):
            by_key[call.key].append(call)
        for who, key in {(call.who, call.key) for call in calls if call.home == home}:
            taking_part = [call for call in by_key[key] if _takes_part(call, home, who, key)]
            for stray, twin in _pairs(taking_part, who):
                is_dearer = not stray.cost.listed and stray.cost.usd > twin.cost.usd
                rest = stray.paid._replace(paid_elsewhere=max(twin.cost.usd, Decimal(0)))
                left[stray.holder][stray.paid] = rest if is_dearer else None
    for holder, changed in left.items():
        holder.costs = tuple(filter(None, (changed.get(paid, paid) for paid in holder.costs)))


def _takes_part(call: _ToolCall, home: str, who: _Who, key: str) -> bool:
    """Says whether it is a stray of `who` and `key` at this home, or may pay for one. Of two, one pays."""
    if call.who == who:
        return (call.home, call.key) == (home, key)
    return call.who.isdisjoint(who) and (not call.home or call.key != key or min(call.who) < min(who))


def _pairs(calls: list[_ToolCall], who: _Who) -> Iterator[tuple[_ToolCall, _ToolCall]]:
    """Yields the strays of `who` with their twins: by tool call id, and then by time."""
    others: defaultdict[str, list[int]] = defaultdict(list)
    for number, call in reversed(list(enumerate(calls))):
        if call.span.tool_call_id and call.who != who:
            others[call.span.tool_call_id].append(number)
    paired: set[int] = set()
    for number, call in enumerate(calls):
        if call.who == who and (same := others[call.span.tool_call_id]):
            paired |= {number, twin := same.pop()}
            yield call, calls[twin]
    rest = (call for number, call in enumerate(calls) if number not in paired)
    told = ((call, call.span.start, call.span.end, _told(call, who)) for call in rest)
    for outer, inner in nested(told, by_any_name=False):
        yield (outer, inner) if outer.who == who else (inner, outer)


def _told(call: _ToolCall, who: _Who) -> Told:
    side = "stray" if call.who == who else "twin"
    return Told(frozenset([side]), frozenset([call.span.tool]), bool(call.span.tool_call_id))


def _place(span: Span, stretch: int) -> str:
    return f"{keys.TOOLS}{stretch} {span.resource.service}\0{span.tool}"
