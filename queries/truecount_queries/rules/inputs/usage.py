"""The numbers that records state: read from text, and merged over a call's copies (R4)."""

import re
from collections.abc import Mapping
from decimal import ROUND_HALF_UP, Decimal
from typing import TypeVar

from truecount_queries.rules.records import Usage

_Amount = TypeVar("_Amount", int, Decimal)

MAX_TOKENS = 10**12
MAX_USD = 10**9
PICO = Decimal("1e-12")
TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")

_PLACEHOLDERS = frozenset({"none", "null", "undefined"})
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")


def read_usage(fields: Mapping[str, str]) -> Usage:
    get = fields.get
    counts = {name: tokens(fields[name]) for name in TOKENS if name in fields}
    in_dollars = "reported_cost" in fields and get("currency", "USD").upper() == "USD"
    return Usage(
        usable_id(get("response_id", "")),
        get("request_model", ""),
        counts.get("input_tokens"),
        counts.get("output_tokens"),
        get("response_model", ""),
        get("provider", ""),
        counts.get("cache_read_tokens"),
        counts.get("cache_write_tokens"),
        money(fields["stated_cost"]) if "stated_cost" in fields else None,
        # Libraries write 0 for a model whose price they do not know.
        (money(fields["reported_cost"]) or None) if in_dollars else None,
        None in counts.values(),
    )


def states_tokens_or_cost(usage: Usage) -> bool:
    counts = (usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens)
    costs = (usage.stated_cost, usage.reported_cost)
    return usage.garbled or any(amount is not None for amount in (*counts, *costs))


def merged(earlier: Usage, later: Usage) -> Usage:
    """Each number's greatest value, and the rest from the earlier copy."""
    return Usage(
        earlier.response_id or later.response_id,
        earlier.request_model or later.request_model,
        _greatest(earlier.input_tokens, later.input_tokens),
        _greatest(earlier.output_tokens, later.output_tokens),
        earlier.response_model or later.response_model,
        earlier.provider or later.provider,
        _greatest(earlier.cache_read_tokens, later.cache_read_tokens),
        _greatest(earlier.cache_write_tokens, later.cache_write_tokens),
        _greatest(earlier.stated_cost, later.stated_cost),
        _greatest(earlier.reported_cost, later.reported_cost),
        earlier.garbled or later.garbled,
    )


def all_input_tokens(usage: Usage) -> int | None:
    """R9: input includes the cached tokens, unless they exceed it."""
    cached = (usage.cache_read_tokens or 0) + (usage.cache_write_tokens or 0)
    stated = usage.input_tokens
    return stated + cached if stated is not None and cached > stated else stated


def usable_id(stated: str) -> str:
    return "" if stated.lower() in _PLACEHOLDERS else stated


def number(text: str) -> Decimal | None:
    return Decimal(text) if _NUMBER.fullmatch(text) else None


def money(text: str) -> Decimal | None:
    amount = number(text)
    if amount is None or not 0 <= amount <= MAX_USD:
        return None
    return abs(amount).quantize(PICO, ROUND_HALF_UP)


def tokens(text: str) -> int | None:
    if len(text) < 12 and text.isascii() and text.isdigit():  # nearly always, and ten times as quick
        return int(text)
    count = number(text)
    return int(count) if count is not None and 0 <= count <= MAX_TOKENS and count == int(count) else None


def _greatest(a: _Amount | None, b: _Amount | None) -> _Amount | None:
    return b if a is None else a if b is None else max(a, b)
