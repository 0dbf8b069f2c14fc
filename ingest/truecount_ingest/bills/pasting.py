"""Refuses a file into which overlapping exports were pasted, since its like rows would be added up.

One export may repeat a row, even with its amount. It has such rows side by side, and only a few of them.
A second export goes through a whole day again, with the same amounts, or with more if the day had not ended.
"""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

from truecount_ingest.bills.entries import ZERO, Entry, Source
from truecount_ingest.bills.shapes import Shape
from truecount_ingest.files.table import has_words
from truecount_queries.errors import Invalid

_PERIOD = ("usage_date_utc", "start_time_iso", "start_time", "starting_at", "date", "ChargePeriodStart")
_MONEY = ("cost_usd", "amount_value", "amount", "usage", "BilledCost")
_TOKENS = ("usage_output_tokens", "input_tokens", "output_tokens")
_NAMES = {"api_key", "api_key_id", "workspace", "project_id", "user_id"}  # even if they look like numbers
_TOO_MANY_TWINS = 6  # different amounts, in a run of days whose every row is there twice
_CURE = "import each as a file of its own, and name the `account` of any that is another organization's"


def require_apart_by_headers(source: Source, shape: Shape) -> None:
    if not (headers := source.table.repeated_headers):
        return
    seen: set[tuple[object, ...]] = set()
    for section, entries in groupby(source, lambda entry: bisect(headers, entry.row.number)):
        charges = {
            (line.day, bill.scope, line.project, line.model, line.part, line.tier)
            for bill in shape.read(entries, shape.format)
            if bill.kind != "calls"  # single calls count once, by their ids
            for line in bill.lines
        }
        if again := charges & seen:
            cause = f"a second export begins here, and both have {min(its[0] for its in again)}; {_CURE}"
            raise source.table.refusal(headers[section - 1], cause)
        seen |= charges


def unless_doubled(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Finds exact copies in any order of rows. It keeps no row, so it suits a cloud's long file too."""
    unpaired: defaultdict[str, int] = defaultdict(int)  # a row's second appearance cancels its first
    amounts: defaultdict[str, set[Decimal]] = defaultdict(set)
    last: dict[str, Entry] = {}
    for entry in entries:
        yield entry
        if period := _period(entry):
            unpaired[period] ^= hash((entry.row.unread, *entry.row.cells.items()))
            last[period] = entry
            if len(amounts[period]) < _TOO_MANY_TWINS and (amount := _amount(entry)):
                amounts[period].add(amount)
    for is_single, run in groupby(sorted(unpaired), lambda period: bool(unpaired[period])):
        doubled = [] if is_single else [period for period in run if amounts[period]]
        if len({amount for period in doubled for amount in amounts[period]}) >= _TOO_MANY_TWINS:
            raise _refusal(last[doubled[0]])


def unless_begun_again(entries: Iterable[Entry], *, may_repeat: bool) -> Iterator[Entry]:
    """Finds a second export by the order of the rows, so also where its amounts have grown."""
    periods: defaultdict[str, _Period] = defaultdict(_Period)
    previous = None
    for entry in entries:
        yield entry
        if text := _period(entry):
            periods[text].add(entry, follows=text == previous, may_repeat=may_repeat)
            previous = text
    again = [its for its in periods.values() if its.pairs()]
    if not (first := again and again[0].first_repeat):
        return
    copies = [its for its in again if its.is_copied()]
    are_copied = len(copies) * 2 >= len(again) and sum(len(its.pairs()) for its in copies) > 1
    is_rare = len(again) * 2 <= len(periods)
    if sum(len(its.pairs()) for its in again) == 1:
        # One repeated row shows nothing if a column of numbers that is not read could tell the two apart.
        has_unread = any(len(texts) > 1 for texts in first.source.table.others.values())
        stands_out = is_rare and not (may_repeat or has_unread)
    else:
        # Charges that come again on most days, with other amounts, only lack the column that parts them.
        stands_out = is_rare or bool(copies)
    is_in_order = all(its.stretches == 1 or its.first_repeat for its in periods.values())
    have_grown = stands_out and is_in_order and all(its.has_grown() for its in again)
    if are_copied or have_grown:
        raise _refusal(first)


class _Charge(NamedTuple):
    dimensions: int  # a hash of its names and other words
    amount: Decimal


@dataclass
class _Period:
    """One day's or hour's charges, in the order of the file."""

    charges: list[_Charge] = field(default_factory=list)
    seen: Counter[int] = field(default_factory=Counter)
    stretches: int = 0  # of rows, with other periods' rows between them
    first_repeat: Entry | None = None

    def add(self, entry: Entry, *, follows: bool, may_repeat: bool) -> None:
        cells = entry.row.cells.items()
        read = frozenset((name, text) for name, text in cells if name in _NAMES or has_words(text))
        dimensions, amount = hash((read, entry.row.unread)), _amount(entry)
        self.stretches += not follows
        if may_repeat and follows and self.charges[-1].dimensions == dimensions:
            amount += self.charges.pop().amount
        else:
            self.seen[dimensions] += 1
            if self.seen[dimensions] > 1:
                self.first_repeat = self.first_repeat or entry
        self.charges.append(_Charge(dimensions, amount))

    def pairs(self) -> list[list[Decimal]]:
        """The amounts of each charge that comes more than once, unless none is charged twice."""
        found = defaultdict(list)
        for dimensions, amount in self.charges if self.first_repeat else ():
            found[dimensions].append(amount)
        pairs = [amounts for amounts in found.values() if len(amounts) > 1]
        return pairs if any(sum(map(bool, amounts)) > 1 for amounts in pairs) else []

    def is_copied(self) -> bool:
        charged = {dimensions for dimensions, amount in self.charges if amount}
        return sum(any(its) and len(set(its)) < len(its) for its in self.pairs()) * 2 > len(charged)

    def has_grown(self) -> bool:
        """Whether the rows at one end are an earlier state of the rest, which has each with no less."""
        count = sum(times > 1 for times in self.seen.values())
        for charges in (self.charges, self.charges[::-1]):
            earlier, later = dict(charges[:count]), dict(charges[count:])
            if len(earlier) == count and all(its in later and earlier[its] <= later[its] for its in earlier):
                return True
        return False


def _period(entry: Entry) -> str:
    return next(filter(None, map(entry.row.cells.get, _PERIOD)), "")


def _amount(entry: Entry) -> Decimal:
    for names, read in ((_MONEY, entry.money_if_any), (_TOKENS, entry.quantity)):
        if name := next(filter(entry.row.cells.get, names), None):
            return read(name) or ZERO
    return ZERO


def _refusal(entry: Entry) -> Invalid:
    return entry.refusal(
        f"the charges of {_period(entry)!r:.40} come twice, as when overlapping exports are pasted"
        f" together; {_CURE}. If it is one export, add up each set of like rows into one"
    )
