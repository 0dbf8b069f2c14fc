"""Puts the bills' lines and the counted calls side by side, in a cell for each day, provider and model."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from decimal import Decimal
from functools import cached_property, partial
from typing import NamedTuple

from truecount_queries.books.bills.exports import ZERO, usage_usd
from truecount_queries.books.bills.lines import BillLine
from truecount_queries.books.bills.precedence import Standing
from truecount_queries.books.bills.table import CallSums
from truecount_queries.books.reconciliation.counted import Calls
from truecount_queries.books.reconciliation.sellers import seller
from truecount_queries.periods import DAY, EPOCH

# Even a bill that is not rounded has passed through floats.
_FLOAT_ERROR = Decimal("1e-9")
_NO_TOKENS = ("other", "web_searches", "storage_searches")


class Usage(NamedTuple):
    """What a bill says was used. The input includes the cache, and the output reasoning."""

    input_tokens: int
    output_tokens: int


@dataclass
class Cell:
    """Read its sums only once it is filled. `model_id` is empty for charges that name no model."""

    day: date
    provider: str
    model_id: str
    lines: list[BillLine] = field(default_factory=list)  # those whose money stands
    token_lines: list[BillLine] = field(default_factory=list)  # other exports' lines, as evidence alone
    lists_calls: bool = False  # the day's bill lists single calls, which `listed` sums
    listed: list[CallSums] = field(default_factory=list)
    counted: list[Calls] = field(default_factory=list)
    assumed_calls: int = 0  # those that do not tell their seller
    elsewhere: list[Calls] = field(default_factory=list)  # the model's calls that day that no bill covers
    is_open: bool = False  # the export was made before the day had ended
    is_last_day: bool = False  # of its export, which may therefore have only a part of it

    @cached_property
    def billed_usd(self) -> Decimal:
        return usage_usd(self.lines)

    @cached_property
    def counted_usd(self) -> Decimal:
        return sum((its.usd for its in self.counted), ZERO)

    @cached_property
    def selected_usd(self) -> Decimal:
        return sum((its.selected_usd for its in self.counted), ZERO)

    @cached_property
    def gap_usd(self) -> Decimal:
        return self.billed_usd - self.counted_usd

    @cached_property
    def rounding_usd(self) -> Decimal:
        return rounding(self.lines)

    @cached_property
    def calls(self) -> int:
        return sum(its.calls for its in self.counted)

    @cached_property
    def unpriced_calls(self) -> int:
        return sum(its.calls for its in self.counted if its.is_unpriced)

    @cached_property
    def matched(self) -> list[Calls]:
        return [its for its in self.counted if its.billed_provider]

    @cached_property
    def call_lines(self) -> list[BillLine]:
        """Those for what a trace could show, unlike storage or a sandbox's hours."""
        return [line for line in self.lines if line.part != "other"]

    @cached_property
    def usage(self) -> Usage:
        counted = self.counted
        return Usage(
            sum(its.all_input_tokens for its in counted), sum(its.all_output_tokens for its in counted)
        )

    @cached_property
    def billed_usage(self) -> Usage | None:
        own = [
            line for line in self.lines if line.part not in _NO_TOKENS and (line.billed_usd or line.counts)
        ]
        for lines in (own, [line for line in self.token_lines if line.counts]):
            if lines and all(any(line.counts.values()) for line in lines):
                return Usage(*(sum(line.counts.get(its, 0) for line in lines) for its in ("input", "output")))
        return None

    @cached_property
    def billed_calls(self) -> int | None:
        for lines in (self.call_lines, self.token_lines):
            # A line for one part may repeat the requests of the others.
            if lines and all(line.requests is not None and not line.part for line in lines):
                return sum(line.requests or 0 for line in lines)
        return None

    def is_about(self, usd: Decimal, other: Decimal) -> bool:
        return abs(usd - other) <= self.rounding_usd


class Sides(NamedTuple):
    cells: list[Cell]  # by day, provider and model
    unbilled: list[Calls]  # those of providers and days that have no bill
    unplaced: list[Calls]  # of those, the ones on billed days whose seller is unknown


def rounding(lines: Iterable[BillLine]) -> Decimal:
    return sum(
        (line.rounding_usd + (1 + abs(line.billed_usd or ZERO)) * _FLOAT_ERROR for line in lines), ZERO
    )


def sides(standing: Sequence[Standing], listed: Sequence[CallSums], counted: Sequence[Calls]) -> Sides:
    days = _billed_days(standing, listed)
    unbilled, unplaced = [], []
    for calls in counted:
        of_day, told = days.get(calls.day, {}), seller(calls.naming, calls.id_prefix)
        is_known = bool(calls.billed_provider) or told.is_told
        provider = calls.billed_provider or (told.name if is_known else _assumed(calls, told.name, of_day))
        if provider in of_day:
            cell = of_day[provider].cell_for(calls.model_ids)
            cell.counted.append(calls)
            cell.assumed_calls += 0 if is_known else calls.calls
            continue
        unbilled.append(calls)
        if of_day and not provider:
            unplaced.append(calls)
        for its in of_day.values():
            for model in its.billed_models.intersection(calls.model_ids):
                its.cells[model].elsewhere.append(calls)
    billed = [its for of_day in days.values() for its in of_day.values()]
    for its in billed:
        its.share_out_searches()
    cells = [cell for its in billed for cell in its.cells.values() if cell.lines or cell.counted]
    return Sides(sorted(cells, key=lambda its: (its.day, its.provider, its.model_id)), unbilled, unplaced)


class _BilledDay:
    """One provider's bill for one day, over all its accounts."""

    def __init__(self, standing: Sequence[Standing], listed: Sequence[CallSums]) -> None:
        paid = [its for its in standing if its.is_billed]
        day = paid[0].day
        made = min(its.export.as_of or its.export.imported_at for its in paid)
        self.lists_calls = any(its.export.kind == "calls" for its in paid)
        self._new_cell = partial(
            Cell,
            day,
            paid[0].export.provider,
            lists_calls=self.lists_calls,
            is_open=made // DAY <= (day - EPOCH.date()).days,
            is_last_day=any(its.export.last_day == day for its in paid),
        )
        self.cells: dict[str, Cell] = {}
        money: list[BillLine] = []
        evidence: list[list[BillLine]] = []
        for account in sorted({its.export.account for its in standing if its.export.kind != "usage"}):
            own = [its for its in standing if its.export.account == account]
            costs, usage = (_usage_lines(own, kind) for kind in ("costs", "usage"))
            single = [_as_line(its) for its in listed if its.account == account]
            # Single calls may be only some of a day's. If they come to more, the day's sums are out of date.
            has_costs = any(its.export.kind == "costs" for its in own)
            is_outrun = usage_usd(single) > usage_usd(costs) + rounding([*costs, *single])
            money += costs if has_costs and not is_outrun else single
            # Organizations that their keys tell apart share an account, and each needs its export of tokens.
            exports = Counter(its.export.kind for its in own if its.is_covered)
            evidence.append(usage if exports["usage"] >= exports["costs"] else [])
        # One account's export that names no model leaves the calls of every model in doubt.
        if any(_is_ungrouped(its.lines) and not any(its.export.models) for its in paid):
            money = [replace(line, model_id="") for line in money]
        self.is_ungrouped = _is_ungrouped(money)
        for line in money:
            self._cell(line.model_id).lines.append(line)
        self.billed_models = set(self.cells)
        # The tokens of only some of the accounts would make the rest look untraced.
        for line in (line for lines in evidence for line in lines if all(evidence)):
            self.cell_for([line.model_id]).token_lines.append(line)
        for sums in listed:
            self.cell_for([sums.model_id]).listed.append(sums)

    def share_out_searches(self) -> None:
        """A bill may charge for searches under no model, whereas a call's cost includes its searches."""
        nameless = self.cells.get("")
        searches: Counter[str] = Counter()
        for model, cell in self.cells.items():
            searches[model] = sum(its.tokens.get("web_searches", 0) for its in cell.counted)
        if not nameless or not searches.total():
            return
        lines = [line for line in nameless.lines if line.part == "web_searches"]
        nameless.lines = [line for line in nameless.lines if line.part != "web_searches"]
        for line in lines:
            for model, count in (+searches).items():
                share = Decimal(count) / searches.total()
                usd, listed = (its and its * share for its in (line.billed_usd, line.list_usd))
                self.cells[model].lines.append(replace(line, billed_usd=usd, list_usd=listed))

    def cell_for(self, model_ids: Sequence[str]) -> Cell:
        fallback = "" if self.is_ungrouped or not model_ids else model_ids[0]
        return self._cell(next((its for its in model_ids if its in self.billed_models), fallback))

    def _cell(self, model_id: str) -> Cell:
        if model_id not in self.cells:
            self.cells[model_id] = self._new_cell(model_id)
        return self.cells[model_id]


def _billed_days(
    standing: Sequence[Standing], listed: Sequence[CallSums]
) -> dict[date, dict[str, _BilledDay]]:
    exports: defaultdict[tuple[date, str], list[Standing]] = defaultdict(list)
    sums: defaultdict[tuple[date, str], list[CallSums]] = defaultdict(list)
    for its in standing:
        exports[its.day, its.export.provider].append(its)
    for calls in listed:
        sums[calls.day, calls.provider].append(calls)
    found: defaultdict[date, dict[str, _BilledDay]] = defaultdict(dict)
    for (day, provider), own in exports.items():
        if any(its.is_billed for its in own):
            found[day][provider] = _BilledDay(own, sums[day, provider])
    return dict(found)


def _assumed(calls: Calls, maker: str, of_day: dict[str, _BilledDay]) -> str:
    """The seller of calls that do not tell: their model's maker, unless only one other bills that model."""
    billing = [
        provider
        for provider, its in of_day.items()
        if its.billed_models.intersection(filter(None, calls.model_ids))
        and not (its.lists_calls and calls.has_id)  # it would have listed them
    ]
    is_makers = maker in billing or (maker in of_day and of_day[maker].is_ungrouped)
    return billing[0] if len(billing) == 1 and not is_makers else maker


def _is_ungrouped(lines: Iterable[BillLine]) -> bool:
    return any(not line.model_id and line.part not in _NO_TOKENS for line in lines)


def _usage_lines(standing: Iterable[Standing], kind: str) -> list[BillLine]:
    return [
        line for its in standing if its.export.kind == kind for line in its.lines if line.category == "usage"
    ]


def _as_line(sums: CallSums) -> BillLine:
    return BillLine(
        sums.day,
        sums.model,
        sums.model_id,
        billed_usd=sums.usd,
        rounding_usd=sums.rounding,
        counts={"input": sums.input_tokens, "output": sums.output_tokens},
        requests=sums.calls,
    )
