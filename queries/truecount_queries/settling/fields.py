"""Attributes in any dialect, as our own fields, and the numbers in them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import Any, TypeVar

from truecount_queries.rules import dialects

Fields = dict[str, str]
_Amount = TypeVar("_Amount", int, Decimal)

MAX_TOKENS = 10**12
MAX_USD = 10**9
DESCRIPTION = frozenset(
    {
        "decision_type",
        "difficulty",
        "case",
        "trial",
        "run",
        "layer",
        "agent_revision",
        "environment_revision",
        "simulator_revision",
        "deployment",
    }
)
TOKENS = ("input_tokens", "output_tokens", "cache_read_tokens", "cache_write_tokens")

_COSTS = ("stated_cost", "reported_cost")
_PLACEHOLDERS = frozenset({"none", "null", "undefined"})
_NUMBER = re.compile(r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]{1,3})?")
PICO = Decimal("1e-12")


class Reader:
    def __init__(self, own_attributes: Mapping[str, str]) -> None:
        names = [
            (field, name if isinstance(name, str) else f"{name.attribute}#{field}")
            for field, candidates in dialects.FIELDS.items()
            for name in candidates
        ]
        self._names = names + [(field, name) for name, field in sorted(own_attributes.items())]
        self._resource_names = self._names + [
            (field, name) for field, candidates in dialects.RESOURCE_FIELDS.items() for name in candidates
        ]
        # Traffic has few shapes, so each is matched against the table once.
        self._plan = lru_cache(maxsize=4096)(self._match)

    @property
    def attributes(self) -> list[str]:
        """The names that records have to keep."""
        return sorted({name for _, name in self._resource_names})

    def names_of(self, field: str) -> list[str]:
        labelled = (
            [dialects.LABEL_PREFIX + field.removeprefix("label.")] if field.startswith("label.") else []
        )
        return labelled + [name for its_field, name in self._resource_names if its_field == field]

    def fields(self, attributes: Mapping[str, str], *, resource: bool = False) -> Fields:
        return {field: attributes[name] for field, name in self._plan(tuple(attributes), resource)}

    def _match(self, present: tuple[str, ...], resource: bool) -> tuple[tuple[str, str], ...]:
        prefix = dialects.LABEL_PREFIX
        plan = {"label." + name.removeprefix(prefix): name for name in present if name.startswith(prefix)}
        for field, name in self._resource_names if resource else self._names:
            if name in present:
                plan.setdefault(field, name)
        return tuple(plan.items())


@dataclass(slots=True)
class Usage:
    """What a span or a grade states about a call."""

    response_id: str
    request_model: str
    response_model: str
    provider: str
    input_tokens: int | None
    output_tokens: int | None
    cache_read_tokens: int | None
    cache_write_tokens: int | None
    stated_cost: Decimal | None
    reported_cost: Decimal | None
    garbled: bool  # a token count was there, and was no number

    @classmethod
    def read(cls, fields: Fields) -> "Usage":
        counts = {name: _tokens(fields[name]) for name in TOKENS if name in fields}
        in_dollars = fields.get("currency", "USD").upper() == "USD"
        return cls(
            response_id(fields),
            fields.get("request_model", ""),
            fields.get("response_model", ""),
            fields.get("provider", ""),
            counts.get("input_tokens"),
            counts.get("output_tokens"),
            counts.get("cache_read_tokens"),
            counts.get("cache_write_tokens"),
            money(fields.get("stated_cost")),
            # Libraries write 0 for a model whose price they do not know.
            (money(fields.get("reported_cost")) or None) if in_dollars else None,
            None in counts.values(),
        )

    @classmethod
    def load(cls, body: dict[str, Any]) -> "Usage":
        costs: dict[str, Any] = {name: Decimal(body[name]) for name in _COSTS if body[name]}
        return cls(**body | costs)

    def merged(self, later: "Usage") -> "Usage":
        """R4: each number's greatest value, and the rest from the earlier copy."""
        return Usage(
            self.response_id or later.response_id,
            self.request_model or later.request_model,
            self.response_model or later.response_model,
            self.provider or later.provider,
            _greatest(self.input_tokens, later.input_tokens),
            _greatest(self.output_tokens, later.output_tokens),
            _greatest(self.cache_read_tokens, later.cache_read_tokens),
            _greatest(self.cache_write_tokens, later.cache_write_tokens),
            _greatest(self.stated_cost, later.stated_cost),
            _greatest(self.reported_cost, later.reported_cost),
            self.garbled or later.garbled,
        )

    @property
    def model(self) -> str:
        return self.request_model or self.response_model

    @property
    def all_input_tokens(self) -> int | None:
        """R9: input includes the cached tokens, unless they exceed it."""
        cached = (self.cache_read_tokens or 0) + (self.cache_write_tokens or 0)
        stated = self.input_tokens
        return stated + cached if stated is not None and cached > stated else stated

    @property
    def states_tokens_or_cost(self) -> bool:
        return self.garbled or any(amount is not None for amount in self._amounts())

    @property
    def above_zero(self) -> bool:
        return any(self._amounts())

    def _amounts(self) -> tuple[int | Decimal | None, ...]:
        return (
            self.input_tokens,
            self.output_tokens,
            self.cache_read_tokens,
            self.cache_write_tokens,
            self.stated_cost,
            self.reported_cost,
        )


def description(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if name in DESCRIPTION or name.startswith("label.")}


def response_id(fields: Fields) -> str:
    stated = fields.get("response_id", "")
    return "" if stated.lower() in _PLACEHOLDERS else stated


def number(text: str | None) -> Decimal | None:
    return Decimal(text) if text and _NUMBER.fullmatch(text) else None


def money(text: str | None) -> Decimal | None:
    amount = number(text)
    if amount is None or not 0 <= amount <= MAX_USD:
        return None
    return abs(amount).quantize(PICO, ROUND_HALF_UP)


def _tokens(text: str) -> int | None:
    count = number(text)
    return int(count) if count is not None and 0 <= count <= MAX_TOKENS and count == int(count) else None


def _greatest(a: _Amount | None, b: _Amount | None) -> _Amount | None:
    return b if a is None else a if b is None else max(a, b)
