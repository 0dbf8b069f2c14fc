"""Reads both sides of a period from the store, for every answer that sets bills against the count."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from truecount.pricing.prices import PriceBook
from truecount_api.answers.envelope import run
from truecount_api.server.service import Service
from truecount_queries import periods
from truecount_queries.books.bills import precedence, table
from truecount_queries.books.bills.exports import ZERO
from truecount_queries.books.bills.models import model_id
from truecount_queries.books.reconciliation import parts, price_rows
from truecount_queries.books.reconciliation.causes import Series, agrees
from truecount_queries.books.reconciliation.cells import Cell, Sides, sides
from truecount_queries.books.reconciliation.counted import Calls, Copies
from truecount_queries.books.reconciliation.sellers import seller
from truecount_queries.books.reconciliation.verdicts import Verdict
from truecount_queries.templates import filled, render

_ONE_DAY = timedelta(1)


class Days(NamedTuple):
    """Whole UTC days, which are all that bills tell apart. Both ends are included."""

    first: date
    last: date

    @classmethod
    def touched_by(cls, bound: dict[str, Any]) -> "Days":
        start, end = _period(bound)
        return cls(_day(start), _day(end - 1) if end > start else _day(start) - _ONE_DAY)

    @classmethod
    def within(cls, bound: dict[str, Any]) -> "Days":
        start, end = _period(bound)
        return cls(_day(start - 1) + _ONE_DAY, _day(end) - _ONE_DAY)

    def has(self, day: date) -> bool:
        return self.first <= day <= self.last

    def bound(self) -> dict[str, str]:
        return {"from": f"{self.first}T00:00:00Z", "to": f"{self.last + _ONE_DAY}T00:00:00Z"}


class Judged(NamedTuple):
    cell: Cell
    verdict: Verdict


class Comparison:
    """It reads no call unless the days have a bill."""

    def __init__(
        self,
        service: Service,
        bound: dict[str, Any],
        days: Days,
        providers: Sequence[str] = (),
        *,
        with_unbilled: bool = False,
    ) -> None:
        """Without `with_unbilled`, it reads only from the first billed day to the last."""
        self._service, self._days, self._providers = service, days, providers
        everything = precedence.standing(table.exports(service.store.engine))
        self.has_any_bill = bool(everything)
        self.standing = [its for its in everything if self._is_asked(its.day, its.export.provider)]
        self.billed = [its for its in self.standing if its.is_billed]
        if self.billed and not with_unbilled:
            days = Days(min(its.day for its in self.billed), max(its.day for its in self.billed))
        # The query reads the day on either side too, since a call near midnight may be billed on it.
        self._read = Days(days.first - _ONE_DAY, days.last + _ONE_DAY)
        self._around = [its for its in everything if self._read.has(its.day)]
        by_call = any(its.export.kind == "calls" for its in self._around)
        self._bound = bound | days.bound() | {"by_call": by_call}

    @cached_property
    def cells(self) -> list[Cell]:
        return [its for its in self._sides.cells if self._is_asked(its.day, its.provider)]

    @property
    def unbilled(self) -> list[Calls]:
        return [its for its in self._sides.unbilled if self._days.has(its.day)]

    @property
    def unplaced(self) -> list[Calls]:
        return [its for its in self._sides.unplaced if self._days.has(its.day)]

    @cached_property
    def judged(self) -> list[Judged]:
        return [Judged(cell, self._verdicts[id(cell)]) for cell in self.cells]

    def price_rows(self) -> list[price_rows.PriceRow]:
        rows = []
        for series in self._series:
            cells = [its for its in series.cells if self._is_asked(its.day, its.provider)]
            rows += price_rows.for_cells(cells, [self._verdicts[id(its)] for its in cells], series.price)
        return rows

    def sellers_of(self, model: str) -> set[str]:
        """Whose calls a price for this name would reach."""
        placed = [(cell.provider, calls) for cell in self._sides.cells for calls in cell.counted]
        placed += [(seller(its.naming, its.id_prefix).name, its) for its in self._sides.unbilled]
        return {
            name for name, calls in placed if name and calls.is_priceable and model in calls.naming.models
        }

    def _is_asked(self, day: date, provider: str) -> bool:
        return self._days.has(day) and (not self._providers or provider in self._providers)

    @cached_property
    def _sides(self) -> Sides:
        if not self.billed:
            return Sides([], [], [])
        listed = table.call_sums(self._service.store.engine, *self._read) if self._bound["by_call"] else []
        counted = [Calls(**row) for row in run(self._service, "reconciliation", self._bound)]
        return sides(self._around, listed, counted)

    @cached_property
    def _verdicts(self) -> dict[int, Verdict]:
        return {
            id(cell): its
            for series in self._series
            for cell, its in zip(series.cells, series.verdicts(), strict=True)
        }

    @cached_property
    def _series(self) -> list[Series]:
        rules = self._service.store.count.rules
        at_list = PriceBook(price_list=rules.config.price_list)
        by_model = defaultdict(list)
        for cell in self._sides.cells:
            by_model[cell.provider, cell.model_id].append(cell)
        return [
            Series(
                cells,
                parts.pricing(rules.prices, provider),
                parts.pricing(at_list, provider),
                self._copies_in,
            )
            for (provider, _), cells in by_model.items()
        ]

    def _copies_in(self, cell: Cell) -> Copies | None:
        models = {model_id(calls.call_model) for calls in cell.counted}
        found = [self._copies[cell.day, its] for its in models if (cell.day, its) in self._copies]
        return Copies(*(sum(usd, ZERO) for usd in zip(*found, strict=True))) if found else None

    @cached_property
    def _copies(self) -> dict[tuple[date, str], Copies]:
        """Grouping calls by their tokens is slow, so this reads only the cells that count too much."""
        over = [its for its in self._sides.cells if its.gap_usd < 0 and not agrees(its)]
        models = sorted({calls.call_model for cell in over for calls in cell.counted})
        days = sorted({cell.day for cell in over})
        values = {"models": models, "model_ids": list(map(model_id, models)), "days": days}
        sql = filled(render("books/reconciliation/sql/copies.sql"), values | Days(days[0], days[-1]).bound())
        columns = self._service.store.engine.columns(sql)
        return {(day, model): Copies(*usd) for day, model, *usd in zip(*columns, strict=True)}


def _period(bound: dict[str, Any]) -> tuple[int, int]:
    start, end = (periods.parse(name, bound[name], periods.zone("UTC"), 0) for name in ("from", "to"))
    return start, end


def _day(time: int) -> date:
    return periods.EPOCH.date() + timedelta(time // periods.DAY)
