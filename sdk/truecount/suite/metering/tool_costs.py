"""A trial's costs other than model calls. As in R9, a tool call that several spans tell of is paid once."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace

from opentelemetry.sdk.trace import ReadableSpan

from truecount.suite.metering import dialects
from truecount.suite.results import Cost

_STAGGERED = 250_000_000  # in nanoseconds, how much later a twin may end, as handlers are called in turn


@dataclass(eq=False)
class _Paid:
    cost: Cost
    tool: str | None
    call_id: str | None
    end: int
    scopes: set[str]

    def has_id_of(self, other: "_Paid") -> bool:
        return bool(self.call_id) and self.call_id == other.call_id

    def may_be(self, other: "_Paid") -> bool:
        if not self.tool or self.tool != other.tool or not self.scopes.isdisjoint(other.scopes):
            return False
        if self.call_id and other.call_id:
            return self.has_id_of(other)
        if dialects.SDK_SCOPE in self.scopes | other.scopes:  # `record_tool` may be called at any time
            return True
        outer, inner = sorted((self, other), key=lambda its: (its.cost.time, -its.end))
        return inner.end - outer.end <= min(_STAGGERED, (inner.end - inner.cost.time) // 2)


class ToolCosts:
    def __init__(self, on_cost: Callable[[Cost], None]) -> None:
        self._on_cost = on_cost
        self._paid: list[_Paid] = []
        self._issued = 0
        self._beneath: defaultdict[int, list[_Paid]] = defaultdict(list)

    def on_end(self, span: ReadableSpan, role: str, cost: Cost | None) -> None:
        """Notes a span's cost. A cost is reported again, with the same `id`, if another span tells of it."""
        attributes = span.attributes or {}
        tool = dialects.text(attributes, *dialects.TOOLS) if role == "tool" else None
        beneath = self._beneath.pop(span.context.span_id, [])
        if role or cost:
            beneath = [its for its in beneath if tool and its.tool == tool]
        if cost:
            call_id = dialects.text(attributes, "gen_ai.tool.call.id")
            new = _Paid(cost, tool, call_id, span.end_time or 0, {dialects.scope_of(span)})
            beneath = [self._pay(new, [its for its in self._paid if its in beneath] or self._twin(new))]
        if span.parent and beneath:
            self._beneath[span.parent.span_id] += beneath

    def _twin(self, new: _Paid) -> list[_Paid]:
        return sorted(filter(new.may_be, self._paid), key=lambda its: not new.has_id_of(its))[:1]

    def _pay(self, new: _Paid, copies: list[_Paid]) -> _Paid:
        """Merges a cost with its copies, and reports it at the greatest of their amounts."""
        self._issued += 1
        new.cost.id = copies[0].cost.id if copies else str(self._issued)
        for copy in copies:
            self._paid.remove(copy)
            new.cost.usd, new.call_id = max(new.cost.usd, copy.cost.usd), new.call_id or copy.call_id
            new.scopes |= copy.scopes
        for copy in copies[1:]:
            self._on_cost(replace(copy.cost, usd=0.0))
        self._paid.append(new)
        self._on_cost(replace(new.cost))
        return new
