"""The numbers that records state: read from text, and merged over a call's copies (R4)."""

import re
from collections.abc import Mapping
from decimal import ROUND_HALF_UP, Decimal
from functools import reduce
from typing import TypeVar

import msgspec

from truecount.pricing import usage, usage_objects
from truecount.pricing.usage import PARTS, Counts
from truecount_queries.rules.inputs import dialects
from truecount_queries.rules.records import UNREADABLE, Usage

_Amount = TypeVar("_Amount", int, Decimal)

MAX_TOKENS = 10**12
MAX_USD = 10**9
PICO = Decimal("1e-12")
# Maps each field that holds a count to the name of that part of the usage.
COUNTS = {part.unit: part.name for part in PARTS} | {"total_tokens": "total", "tool_use_tokens": "tool_use"}

_PLACEHOLDERS = frozenset({"none", "null", "undefined"})
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")
_AMOUNTS = re.compile(r'"(\w*)":([-0-9][^,}]*)')
_PLAIN = frozenset({"input", "output"})
_NO_PARTS: Counts = {}


def read_usage(fields: Mapping[str, str], outside: frozenset[str] = frozenset()) -> Usage:
    """Reads a record's usage. `outside` names the parts that its input or output count leaves out."""
    get = fields.get
    stated = {COUNTS[field]: tokens(text) for field, text in fields.items() if field in COUNTS}
    counts = {part: count for part, count in stated.items() if count is not None}
    garbled = len(counts) < len(stated) or "unpriceable_tokens" in fields
    request_model, response_model = get("request_model", ""), get("response_model", "")
    if not counts.keys() <= _PLAIN:
        seller = f"{request_model} {response_model} {get('provider', '')}"
        counts = _completed(counts, outside, seller)
    in_dollars = "reported_cost" in fields and get("currency", "USD").upper() == "USD"
    found = Usage(
        usable_id(get("response_id", "")),
        request_model,
        counts.pop("input", None),
        counts.pop("output", None),
        response_model,
        get("provider", ""),
        counts or _NO_PARTS,
        stated_money(fields["stated_cost"]) if "stated_cost" in fields else None,
        # Libraries write 0 for a model whose price they do not know.
        (stated_money(fields["reported_cost"]) or None)
        if in_dollars
        else _cost_in(fields["cost_object"])
        if "cost_object" in fields
        else None,
        garbled,
        _tier(fields) if "tier" in fields or "speed" in fields else "",
        get("operation", "").lower() in dialects.EMBEDDING
        or get("span_kind", "").lower() in dialects.EMBEDDING,
    )
    if "usage_object" in fields or "reply_usage" in fields:
        objects = [_in_object(fields[name]) for name in ("usage_object", "reply_usage") if name in fields]
        return reduce(merged, objects, found)
    return found


def states_tokens_or_cost(usage: Usage) -> bool:
    amounts = (usage.input_tokens, usage.output_tokens, usage.stated_cost, usage.reported_cost)
    return amounts != (None, None, None, None) or usage.garbled or bool(usage.parts)


def merged(earlier: Usage, later: Usage) -> Usage:
    """Each number's greatest value, and the rest from the earlier copy."""
    parts = {name: max(count, earlier.parts.get(name, 0)) for name, count in later.parts.items()}
    return Usage(
        earlier.response_id or later.response_id,
        earlier.request_model or later.request_model,
        _greatest(earlier.input_tokens, later.input_tokens),
        _greatest(earlier.output_tokens, later.output_tokens),
        earlier.response_model or later.response_model,
        earlier.provider or later.provider,
        dict(sorted((earlier.parts | parts).items())),
        _greatest(earlier.stated_cost, later.stated_cost),
        _greatest(earlier.reported_cost, later.reported_cost),
        earlier.garbled or later.garbled,
        earlier.tier or later.tier,
        earlier.embeds or later.embeds,
    )


def all_counts(its: Usage) -> Counts:
    """Returns all of a call's counts, reconciled again: one copy's part may exceed another copy's whole."""
    wholes = {"input": its.input_tokens, "output": its.output_tokens}
    return usage.completed({name: count for name, count in wholes.items() if count is not None} | its.parts)


def usable_id(stated: str) -> str:
    return "" if stated.lower() in _PLACEHOLDERS else stated


def number(text: str) -> Decimal | None:
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def money(text: str) -> Decimal | None:
    amount = number(text)
    if amount is None or not 0 <= amount <= MAX_USD:
        return None
    return abs(amount).quantize(PICO, ROUND_HALF_UP)


def stated_money(text: str) -> Decimal | None:
    amount = money(text)
    return UNREADABLE if amount is None and text.lower() not in _PLACEHOLDERS else amount


def tokens(text: str) -> int | None:
    if len(text) < 12 and text.isascii() and text.isdigit():  # the usual case, and ten times as quick
        return int(text)
    count = number(text)
    return int(count) if count is not None and 0 <= count <= MAX_TOKENS and count == int(count) else None


def _completed(counts: Counts, outside: frozenset[str], seller: str) -> Counts:
    if (fed := counts.pop("tool_use", 0)) and "input" in counts:
        counts["input"] += fed
    if "cached_audio" in outside:
        counts["input_audio"] = counts.get("input_audio", 0) + counts.get("cache_audio_read", 0)
    cache_outside = "cache" in outside and bool(re.search(dialects.CACHE_OUTSIDE_FOR, seller.lower()))
    return usage.completed(counts, cache_outside=cache_outside, reasoning_outside="reasoning" in outside)


def _cost_in(text: str) -> Decimal | None:
    """Adds up Langfuse's costs by part, or takes their total if that is stated."""
    parts = _AMOUNTS.findall(text)
    stated = [amount for name, amount in parts if name == "total"] or [amount for _, amount in parts]
    amounts = [money(amount) for amount in stated]
    return UNREADABLE if None in amounts else sum(filter(None, amounts), Decimal()) or None


def _tier(fields: Mapping[str, str]) -> str:
    return usage.tier(fields.get("speed", "")) or usage.tier(fields.get("tier", ""))


def _in_object(text: str) -> Usage:
    """Reads a JSON usage object. An object of an unknown shape gives empty usage."""
    try:
        stated = msgspec.json.decode(text, type=dict[str, object])
    except (msgspec.DecodeError, RecursionError):
        return Usage()
    counts = usage_objects.counts_in(stated) or {}
    wholes = counts.pop("input", None), counts.pop("output", None)
    garbled = usage_objects.has_own_units(stated)
    return Usage("", "", *wholes, parts=counts, garbled=garbled, tier=usage_objects.tier_in(stated))


def _greatest(a: _Amount | None, b: _Amount | None) -> _Amount | None:
    return b if a is None else a if b is None else max(a, b)
