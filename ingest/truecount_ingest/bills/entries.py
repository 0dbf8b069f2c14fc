"""A bill's rows, and the money, counts and days in their cells."""

import hashlib
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from functools import lru_cache
from typing import TypeVar

from truecount.pricing.usage import PARTS, Counts
from truecount_ingest.files.numbers import Numbers
from truecount_ingest.files.table import Row, Table
from truecount_ingest.files.times import Times
from truecount_queries.errors import Invalid, TooLarge

T = TypeVar("T")

MAX_DAYS = 1830
MAX_USD = 10**9
MAX_COUNT = 10**15
ZERO = Decimal(0)

NO_TOKENS = ("other", "web_searches", "storage_searches")  # the parts that are not counted in tokens
CURRENCIES = ("currency", "amount_currency", "BillingCurrency")
_AMOUNTS = ("amount_value", "cost_usd", "list_price_usd", "cost_total", "usage", "BilledCost", "ListCost")
_TIMES = ["usage_date_utc", "created_at", "date", "start_time_iso", "end_time_iso"]
_TIMES += ["ChargePeriodStart", "ChargePeriodEnd", "BillingPeriodStart"]
_LONGEST_NAME = 200
_DOLLARS = re.compile(r"US ?\$|\$|USD", re.IGNORECASE)
_OTHER_MONEY = re.compile(r"[€£¥₹₩¢]|\b(?!USD|NAN|INF)[A-Z]{3}\b|\b(?!US)[A-Z]{1,2}\$")
_NOTHING = re.compile(r"-?0\.?0*e[+-]?\d+|-", re.IGNORECASE)  # OpenAI's 0E-6176, and Excel's "$ -"
_SHORT_YEAR = re.compile(r"(\d\d?[/.-]\d\d?[/.-])(\d\d)(?!\d)")
_SERIAL = re.compile(r"[45]\d{4}([.,]\d+)?")  # a date that lost its format in Excel, from 2009 to 2064
_EXCELS_DAY_ZERO = datetime(1899, 12, 30, tzinfo=UTC)
_WITHIN = {part.name: part.within for part in PARTS}


class Source:
    """A table, a sheet or a reply's page. A long table's `rows` come as they are read, and only once."""

    def __init__(self, table: Table, rows: Iterable[Row] | None = None) -> None:
        self.table, self._rows = table, table.rows if rows is None else rows
        self._numbers = Numbers((_figure(text) for text in table.texts(*_AMOUNTS)), table.delimiter)
        written = set(table.texts(*_TIMES))
        short = [found for text in written if (found := _SHORT_YEAR.match(text))]
        # Excel may shorten the year. It is the part that changes least.
        self._ends_in_year = len({its[2] for its in short}) < len({its[1] for its in short})
        cure = "import the file as it was downloaded, or write the year first, like 2026-03-31"
        times = Times(map(self._spelled_out, written), cure=cure)
        self.time = lru_cache(maxsize=4096)(lambda text: times.read(self._spelled_out(text)))
        self.rounding = lru_cache(self._rounding)

    def __iter__(self) -> Iterator["Entry"]:
        currencies = [name for name in CURRENCIES if name in self.table.columns]
        for row in self._rows:
            for name in currencies:
                self.table.read(row, name, _require_dollars)
            yield Entry(self, row)

    def money(self, text: str) -> Decimal:
        if _OTHER_MONEY.search(text):
            raise ValueError("is in another currency; only bills in US dollars can be read")
        if text.endswith("%"):
            raise ValueError("is not an amount")
        if _NOTHING.fullmatch(figure := _figure(text)):
            return ZERO
        amount = self._numbers.plain(figure)
        if amount.copy_abs() > MAX_USD:
            raise ValueError(f"is over the limit of {MAX_USD:,}")
        return amount.copy_negate() if text.endswith(")") else amount

    def quantity(self, text: str) -> Decimal:
        mark = r"\." if self.table.delimiter == ";" else ","
        is_grouped = re.fullmatch(rf"[1-9]\d{{0,2}}({mark}\d{{3}})+", text)
        if _NOTHING.fullmatch(text):
            return ZERO
        quantity = self._numbers.plain(re.sub(mark, "", text) if is_grouped else text)
        if abs(quantity) > MAX_COUNT:
            raise ValueError(f"is over the limit of {MAX_COUNT:,}")
        return quantity

    def count(self, text: str) -> int:
        if (quantity := self.quantity(text)) < 0 or quantity % 1:
            raise ValueError("is not a whole number from 0 up")
        return int(quantity)

    def _rounding(self, name: str) -> Decimal:
        """Amounts that all have the same number of decimals were rounded to it, perhaps by a spreadsheet."""
        decimals = (re.search(r"[.,](\d+)$", _figure(text)) for text in self.table.texts(name))
        places = {len(found[1]) if found else 0 for found in decimals}
        is_fixed = self.table.delimiter and len(places) == 1 and min(places) >= 2
        return Decimal(5).scaleb(-min(places) - 1) if is_fixed else ZERO

    def _spelled_out(self, text: str) -> str:
        if _SERIAL.fullmatch(text):
            return str(_EXCELS_DAY_ZERO + timedelta(seconds=round(float(text.replace(",", ".")) * 86_400)))
        short = self._ends_in_year and _SHORT_YEAR.match(text)
        return f"{short[1]}20{text[short.start(2) :]}" if short else text


@dataclass(slots=True)
class Entry:
    """One row. A cell that cannot be read raises `Invalid`, which names its row and column."""

    source: Source
    row: Row

    def text(self, *names: str) -> str:
        """The first of these cells that has a value."""
        for name in names:
            if self.source.table.has(self.row, name) and (text := self.row.cells[name]) != "--":
                return text
        return ""

    def name(self, *names: str) -> str:
        """Text that will be stored."""
        if len(text := self.text(*names)) > _LONGEST_NAME:
            raise self.refusal(f"{text!r:.40} is over {_LONGEST_NAME} characters, too long for a name")
        return text

    def hashed(self, *names: str) -> str:
        return hashed(self.text(*names))

    def money(self, name: str) -> Decimal:
        return self.source.table.require(self.row, name, self.source.money)

    def money_if_any(self, name: str) -> Decimal | None:
        return self._read(name, self.source.money)

    def quantity(self, name: str) -> Decimal | None:
        return self._read(name, self.source.quantity)

    def count(self, name: str) -> int | None:
        return self._read(name, self.source.count)

    def counts(self, parts: Mapping[str, str]) -> Counts:
        """`parts` gives each column's part."""
        return {part: count for name, part in parts.items() if (count := self.count(name))}

    def time(self, name: str) -> datetime:
        return self.source.table.require(self.row, name, self.source.time)

    def day(self, start: str, end: str) -> date:
        """The one day in which the row's period lies."""
        if not self.is_within_a_day(start, end):
            period = f"{self.time(start):%Y-%m-%d %H:%M} to {self.time(end):%Y-%m-%d %H:%M}"
            raise self.refusal(f"{period} is not within one UTC day; export the bill by UTC day or by hour")
        return self.time(start).date()

    def is_within_a_day(self, start: str, end: str) -> bool:
        began = self.time(start)
        midnight = began.replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1)
        return not self.text(end) or began <= self.time(end) <= midnight

    def refusal(self, cause: str, name: str | None = None) -> Invalid:
        return self.source.table.refusal(self.row.number, cause, name)

    def _read(self, name: str, parse: Callable[[str], T]) -> T | None:
        return self.source.table.read(self.row, name, parse) if self.text(name) else None


def hashed(text: str) -> str:
    """Tells accounts and projects apart, without keeping their names."""
    return hashlib.sha256(text.encode()).hexdigest()[:16] if text else ""


def with_wholes(apart: Mapping[str, int]) -> Counts:
    """Turns counts that do not overlap into `Counts`, whose wholes include their parts."""
    counts: Counts = {}
    for part, count in apart.items():
        for name in (part, *_WITHIN[part]) if count else ():
            counts[name] = counts.get(name, 0) + count
    return counts


def days_spanned(days: Collection[date]) -> set[date]:
    """An export that lists only its busy days also covers the idle ones between them."""
    if not days:
        return set()
    first, last = min(days), max(days)
    if (last - first).days >= MAX_DAYS:
        raise TooLarge(f"The bill runs from {first} to {last}, over {MAX_DAYS:,} days; check its dates.")
    return {first + timedelta(days) for days in range((last - first).days + 1)}


def _figure(text: str) -> str:
    """Drops the dollar sign, and the brackets that accountants put round a negative amount."""
    text = _DOLLARS.sub("", text).strip()
    return text[1:-1].strip() if text.startswith("(") and text.endswith(")") else text


def _require_dollars(currency: str) -> None:
    if currency.upper() != "USD":
        raise ValueError("is another currency than USD; only bills in US dollars can be read")
