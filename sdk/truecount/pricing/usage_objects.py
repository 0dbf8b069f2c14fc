"""The usage object of a provider's reply, or of a library, as counts. It is known by its shape."""

from collections.abc import Mapping
from functools import cache
from typing import Any, NamedTuple

from truecount.pricing import usage
from truecount.pricing.usage import PARTS, Counts


class _Shape(NamedTuple):
    telling_keys: tuple[str, ...]  # an object of this shape has the first key, and at least one of any others
    provider: str  # whose extractor in genai-prices reads it
    flavor: str


_SHAPES = (
    _Shape(
        ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"), "anthropic", "default"
    ),
    _Shape(("input_tokens", "input_token_details"), "openai", "realtime"),
    _Shape(("prompt_tokens", "citation_tokens", "num_search_queries"), "perplexity", "default"),
    _Shape(("promptTokenCount",), "google", "default"),
    _Shape(("inputTokens",), "aws", "default"),
    _Shape(("prompt_tokens",), "openai", "chat"),
    _Shape(("input_tokens",), "openai", "responses"),
)
_TOTALS = ("total_tokens", "totalTokens", "totalTokenCount", "total")
# LangChain's names for the details of its input and output. Langfuse prefixes them with `input` or `output`.
_DETAILS = {
    "input": {
        "cache_read": "cache_read",
        "cached_tokens": "cache_read",
        "cache_creation": "cache_write",
        "flex_cache_read": "cache_read",
        "priority_cache_read": "cache_read",
        "ephemeral_5m_input_tokens": "cache_write_5m",
        "ephemeral_1h_input_tokens": "cache_write_1h",
        "audio": "input_audio",
        "audio_tokens": "input_audio",
    },
    "output": {
        "reasoning": "reasoning",
        "reasoning_tokens": "reasoning",
        "flex_reasoning": "reasoning",
        "priority_reasoning": "reasoning",
        "audio": "output_audio",
        "audio_tokens": "output_audio",
    },
}
# Keys that people give to Langfuse by hand, each with its prefixed form.
_UNPREFIXED = {
    f"{word}{ending}": key
    for key, words in {
        "input_cache_read": ("cached", "cache_read"),
        "input_cache_creation": ("cache_creation", "cache_write"),
        "output_reasoning": ("reasoning",),
    }.items()
    for word in words
    for ending in ("", "_tokens", "_input_tokens")
}
# Langfuse's own names for cache writes, none of which includes another.
_WRITES = {
    "cache_write": ("cache_write",),
    "cache_write_tokens": ("cache_write",),
    "cache_creation_5m": ("cache_write",),
    "cache_creation_1h": ("cache_write", "cache_write_1h"),
}


def counts_in(stated: Mapping[str, Any]) -> Counts | None:
    """Reads a usage object's counts, or gives None if its shape is unknown or a count is invalid."""
    stated = {key: value for key, value in stated.items() if value is not None}
    counts = _exclusive(stated) if "input" in stated else _by_extractor(stated)
    if counts is None:
        return None
    if totals := [stated[key] for key in _TOTALS if key in stated]:
        counts["total"] = totals[0]
    is_whole = all(isinstance(n, int | float) and 0 <= n <= 10**12 and n == int(n) for n in counts.values())
    if not is_whole:
        return None
    counts = {name: int(count) for name, count in counts.items()}
    # LangChain may state the writes by their lifetimes alone.
    if brief := counts.pop("cache_write_5m", 0):
        counts["cache_write"] = max(counts.get("cache_write", 0), brief + counts.get("cache_write_1h", 0))
    # MLflow uses Anthropic's names with the cache inside the input, as its total shows.
    if "total" in counts and stated.get("input_tokens") == counts["total"] - counts.get("output", 0):
        counts["input"] = int(stated["input_tokens"])
    return usage.completed(counts)


def has_own_units(stated: Mapping[str, Any]) -> bool:
    """Says whether Langfuse's counts have a unit of their user's own, which no total accounts for."""
    others = (n for key, n in stated.items() if _UNPREFIXED.get(key, key).partition("_")[0] not in _DETAILS)
    is_open = "input" in stated and stated.keys().isdisjoint(_TOTALS)
    return is_open and any(isinstance(n, int | float) and n > 0 for n in others)


def tier_in(stated: Mapping[str, Any]) -> str:
    tiers = [stated.get(key) for key in ("speed", "service_tier", "serviceTier")]
    if isinstance(details := stated.get("input_token_details"), Mapping):  # LangChain counts by tier
        tiers += [name for name in ("flex", "priority") if name in details]
    return next(filter(None, (usage.tier(name) for name in tiers if isinstance(name, str))), "")


def _by_extractor(stated: dict[str, Any]) -> dict[str, Any] | None:
    for (first, *others), provider, flavor in _SHAPES:
        if first in stated and (not others or not stated.keys().isdisjoint(others)):
            extractor = _extractor(provider, flavor)
            # An embedding has no output.
            reply: Any = {"completion_tokens": 0, "output_tokens": 0} | stated
            for key in reversed([extractor.root] if isinstance(extractor.root, str) else extractor.root):
                reply = {key: reply}
            try:
                units = vars(extractor.extract(reply)[1])
            except (ValueError, TypeError, AttributeError):
                return None
            return {part.name: units[part.unit] for part in PARTS if part.unit in units} | _details(stated)
    return None


def _details(stated: dict[str, Any]) -> dict[str, Any]:
    """Reads LangChain's details, which its input and output already include."""
    found: dict[str, Any] = {}
    for whole, words in _DETAILS.items():
        if isinstance(details := stated.get(f"{whole}_token_details"), Mapping):
            found |= {part: details[word] for word, part in words.items() if details.get(word)}
    return found


def _exclusive(stated: dict[str, Any]) -> dict[str, Any] | None:
    """Reads Langfuse's counts, in which no key includes another."""
    counts: dict[str, Any] = {}
    for key, count in stated.items():
        whole, _, word = _UNPREFIXED.get(key, key).partition("_")
        if whole in _DETAILS:
            if not isinstance(count, int | float):
                return None
            for name in filter(None, (whole, _DETAILS[whole].get(word), *_WRITES.get(word, ()))):
                counts[name] = counts.get(name, 0) + count
    # Older integrations leave the details in the input, and then their sum is above the total.
    total = stated.get("total")
    if isinstance(total, int | float) and stated["input"] + stated.get("output", 0) == total:
        counts |= {whole: stated[whole] for whole in _DETAILS if whole in stated}
    return counts


@cache
def _extractor(provider: str, flavor: str) -> Any:
    from genai_prices.data import providers  # which takes long to load

    extractors = next(its.extractors for its in providers if its.id == provider)
    return next(its for its in extractors or () if its.api_flavor == flavor)
