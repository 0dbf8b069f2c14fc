"""Finds a trial's calls and other costs among the spans of its process, whichever library makes them.

It follows R3 and R4 as far as it can while spans are still ending, since a budget cannot wait for the rest.
"""

import threading
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor
from opentelemetry.trace import StatusCode

from truecount.suite.metering import dialects
from truecount.suite.metering.dialects import number, text
from truecount.suite.metering.tool_costs import ToolCosts
from truecount.suite.results import Call, Cost

_ROLES = {"inference": dialects.INFERENCE, "agent": dialects.AGENT, "tool": dialects.TOOL}


@dataclass
class _Beneath:
    """The calls beneath a span."""

    near: int = 0  # those with no tool or agent span between
    calls: int = 0
    tokens: int = 0


@dataclass
class _Seen:
    call: Call
    response_id: str
    end: int
    scopes: set[str]

    def is_same_call(self, other: "_Seen") -> bool:
        if not self.scopes.isdisjoint(other.scopes):  # one instrumentation never records a call twice
            return False
        if self.response_id and other.response_id:
            return self.response_id == other.response_id
        nested = (self.call.time - other.call.time) * (self.end - other.end) <= 0
        alike = bool(self.call.input_tokens) and self.call.tokens == other.call.tokens
        return alike and (nested or dialects.SDK_SCOPE in self.scopes | other.scopes)


class Meter(SpanProcessor):
    def __init__(self) -> None:
        self._one_at_a_time = threading.Lock()
        self.begin(lambda *_: None, lambda _: None)

    def begin(self, on_call: Callable[[Call, str], None], on_cost: Callable[[Cost], None]) -> None:
        """Starts a trial. A call is reported again, under the same `id`, if a second span tells of it."""
        self._on_call, self._costs = on_call, ToolCosts(on_cost)
        self._beneath: defaultdict[int, _Beneath] = defaultdict(_Beneath)
        self._seen: list[_Seen] = []

    def on_end(self, span: ReadableSpan) -> None:
        attributes = span.attributes or {}
        role = _role(attributes)
        call = _call_of(span, attributes, role)
        with self._one_at_a_time:
            self._costs.on_end(span, role, _cost_of(span, attributes, role, is_call=bool(call)))
            beneath = self._beneath.pop(span.context.span_id, _Beneath())
            if call and not _is_its_own(call, role, beneath):
                call = None
            if span.parent and (call or beneath.calls):
                above = self._beneath[span.parent.span_id]
                above.near += bool(call) or (beneath.near if role not in ("tool", "agent") else 0)
                above.calls += beneath.calls + bool(call)
                above.tokens += beneath.tokens + (sum(call.tokens) if call else 0)
            if call:
                response_id = str(attributes.get("gen_ai.response.id", ""))
                self._note(_Seen(call, response_id, span.end_time or 0, {dialects.scope_of(span)}))

    def _note(self, new: _Seen) -> None:
        if seen := next(filter(new.is_same_call, self._seen), None):
            seen.call, seen.response_id = _merged(seen.call, new.call), seen.response_id or new.response_id
            seen.scopes |= new.scopes
        else:
            new.call.id = str(len(self._seen))
            self._seen.append(seen := new)
        self._on_call(replace(seen.call), seen.response_id)


def _role(attributes: Mapping[str, Any]) -> str:
    if attributes.get("langsmith.span.kind") in dialects.NO_CALL:
        return ""
    kinds = {str(attributes.get(name, "")).lower() for name in dialects.KINDS}
    otherwise = "tool" if text(attributes, *dialects.TOOLS) else ""
    return next((role for role, words in _ROLES.items() if words & kinds), otherwise)


def _is_its_own(call: Call, role: str, beneath: _Beneath) -> bool:
    """Says whether a call-like span is a call (R3).

    Above other calls, it is one only if its tool ran them.
    """
    asked = role == "inference" or (role != "agent" and bool(call.model and call.input_tokens))
    return not beneath.calls or (asked and not beneath.near and sum(call.tokens) != beneath.tokens)


def _call_of(span: ReadableSpan, attributes: Mapping[str, Any], role: str) -> Call | None:
    counts, tier = dialects.usage_of(attributes, is_inference=role == "inference")
    usd = dialects.cost_of(attributes)
    is_grade = "gen_ai.evaluation.name" in attributes and role not in ("inference", "agent")
    if is_grade or not (role == "inference" or counts or (usd is not None and role != "tool")):
        return None
    return Call(
        time=span.start_time or 0,
        model=text(attributes, *dialects.MODELS),
        responder=text(attributes, *dialects.RESPONDERS),
        provider=text(attributes, *dialects.PROVIDERS),
        tier=tier,
        cost_usd=usd,
        failed=span.status.status_code is StatusCode.ERROR and not counts.get("input"),
    ).with_counts(counts)


def _cost_of(span: ReadableSpan, attributes: Mapping[str, Any], role: str, *, is_call: bool) -> Cost | None:
    usd = number(attributes, "truecount.cost.usd")
    if usd is None and role == "tool" and not is_call:
        usd = dialects.cost_of(attributes)
    if usd is None:
        return None
    kind = text(attributes, "truecount.cost.kind") or ("tool" if role == "tool" else "other")
    name = text(attributes, "truecount.cost.name", *dialects.TOOLS)
    return Cost(time=span.start_time or 0, usd=usd, kind=kind, name=name)


def _merged(first: Call, second: Call) -> Call:
    costs = [call.cost_usd for call in (first, second) if call.cost_usd is not None]
    return replace(
        first,
        model=first.model or second.model,
        responder=first.responder or second.responder,
        provider=first.provider or second.provider,
        tier=first.tier or second.tier,
        cost_usd=max(costs, default=None),
    ).with_counts(dialects.greatest(first.counts, second.counts))
