"""A span's usage, under the names that Python's libraries give it.

A test compares them with the service's.
"""

import json
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from opentelemetry.sdk.trace import ReadableSpan

from truecount.pricing import usage
from truecount.pricing.usage import Counts
from truecount.pricing.usage_objects import counts_in, tier_in
from truecount.recording.usage_attributes import NAMES, TIER

# These names show that a count is not included in the input or the output that it is part of (R9). For the
# cache, that holds only on the models in `_CACHE_OUTSIDE_FOR`.
OUTSIDE = {
    "gen_ai.usage.cache_read_input_tokens": "cache",
    "gen_ai.usage.cache_creation_input_tokens": "cache",
    "gen_ai.usage.cache_write_input_tokens": "cache",
    "gen_ai.usage.experimental.reasoning_tokens": "reasoning",
    "gen_ai.usage.input_cached_audio_tokens": "cached_audio",
}
_CACHE_OUTSIDE_FOR = re.compile("claude|anthropic|bedrock|amazon[.]", re.IGNORECASE)
_OTHER_NAMES = {
    "input": ("gen_ai.usage.prompt_tokens", "llm.token_count.prompt", "llm.usage.prompt_tokens"),
    "output": ("gen_ai.usage.completion_tokens", "llm.token_count.completion", "llm.usage.completion_tokens"),
    "cache_read": (
        "gen_ai.usage.cache_read_input_tokens",
        "gen_ai.usage.input_tokens.cached",
        "gen_ai.usage.details.cache_read_tokens",
        "gen_ai.usage.details.cache_read_input_tokens",
        "gen_ai.usage.details.cached_tokens",
        "gen_ai.usage.details.cached_content_tokens",
        "llm.token_count.prompt_details.cache_read",
        "gen_ai.usage.input_cached_tokens",
    ),
    "cache_write": (
        "gen_ai.usage.cache_creation.input_tokens",
        "gen_ai.usage.cache_write_input_tokens",
        "gen_ai.usage.cache_creation_input_tokens",
        "gen_ai.usage.input_tokens.cache_write",
        "gen_ai.usage.details.cache_write_tokens",
        "gen_ai.usage.details.cache_creation_input_tokens",
        "llm.token_count.prompt_details.cache_write",
    ),
    "cache_write_1h": ("anthropic.usage.cache_creation.ephemeral_1h_input_tokens",),
    "reasoning": (
        "gen_ai.usage.reasoning_tokens",
        "gen_ai.usage.details.reasoning_tokens",
        "gen_ai.usage.details.thoughts_tokens",
        "llm.token_count.completion_details.reasoning",
        "gen_ai.usage.output_tokens.reasoning",
        "gen_ai.usage.experimental.reasoning_tokens",
    ),
    "input_audio": ("gen_ai.usage.input_audio_tokens", "llm.token_count.prompt_details.audio"),
    "cache_audio_read": ("gen_ai.usage.input_cached_audio_tokens",),
    "output_audio": ("gen_ai.usage.output_audio_tokens", "llm.token_count.completion_details.audio"),
}
COUNTS = {part: (name, *_OTHER_NAMES.get(part, ())) for part, name in NAMES.items()} | {
    "total": ("gen_ai.usage.total_tokens", "llm.token_count.total", "llm.usage.total_tokens")
}
MODELS = ("gen_ai.request.model", "llm.request.model", "llm.model_name", "langfuse.observation.model.name")
RESPONDERS = ("gen_ai.response.model", "llm.response.model", "embedding.model_name")
PROVIDERS = ("gen_ai.provider.name", "gen_ai.system", "llm.provider", "llm.system", "llm.vendor")
KINDS = ("gen_ai.operation.name", "llm.request.type", "openinference.span.kind", "langfuse.observation.type")
INFERENCE = frozenset(
    {"chat", "text_completion", "generate_content", "embeddings", "embedding", "llm", "generation"}
    | {"chat_model", "llm_request", "decision"}
    # LiteLLM names the function that was called.
    | {"completion", "acompletion", "atext_completion", "aembedding"}
    | {"responses", "aresponses", "anthropic_messages"}
)
AGENT = frozenset({"invoke_agent", "invoke_workflow", "agent", "chain"})
TOOL = frozenset({"execute_tool", "tool"})
NO_CALL = ("prompt", "retriever")  # LangSmith's kinds that have a call's operation, but ask no model
TOOLS = ("gen_ai.tool.name", "tool.name")
SDK_SCOPE = "truecount"
_TIERS = (
    TIER,
    "openai.response.service_tier",
    "gen_ai.openai.response.service_tier",
    "anthropic.response.service_tier",
    "openai.request.service_tier",
    "gen_ai.openai.request.service_tier",
)
_LIBRARY_COSTS = (
    "gen_ai.usage.cost",
    "operation.cost",
    "gen_ai.cost.total_cost",
    "litellm.cost.total",
    "llm.cost.total",
    "gen_ai.usage.total_cost",
)
_USAGE_OBJECTS = ("langfuse.observation.usage_details", "langsmith.metadata.usage_metadata")


def usage_of(attributes: Mapping[str, Any], *, is_inference: bool) -> tuple[Counts, str]:
    """Returns a span's token counts, and its service tier."""
    found = {part: number(attributes, *names) for part, names in COUNTS.items()}
    stated = {part: int(count) for part, count in found.items() if count is not None}
    outside = {part for name, part in OUTSIDE.items() if name in attributes}
    if "cached_audio" in outside:
        stated["input_audio"] = stated.get("input_audio", 0) + stated.get("cache_audio_read", 0)
    seller = " ".join(str(attributes.get(name, "")) for name in (*MODELS, *RESPONDERS, *PROVIDERS))
    cache_outside = "cache" in outside and bool(_CACHE_OUTSIDE_FOR.search(seller))
    counts = usage.completed(stated, cache_outside=cache_outside, reasoning_outside="reasoning" in outside)
    tier = usage.tier(text(attributes, *_TIERS) or "")
    for its in _objects(attributes, is_inference):
        counts, tier = greatest(counts, counts_in(its) or {}), tier or tier_in(its)
    return counts, tier


def cost_of(attributes: Mapping[str, Any]) -> float | None:
    stated = number(attributes, "augmentloop.cost.usd")
    # Libraries write a cost of 0 for a model whose price they do not know.
    return stated if stated is not None else number(attributes, *_LIBRARY_COSTS) or None


def scope_of(span: ReadableSpan) -> str:
    return span.instrumentation_scope.name if span.instrumentation_scope else ""


def greatest(one: Counts, other: Counts) -> Counts:
    return one | {part: max(count, one.get(part, 0)) for part, count in other.items()}


def text(attributes: Mapping[str, Any], *names: str) -> str | None:
    return next((value for name in names if isinstance(value := attributes.get(name), str) and value), None)


def number(attributes: Mapping[str, Any], *names: str) -> float | None:
    for name in filter(attributes.__contains__, names):
        with suppress(TypeError, ValueError):
            if 0 <= (value := float(attributes[name])) < math.inf:
                return value
    return None


def _objects(attributes: Mapping[str, Any], is_inference: bool) -> Iterator[Mapping[str, Any]]:
    found = [_json(attributes.get(name)) for name in _USAGE_OBJECTS]
    # A provider's reply is read only on an inference span, since any span may have one as its output.
    if is_inference and "model" in (reply := _json(attributes.get("output.value"))):
        found.append(reply.get("usage", {}))
    return (its for its in found if its and isinstance(its, dict))


def _json(value: Any) -> dict[str, Any]:
    with suppress(TypeError, ValueError, RecursionError):
        return dict(json.loads(value))
    return {}
