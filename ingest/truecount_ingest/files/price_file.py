"""Read a team's own prices from CSV."""

import re
from dataclasses import replace
from datetime import datetime

from truecount.prices import Price
from truecount_ingest.files.numbers import Numbers
from truecount_ingest.files.table import Row, Table, read_csv
from truecount_ingest.files.text import fold, nearest
from truecount_ingest.files.times import EPOCH, Times
from truecount_queries.errors import Invalid

_INPUT, _OUTPUT = "input_usd_per_mtok", "output_usd_per_mtok"
_CACHE_READ, _CACHE_WRITE = "cache_read_usd_per_mtok", "cache_write_usd_per_mtok"
_SYNONYMS = {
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
_FIELDS = {fold(spelling): name for spelling, name in _SPELLINGS.items()}
_BEARS_ON_PRICE = re.compile(
    r"cach|usd|mtok|price|cost|discount|valid|effective|until|expir|\b(rates?|date|from|since|to|end|units?)\b"
)


def read_prices(data: bytes, name: str) -> tuple[Price, ...]:
    """The file's prices, by model and then date. Raises `Invalid` for the whole file if any row is bad."""
    table = read_csv(data, name, _FIELDS)
    _check_columns(table)
    numbers = Numbers(table.texts(_INPUT, _OUTPUT, _CACHE_READ, _CACHE_WRITE), table.delimiter)
    times = Times(table.texts("from"))
    found: dict[tuple[str, datetime], tuple[Price, int]] = {}
    for row in table.rows:
        price = _price(table, row, numbers, times)
        first, number = found.setdefault((price.model.lower(), price.since or EPOCH), (price, row.number))
        if first != replace(price, model=first.model, since=first.since):
            cause = f"{price.model!r} has other rates in row {number}; keep one, or give each a 'from' date"
            raise table.refusal(row.number, cause, "model")
    return tuple(found[key][0] for key in sorted(found))


def _check_columns(table: Table) -> None:
    for name in ("model", _INPUT, _OUTPUT):
        if name not in table.columns:
            raise table.lacks(name, "add one with that name; rates are US dollars per million tokens")
    # Ignoring a misspelt rate or date would give wrong costs that look right.
    for column in table.ignored:
        match = nearest(column, _SPELLINGS)
        meant = _SPELLINGS[match] if match and _SPELLINGS[match] not in table.columns else None
        words = column.lower().replace("_", " ")
        if not words.startswith("note") and (meant or _BEARS_ON_PRICE.search(words)):
            known = repr(meant) if meant else f"one of {_CACHE_READ}, {_CACHE_WRITE} or from"
            raise Invalid(
                f"{table.name}, column {column!r}: it looks like a rate or a date, but is not one that is "
                f"read; rename it to {known}, or start its name with 'note' to have it ignored."
            )


def _price(table: Table, row: Row, numbers: Numbers, times: Times) -> Price:
    table.read(row, "currency", _check_currency)
    return Price(
        model=table.require(row, "model", str),
        input=table.require(row, _INPUT, numbers.dollars),
        output=table.require(row, _OUTPUT, numbers.dollars),
        cache_read=table.read(row, _CACHE_READ, numbers.dollars),
        cache_write=table.read(row, _CACHE_WRITE, numbers.dollars),
        since=table.read(row, "from", times.read),
    )


def _check_currency(text: str) -> None:
    if fold(text) not in ("usd", "ususd"):  # $ and US$ fold to these
        raise ValueError("is not US dollars; convert the row's rates")
