"""Rows for a price file that close the gaps of a different rate or of unpriced calls.

Each row is tried on its days before it is offered, and the roundest rates that pass are taken.
"""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import date
from decimal import Context, Decimal
from itertools import takewhile
from typing import NamedTuple

from truecount.pricing.prices import Rates
from truecount.pricing.usage import PARTS
from truecount_queries.books.bills.exports import ZERO, usage_usd
from truecount_queries.books.reconciliation import parts
from truecount_queries.books.reconciliation.cells import Cell
from truecount_queries.books.reconciliation.counted import Calls
from truecount_queries.books.reconciliation.verdicts import Verdict
from truecount_queries.periods import DAY, EPOCH

_MOST_DIGITS = 12
_ALWAYS_STATED = ("input", "output")
_UNKNOWN_RATES = Rates("", "", dict.fromkeys(_ALWAYS_STATED, Decimal(1)))


class Subject(NamedTuple):
    """What a row of a price file is about."""

    model: str
    tier: str
    above_tokens: int


class PriceRow(NamedTuple):
    subject: Subject
    since: date
    by_part: Mapping[str, Decimal]


_Rows = dict[Subject, PriceRow]


def for_cells(cells: Sequence[Cell], verdicts: Sequence[Verdict], price: parts.Pricing) -> list[PriceRow]:
    """For one model, day by day. A row holds until the next, so a later day that agreed gets its own."""
    judged = list(zip(cells, verdicts, strict=True))
    fitter = _Fitter(price)
    rows: list[PriceRow] = []
    in_force: _Rows = {}
    for at, (cell, verdict) in enumerate(judged):
        if not verdict.is_all_traced:
            new = fitter.restoring(cell, in_force, must_agree=verdict.cause == "agrees")
        elif in_force and fitter.closes(cell, in_force):
            continue
        else:
            run = [its for its, _ in takewhile(lambda pair: pair[1].is_all_traced, judged[at:])]
            new = fitter.fitted(run) or fitter.fitted([cell])
        in_force |= new
        rows += new.values()
    return rows


def as_csv(rows: Sequence[PriceRow]) -> list[str]:
    """The lines of a price file, with only the columns that they need."""
    used = [part for part in PARTS if any(part.name in row.by_part for row in rows)]
    header = ["model", *(f"{its.name}_usd_per_{'1000' if its.per == 1000 else 'mtok'}" for its in used)]
    table = [[*header, "service_tier", "above_input_tokens", "from"]]
    for subject, since, by_part in rows:
        rates = (f"{by_part[its.name].normalize():f}" if its.name in by_part else "" for its in used)
        table.append([subject.model, *rates, subject.tier, str(subject.above_tokens or ""), str(since)])
    text = io.StringIO()
    csv.writer(text).writerows(zip(*(its for its in zip(*table, strict=True) if any(its[1:])), strict=True))
    return text.getvalue().splitlines()


class _Fitter:
    def __init__(self, price: parts.Pricing) -> None:
        self._price = price

    def closes(self, cell: Cell, rows: _Rows, *, in_each_part: bool = False) -> bool:
        stated = sum((its.usd for its in cell.counted if not its.is_priceable), ZERO)
        billed = parts.billed_parts(cell)
        found = parts.costs(_priceable([cell]), lambda calls: self._under(rows, calls), billed)
        if found is None or not cell.is_about(sum(found.values(), stated), usage_usd(cell.call_lines)):
            return False
        checked = billed.items() if in_each_part and not stated else ()
        return all(abs(found.get(part, ZERO) - its.usd) <= its.rounding_usd for part, its in checked)

    def restoring(self, cell: Cell, rows: _Rows, *, must_agree: bool) -> _Rows:
        """Once a model has a row, its tiers that have none are unpriced. So those get their present rates."""
        models = {subject.model for subject in rows}
        is_broken = must_agree and bool(rows) and not self.closes(cell, rows)
        return {
            subject: PriceRow(subject, cell.day, rates.by_part)
            for calls in _priceable([cell])
            if (subject := self._subject(calls)).model in models
            and (is_broken or subject not in rows)
            and (rates := self._price(calls))
        }

    def fitted(self, cells: Sequence[Cell]) -> _Rows:
        """Rows from the first cell's day that close all the cells, or none."""
        counted = _priceable(cells)
        known = next(filter(None, map(self._price, counted)), None)
        # Where only some calls lack a price, the others' prices are taken to be right.
        lacking = [its for its in counted if its.is_unpriced]
        start = {
            self._subject(its): self._price(its) or known or _UNKNOWN_RATES for its in lacking or counted
        }
        billed = [parts.billed_parts(cell) for cell in cells]
        names = {part for its in billed for part in its} if all(billed) else set()
        # A part that has no rate yet starts from the input's.
        used = {*_ALWAYS_STATED, *(part for calls in counted for part in calls.tokens)}
        base = {
            subject: PriceRow(
                subject, cells[0].day, {part: _rate(rates, part) for part in {*used, *rates.by_part}}
            )
            for subject, rates in start.items()
        }
        free = [its for its in counted if self._subject(its) in base]
        fixed = [its for its in counted if self._subject(its) not in base]
        at_base = parts.costs(free, lambda calls: self._under(base, calls), names) or {}
        if not any(at_base.values()):
            return {}
        paid = sum(
            usage_usd(cell.call_lines) - sum(its.usd for its in cell.counted if not its.is_priceable)
            for cell in cells
        )
        overall = (paid - sum(its.usd for its in fixed)) / sum(at_base.values(), ZERO)
        of_fixed = parts.costs(fixed, self._price, names) or {}
        factors = {
            part: (sum((its[part].usd for its in billed if part in its), ZERO) - of_fixed.get(part, ZERO))
            / usd
            for part, usd in at_base.items()
            if usd and part in names
        }
        if not known:
            # The rates to start from are made up, so only the billed parts give any. Others get the dearest.
            overall = max(factors.values(), default=ZERO)

        def candidates() -> Iterator[tuple[_Rows, bool]]:
            for digits in (2, 3) if known else ():
                yield _scaled(base, {}, _rounded(overall, digits), _MOST_DIGITS), True
            for digits in range(2, _MOST_DIGITS + 1) if factors else ():
                yield _scaled(base, factors, overall, digits), True
            for digits in range(2, _MOST_DIGITS + 1) if known else ():
                yield _scaled(base, {}, _rounded(overall, digits), _MOST_DIGITS), False

        for rows, in_each_part in candidates():
            is_sound = all(rate >= 0 for row in rows.values() for rate in row.by_part.values())
            if is_sound and all(self.closes(cell, rows, in_each_part=in_each_part) for cell in cells):
                return rows
        return {}

    def _subject(self, calls: Calls) -> Subject:
        rates = self._price(calls)
        return Subject(
            next(iter(calls.naming.models), ""), calls.naming.tier, rates.above_tokens if rates else 0
        )

    def _under(self, rows: _Rows, calls: Calls) -> Rates | None:
        """The rates of these calls once the rows are in the price file."""
        subject, now = self._subject(calls), self._price(calls)
        if not (row := rows.get(subject)):
            is_hidden = any(its.model == subject.model and not its.tier for its in rows)
            return None if is_hidden else now
        if now and now.origin == "user_price" and now.since >= ((row.since - EPOCH.date()).days + 1) * DAY:
            return now
        return Rates("user_price", subject.model, row.by_part)


def _priceable(cells: Iterable[Cell]) -> list[Calls]:
    return [calls for cell in cells for calls in cell.counted if calls.is_priceable]


def _rate(rates: Rates, part: str) -> Decimal:
    rate = rates.of(parts.BY_NAME[part])
    return rates.by_part["input"] if rate is None else rate


def _scaled(base: _Rows, factors: Mapping[str, Decimal], otherwise: Decimal, digits: int) -> _Rows:
    def scaled(part: str, rate: Decimal) -> Decimal:
        factor = factors.get(parts.billed_as(part, factors), otherwise)
        return round(_rounded(rate * factor, digits), _MOST_DIGITS)

    return {
        subject: row._replace(by_part={part: scaled(part, rate) for part, rate in row.by_part.items()})
        for subject, row in base.items()
    }


def _rounded(number: Decimal, digits: int) -> Decimal:
    return Context(prec=digits).plus(number)
