"""Which export stands for each day. Of two that tell of the same account and day, the newer does."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from functools import cache
from typing import NamedTuple

from truecount_queries.books.bills.exports import Export, usage_usd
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
    def is_covered(self) -> bool:
        return self.day in self.export.days

    @property
    def is_billed(self) -> bool:
        """Whether it has the day's money, and not only tokens or amendments."""
        return self.is_covered and self.export.kind != "usage"


def standing(exports: Iterable[Export]) -> list[Standing]:
    ordered = sorted(exports, key=lambda its: (its.imported_at, its.id, its.place))
    places = {id(export): place for place, export in enumerate(ordered)}
    is_older = cache(lambda later, earlier: _is_older(ordered[later], ordered[earlier]))
    by_day: defaultdict[tuple[object, ...], list[Standing]] = defaultdict(list)
    for place, export in enumerate(ordered):
        for day in export.lines:
            new = Standing(export, day, export.scope)
            others = by_day[export.provider, export.account, export.kind, day]
            rivals = _rivals(new, others)
            if not any(is_older(place, places[id(its.export)]) for its in rivals):
                others[:] = [its for its in others if not any(its is rival for rival in rivals)]
                others.append(new._replace(scope=new.scope or max((its.scope for its in rivals), default="")))
    return [its for found in by_day.values() for its in found]


def _rivals(new: Standing, others: list[Standing]) -> list[Standing]:
    """Those that tell of the same charges. An export that names no organization may be any one's."""
    rivals = [its for its in others if not _is_apart(new, its)]
    if new.scope or len({its.scope for its in rivals}) < 2:
        return rivals
    nearest = min(rivals, key=lambda its: abs(_size(its.lines) - _size(new.lines)))
    return [its for its in rivals if its.scope == nearest.scope]


def _is_apart(one: Standing, other: Standing) -> bool:
    if one.scope and other.scope and one.scope != other.scope:
        return True
    # What only amends a day adds to that day's export, unless both are of one invoice.
    if one.is_covered != other.is_covered and not (one.scope and other.scope):
        return True
    a, b = one.export, other.export
    # Tokens are exported a product at a time, such as completions or embeddings.
    if a.kind == "usage" and _are_disjoint(a.models, b.models):
        return True
    # Only exports of one format name a project alike. One that was renamed shows by its equal sums.
    is_renamed = _size(one.lines) == _size(other.lines) != 0
    return a.format == b.format and _are_disjoint(a.projects, b.projects) and not is_renamed


def _are_disjoint(some: frozenset[str], others: frozenset[str]) -> bool:
    return bool(some and others) and "" not in some | others and some.isdisjoint(others)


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
    for day in one.days & other.days - {last}:
        lines = [*one.lines[day], *other.lines[day]]
        if abs(_size(one.lines[day]) - _size(other.lines[day])) > _rounding(lines):
            return False
    slack = _rounding([*one.lines[last], *other.lines[last]])
    more: defaultdict[str, Decimal] = defaultdict(Decimal)
    for sign, export in ((1, one), (-1, other)):
        for line in export.lines[last]:
            more[line.model_id] += sign * _size([line])
    is_grouped = "" not in one.models | other.models
    return sum(more.values()) < -slack and not (is_grouped and max(more.values()) > slack)


def _size(lines: Sequence[BillLine]) -> Decimal:
    """Their dollars, or their tokens where they have no money."""
    unpaid = (line.counts for line in lines if line.billed_usd is None)
    return usage_usd(lines) + sum(its.get("input", 0) + its.get("output", 0) for its in unpaid)


def _rounding(lines: Iterable[BillLine]) -> Decimal:
    return sum((line.rounding_usd for line in lines), Decimal(0))
