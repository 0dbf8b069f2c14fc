"""Finds a trial's model calls among the spans of its process, whichever library makes them."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor
from opentelemetry.trace import StatusCode

from truecount.results import Call

_NAMES = {
    "model": ("gen_ai.request.model", "llm.model_name"),
    "responder": ("gen_ai.response.model",),
    "provider": ("gen_ai.provider.name", "gen_ai.system", "llm.provider"),
    "input_tokens": ("gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens", "llm.token_count.prompt"),
    "output_tokens": (
        "gen_ai.usage.output_tokens",
        "gen_ai.usage.completion_tokens",
        "llm.token_count.completion",
    ),
    "cache_read_tokens": (
        "gen_ai.usage.cache_read.input_tokens",
        "llm.token_count.prompt_details.cache_read",
    ),
    "cache_write_tokens": (
        "gen_ai.usage.cache_write.input_tokens",
        "gen_ai.usage.cache_creation.input_tokens",
    ),
    "cost_usd": ("augmentloop.cost.usd", "gen_ai.usage.cost", "operation.cost", "gen_ai.cost.total_cost"),
}
_INFERENCE = ("chat", "text_completion", "generate_content", "embeddings", "LLM")


class Meter(SpanProcessor):
    def __init__(self) -> None:
        self.begin(lambda *_: None)

    def begin(self, on_call: Callable[[Call, str], None]) -> None:
        """It is given each call, and its response id."""
        self._on_call = on_call
        self._above_a_call: set[int] = set()
        self._seen: defaultdict[tuple[object, ...], Counter[object]] = defaultdict(Counter)

    def on_end(self, span: ReadableSpan) -> None:
        attributes = span.attributes or {}
        call = None if span.context.span_id in self._above_a_call else _call_of(span, attributes)
        if span.parent and (call or span.context.span_id in self._above_a_call):
            self._above_a_call.add(span.parent.span_id)
        if call:
            response_id = str(attributes.get("gen_ai.response.id", ""))
            # A call may be both instrumented and recorded. From one source, the same id is another call.
            seen = self._seen[response_id, call.input_tokens, call.output_tokens]
            most = max(seen.values(), default=0)
            seen[source := span.instrumentation_scope and span.instrumentation_scope.name] += 1
            if not response_id or seen[source] > most:
                self._on_call(call, response_id)


def _call_of(span: ReadableSpan, attributes: Mapping[str, Any]) -> Call | None:
    stated: dict[str, Any] = {}
    for field, names in _NAMES.items():
        for name in reversed(names):
            value = attributes.get(name)
            if not field.endswith(("tokens", "usd")):
                stated |= {field: value} if isinstance(value, str) else {}
            # Libraries write a cost of 0 for a model whose price they do not know.
            elif isinstance(value, int | float) and math.isfinite(value) and value >= 0:
                stated |= {field: value} if value or field != "cost_usd" or name == names[0] else {}
    kind = attributes.get("gen_ai.operation.name") or attributes.get("openinference.span.kind")
    is_call = kind in _INFERENCE or stated.keys() & {"input_tokens", "output_tokens", "cost_usd"}
    if not is_call or "gen_ai.evaluation.name" in attributes:
        return None
    failed = span.status.status_code is StatusCode.ERROR and not stated.get("input_tokens")
    return Call(time=span.start_time or 0, failed=failed, **stated)
