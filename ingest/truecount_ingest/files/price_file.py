"""Read a team's own prices from CSV."""

import re
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from difflib import SequenceMatcher
from typing import NamedTuple, TypeVar

from genai_prices.data_snapshot import get_snapshot

from truecount.pricing import usage
from truecount.pricing.listings import find_seller
from truecount.pricing.prices import Discount, Price
from truecount_ingest.files.numbers import Numbers
from truecount_ingest.files.table import Row, Table, read_csv
from truecount_ingest.files.text import choices, fold, nearest
from truecount_ingest.files.times import EPOCH, Times
from truecount_queries.config import ToolPrice
from truecount_queries.errors import Invalid

_Entry = TypeVar("_Entry", Price, ToolPrice, Discount)

_RATES = {part.name: f"{part.name}_usd_per_{'1000' if part.per == 1000 else 'mtok'}" for part in usage.PARTS}
_INPUT, _OUTPUT = _RATES["input"], _RATES["output"]
_CACHE_READ, _CACHE_WRITE = _RATES["cache_read"], _RATES["cache_write"]
_TIER, _ABOVE, _PER_CALL, _DISCOUNT = "service_tier", "above_input_tokens", "usd_per_call", "discount"
# The columns that each kind of row may fill, by the column that names what it is about.
_KINDS = {"model": (*_RATES.values(), _TIER, _ABOVE), "tool": (_PER_CALL,), "provider": (_DISCOUNT,)}
_SYNONYMS: dict[str, tuple[str, ...]] = {column: () for columns in _KINDS.values() for column in columns} | {
    "model": ("model_name", "model_id"),
    _INPUT: ("prompt_usd_per_mtok",),
    _OUTPUT: ("completion_usd_per_mtok",),
    _CACHE_READ: ("cached_input_usd_per_mtok", "cache_read_input_usd_per_mtok"),
    _CACHE_WRITE: ("cache_creation_usd_per_mtok", "cache_write_input_usd_per_mtok"),
    "from": (
        "valid_from",
        "effective_from",
        "effective_date",
        "effective",
        "since",
        "date",
        "from_date",
        "start_date",
        "start",
    ),
    "currency": (),
}
_SPELLINGS = {spelling: name for name, others in _SYNONYMS.items() for spelling in (name, *others)}
# Beside a model these columns are often a team's own remarks, so their near misses are not refused.
_REMARKS = ("tool", "provider", "tier")
_FIELDS = {fold(spelling): name for spelling, name in _SPELLINGS.items()} | {name: name for name in _REMARKS}
_BEARS_ON_PRICE = re.compile(
    r"cach|usd|mtok|price|cost|discount|valid|effective|until|expir|\b(rates?|date|from|since|to|end|units?)\b"
)


class PriceFile(NamedTuple):
    """The entries of a price file. Each list is sorted by name and then date."""

    models: tuple[Price, ...] = ()
    tools: tuple[ToolPrice, ...] = ()
    discounts: tuple[Discount, ...] = ()


def read_prices(data: bytes, name: str) -> PriceFile:
    """Reads a price file. Raises `Invalid` for the whole file if any row is bad."""
    table = read_csv(data, name, _FIELDS)
    _check_columns(table)
    numbers = Numbers(table.texts(*_RATES.values(), _PER_CALL, _DISCOUNT), table.delimiter)
    times = Times(table.texts("from"))
    models: dict[tuple[object, ...], tuple[Price, int]] = {}
    tools: dict[tuple[object, ...], tuple[ToolPrice, int]] = {}
    discounts: dict[tuple[object, ...], tuple[Discount, int]] = {}
    for row in table.rows:
        table.read(row, "currency", _check_currency)
        kind, since = _kind(table, row), table.read(row, "from", times.read)

        if kind == "model":
            price = _price(table, row, numbers, since)
            key = (price.model.lower(), price.tier, price.above_tokens, since or EPOCH)
            first, number = models.setdefault(key, (price, row.number))
            agrees = first == replace(price, model=first.model, since=first.since)
        elif kind == "tool":
            tool = ToolPrice(
                table.require(row, kind, str), table.require(row, _PER_CALL, numbers.dollars), since
            )
            first_tool, number = tools.setdefault((tool.tool, since or EPOCH), (tool, row.number))
            agrees = first_tool.usd == tool.usd
        else:
            share = table.require(row, _DISCOUNT, lambda text: _share(numbers, text))
            discount = Discount(table.require(row, kind, _seller), share, since)
            first_off, number = discounts.setdefault(
                (discount.seller, since or EPOCH), (discount, row.number)
            )
            agrees = first_off.share == share
        if not agrees:
            cause = (
                f"{row.cells[kind]!r} has other rates in row {number}; keep one, or give each a 'from' date"
            )
            raise table.refusal(row.number, cause, kind)
    return PriceFile(_sorted(models), _sorted(tools), _sorted(discounts))


def _sorted(found: dict[tuple[object, ...], tuple[_Entry, int]]) -> tuple[_Entry, ...]:
    return tuple(found[key][0] for key in sorted(found))


def _kind(table: Table, row: Row) -> str:
    stated = {name for name in row.cells if table.read(row, name, str)}
    by_name = (kind for kind in _KINDS if kind in stated and stated.intersection(_KINDS[kind]))
    by_rates = (kind for kind in _KINDS if stated.intersection(_KINDS[kind]))
    kind = "model" if "model" in stated else next(by_name, next(by_rates, "model"))
    for other, columns in _KINDS.items():
        for column in columns if other != kind else ():
            if column in stated:
                cause = f"it does not apply to a {kind}; put it in a row that names only a {other}"
                raise table.refusal(row.number, cause, column)
    return kind


def _check_columns(table: Table) -> None:
    needed = [name for name in (_INPUT, _OUTPUT) if "model" in table.columns]
    for name in needed if table.columns.keys() & {_PER_CALL, _DISCOUNT} else ("model", _INPUT, _OUTPUT):
        if name not in table.columns:
            raise table.lacks(name, "add one with that name; rates are US dollars per million tokens")
    # Ignoring a misspelt rate or date would give wrong costs that look right.
    for column in table.ignored:
        match = nearest(column, _SPELLINGS)
        meant = _SPELLINGS[match] if match and _SPELLINGS[match] not in table.columns else None
        if (
            meant in (_TIER, _ABOVE, _DISCOUNT)
            and SequenceMatcher(None, fold(column), fold(meant)).ratio() < 0.85
        ):
            meant = None  # `service` and `max_input_tokens` are not misspellings
        words = column.lower().replace("_", " ")
        if not words.startswith("note") and (meant or _BEARS_ON_PRICE.search(words)):
            known = repr(meant) if meant else f"one such as {_CACHE_READ}, {_PER_CALL}, {_DISCOUNT} or from"
            raise Invalid(
                f"{table.name}, column {column!r}: it looks like a rate or a date, but is not one that is "
                f"read; rename it to {known}, or start its name with 'note' to have it ignored."
            )


def _price(table: Table, row: Row, numbers: Numbers, since: datetime | None) -> Price:
    model = table.require(row, "model", str)
    rates = {part: table.read(row, column, numbers.dollars) for part, column in _RATES.items()}
    named = ("input", "output", "cache_read", "cache_write")
    # A remark that names a tier is honoured, since a batch rate taken as standard would halve every cost.
    remark = table.read(row, "tier", usage.tier)
    return Price(
        model=model,
        input=table.require(row, _INPUT, numbers.dollars),
        output=table.require(row, _OUTPUT, numbers.dollars),
        cache_read=rates["cache_read"],
        cache_write=rates["cache_write"],
        since=since,
        other_parts={part: rate for part, rate in rates.items() if part not in named and rate is not None},
        tier=table.read(row, _TIER, usage.tier)
        or (remark if remark in ("batch", "flex", "priority") else ""),
        above_tokens=table.read(row, _ABOVE, _tokens) or 0,
    )


def _tokens(text: str) -> int:
    if found := re.fullmatch(r"(\d{1,3}([,. _']\d{3}){1,2}$|\d{1,9})(?:[.,]0{1,2})? ?([km]?)", text.lower()):
        return int(re.sub(r"\D", "", found[1])) * {"": 1, "k": 1000, "m": 10**6}[found[3]]
    raise ValueError("is not a number of tokens; write one like 200000")


def _share(numbers: Numbers, text: str) -> Decimal:
    share = numbers.plain(text)
    if 0 <= share < 1 or (share == 1 and text.endswith("%")):
        return abs(share)
    raise ValueError("is not from 0% to 100%; write it like 15% or 0.15")


def _seller(text: str) -> str:
    if seller := find_seller(get_snapshot(), text):
        return seller.id
    raise ValueError(f"has no list prices; {choices(text, (its.id for its in get_snapshot().providers))}")


def _check_currency(text: str) -> None:
    if fold(text) not in ("usd", "ususd"):  # $ and US$ fold to these
        raise ValueError("is not US dollars; convert the row's rates")
