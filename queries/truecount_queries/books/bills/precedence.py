"""Which export stands for each day. Of two that tell of the same account and day, the newer does."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from truecount_queries.books.bills import accounts
from truecount_queries.books.bills.accounts import Overlap
from truecount_queries.books.bills.exports import Export, Size, size
from truecount_queries.books.bills.lines import BillLine
from truecount_queries.periods import DAY, EPOCH


class Standing(NamedTuple):
    export: Export
    day: date
    scope: str  # the export's, or else that of the one that it replaced

    @property
    def lines(self) -> Sequence[BillLine]:
        return self.export.lines[self.day]

    @property
    def size(self) -> Size:
        return self.export.sizes[self.day]

    @property
    def is_covered(self) -> bool:
        return self.day in self.export.days

    @property
    def is_billed(self) -> bool:
        """Whether it has the day's money, and not only tokens or amendments."""
        return self.is_covered and self.export.kind != "usage"


def standing(exports: Iterable[Export]) -> list[Standing]:
    return [its for found in _Days(exports).standing.values() for its in found]


def first_in_doubt(stored: Iterable[Export], new: Iterable[Export]) -> list[Overlap]:
    """The overlaps of the first new export that is taken for an earlier one's account, yet is unlike it."""
    days = _Days(stored)
    return next(filter(accounts.is_in_doubt, map(days.add, new)), [])


class _Days:
    def __init__(self, exports: Iterable[Export]) -> None:
        self.standing: defaultdict[tuple[object, ...], list[Standing]] = defaultdict(list)
        for export in sorted(exports, key=lambda its: (its.imported_at, its.id, its.place)):
            self.add(export)

    def add(self, stated: Export) -> list[Overlap]:
        by_day = {day: self.standing[stated.provider, stated.kind, day] for day in stated.lines}
        earlier = dict.fromkeys(its.export for others in by_day.values() for its in others)
        export = accounts.identified(stated, earlier)
        apart = accounts.apart_from(export, earlier)
        is_older = cache(lambda other: _is_older(export, other))
        overlaps = []
        for day, others in by_day.items():
            new = Standing(export, day, export.scope)
            rivals = _rivals(new, [its for its in others if its.export not in apart])
            if rivals:
                overlaps.append(Overlap(day, export, [its.export for its in rivals]))
            if not any(is_older(its.export) for its in rivals):
                others[:] = [its for its in others if its not in rivals]
                others.append(new._replace(scope=new.scope or max((its.scope for its in rivals), default="")))
        return overlaps


def _rivals(new: Standing, others: list[Standing]) -> list[Standing]:
    """Those that tell of the same charges. An export that names no organization may be any one's."""
    rivals = [its for its in others if not _is_apart(new, its)]
    if new.scope or len({its.scope for its in rivals}) < 2:
        return rivals
    nearest = min(rivals, key=lambda its: abs(its.size.amount - new.size.amount))
    return [its for its in rivals if its.scope == nearest.scope]


def _is_apart(one: Standing, other: Standing) -> bool:
    if one.scope and other.scope:
        return one.scope != other.scope
    # What only amends a day adds to that day's export, unless both are of one invoice.
    return one.is_covered != other.is_covered


def _is_older(later: Export, earlier: Export) -> bool:
    """Whether an export was made before one that was imported earlier. It is not, unless that shows."""
    if later.as_newest:
        return False
    if later.as_of is not None and earlier.as_of is not None:
        return later.as_of < earlier.as_of
    if later.as_of is not None:
        charged = max((day for day, lines in earlier.lines.items() if lines), default=date.min)
        return later.as_of // DAY < (charged - EPOCH.date()).days
    return _was_cut_short(later, earlier)


def _was_cut_short(one: Export, other: Export) -> bool:
    """Whether it agrees with a longer export until its last day, and has only a part of that day.

    An export of a single day, or one that changes an earlier day, is taken for a correction.
    """
    last = one.last_day
    if not (len(one.days) > 1 and last in other.days and last < other.last_day):
        return False
    if not all(one.sizes[day].equals(other.sizes[day]) for day in one.days & other.days - {last}):
        return False
    slack = one.sizes[last].rounding + other.sizes[last].rounding
    more: defaultdict[str, Decimal] = defaultdict(Decimal)
    for sign, export in ((1, one), (-1, other)):
        for line in export.lines[last]:
            more[line.model_id] += sign * size([line]).amount
    is_grouped = "" not in one.models | other.models
    return sum(more.values()) < -slack and not (is_grouped and max(more.values()) > slack)
