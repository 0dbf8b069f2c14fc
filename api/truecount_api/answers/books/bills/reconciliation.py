"""Billed against counted, by day, provider and model."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Annotated, Any

from pydantic import Field

from truecount.words import money
from truecount_api.answers.books.bills.comparison import Comparison, Days, Judged
from truecount_api.answers.books.bills.shapes import (
    GapByCause,
    OtherCharge,
    Reconciliation,
    ReconciliationRow,
)
from truecount_api.answers.envelope import Answer, answer, coded
from truecount_api.answers.parameters import Scope, Values
from truecount_api.answers.shapes import CodedWarning
from truecount_api.answers.warnings import unpriced
from truecount_api.server.service import Service
from truecount_queries.books.bills.lines import Category
from truecount_queries.books.bills.models import model_id
from truecount_queries.books.reconciliation import price_rows
from truecount_queries.books.reconciliation.cells import Cell
from truecount_queries.books.reconciliation.verdicts import HARMLESS
from truecount_queries.reports import catalogue
from truecount_queries.schema.dimensions import DIMENSIONS

Providers = Annotated[Values, Field(description="Only these providers' bills, such as `anthropic` or `aws`.")]


class ReconciliationParameters(Scope):
    provider: Providers

    @property
    def layer_by_default(self) -> bool:
        """A bill charges for every layer."""
        return False


def reconciliation(service: Service, asked: ReconciliationParameters) -> Answer[Reconciliation]:
    query, bound = catalogue.find("reconciliation", asked.version), asked.bind()
    days = Days.touched_by(bound)

    def read() -> tuple[Reconciliation, list[CodedWarning]]:
        found = Comparison(service, bound, days, asked.provider, with_unbilled=True)
        rows = rows_of(found.judged)
        proposed = found.price_rows()
        models = {row.subject.model for row in proposed}
        shared = sorted(model for model in models if len(found.sellers_of(model)) > 1)
        # A name that a spreadsheet would run is no model's.
        usable = [
            its for its in proposed if its.subject.model[:1].isalnum() and its.subject.model not in shared
        ]
        billed, counted = (
            sum(getattr(its, name) for its in found.cells) for name in ("billed_usd", "selected_usd")
        )
        data: Reconciliation = {
            "billed_usd": float(billed),
            "counted_usd": float(counted),
            "gap_usd": float(billed - counted),
            "unbilled_usd": float(sum(its.selected_usd for its in found.unbilled)),
            "causes": _by_cause(found.cells, rows),
            "rows": rows,
            "price_rows": price_rows.as_csv(usable),
            "other_charges": _other_charges(found),
        }
        return data, [*_about_the_question(found, bound, days), *_about_the_calls(found, rows, shared)]

    return answer(service, query, bound | days.bound(), asked.wait, read)


def rows_of(judged: Sequence[Judged]) -> list[ReconciliationRow]:
    spellings: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for cell, _ in judged:
        spellings[cell.provider, cell.model_id].update(_spellings(cell))
    return [_row(its, spellings[its.cell.provider, its.cell.model_id]) for its in judged]


def _row(judged: Judged, on_any_day: Counter[str]) -> ReconciliationRow:
    cell, (cause, reason, _, possible) = judged
    selected = sum(its.selected_calls for its in cell.counted)
    if selected != cell.calls:
        if cause in HARMLESS and not cell.is_about(cell.billed_usd, cell.selected_usd):
            cause = "filtered_out"
        reason = (
            f"{reason} The filters leave out {money(float(cell.counted_usd - cell.selected_usd))}.".strip()
        )
    billed_as = sorted({line.model for line in cell.lines if line.model})
    # A model that no trace names keeps the bill's name if that is an id, unlike `Claude Haiku 4.5`.
    untraced = billed_as[0] if len(billed_as) == 1 and " " not in billed_as[0] else cell.model_id
    spellings = _spellings(cell) or on_any_day
    matched = sum(its.calls for its in cell.matched)
    return {
        "day": str(cell.day),
        "provider": cell.provider,
        "model": max(sorted(spellings), key=spellings.__getitem__, default=untraced)
        if cell.model_id
        else None,
        "billed_model": ", ".join(billed_as) or None,
        "billed_usd": float(cell.billed_usd),
        "counted_usd": float(cell.selected_usd),
        "gap_usd": float(cell.billed_usd - cell.selected_usd),
        "rounding_usd": float(sum(line.rounding_usd for line in cell.lines)),
        "cause": cause,
        "possible_causes": list(possible),
        "reason": reason,
        "calls": selected,
        "unpriced_calls": sum(its.selected_calls for its in cell.counted if its.is_unpriced),
        "matched_calls": matched if cell.lists_calls else None,
        "billed_only_calls": sum(its.calls for its in cell.listed) - matched if cell.lists_calls else None,
        "counted_only_calls": (
            sum(its.calls for its in cell.counted if its.has_id) - matched if cell.lists_calls else None
        ),
        "other_cost_calls": sum(its.other_cost_calls for its in cell.matched) if cell.lists_calls else None,
    }


def _spellings(cell: Cell) -> Counter[str]:
    """The requested name, as `/spend` has it, unless that is a deployment's or an alias."""
    found: Counter[str] = Counter()
    for calls in cell.counted:
        names = (calls.call_model, *calls.naming.models)
        if name := next((its for its in names if model_id(its) == cell.model_id), calls.call_model):
            found[name] += calls.calls
    return found


def _by_cause(cells: Sequence[Cell], rows: Sequence[ReconciliationRow]) -> list[GapByCause]:
    gaps = defaultdict(list)
    for cell, row in zip(cells, rows, strict=True):
        gaps[row["cause"]].append(cell.billed_usd - cell.selected_usd)
    found: list[GapByCause] = [
        {"cause": cause, "rows": len(its), "gap_usd": float(sum(its))} for cause, its in gaps.items()
    ]
    return sorted(found, key=lambda its: -abs(its["gap_usd"]))


def _other_charges(found: Comparison) -> list[OtherCharge]:
    sums: defaultdict[tuple[str, Category], Decimal] = defaultdict(Decimal)
    billed = {(its.day, its.export.provider) for its in found.billed}
    for its in found.standing:
        for line in its.lines:
            if line.category != "usage":
                sums[its.export.provider, line.category] += line.billed_usd or 0
            elif line.billed_usd and (its.day, its.export.provider) not in billed:  # a late charge
                sums[its.export.provider, "adjustment"] += line.billed_usd
    return [
        {"provider": provider, "category": category, "billed_usd": float(usd)}
        for (provider, category), usd in sorted(sums.items())
    ]


def _about_the_question(found: Comparison, bound: dict[str, Any], days: Days) -> Iterator[CodedWarning]:
    if not found.billed:
        what = (
            "No bill with money in it covers this selection" if found.has_any_bill else "There is no bill yet"
        )
        yield coded("no_bill", f"{what}. Import one with `truecount import bill FILE`.")
        return
    if any(bound[its.name] for its in DIMENSIONS) or bound["label_keys"]:
        message = "The filters narrow only the counted side, since a bill knows nothing of them."
        yield coded("bill_unfiltered", f"{message} Causes are judged on all the calls.")
    if Days.within(bound) != days:
        message = "Bills go by whole UTC days, so the period is widened to the days that it touches."
        yield coded("whole_days", message)


def _about_the_calls(
    found: Comparison, rows: Sequence[ReconciliationRow], shared: Sequence[str]
) -> Iterator[CodedWarning]:
    yield from unpriced("Calls", sum(row["unpriced_calls"] for row in rows))
    if assumed := sum(cell.assumed_calls for cell in found.cells):
        message = (
            f"Calls that state no provider: {assumed:,}. They are set against their model's maker, or the"
            " one provider that bills the model."
        )
        yield coded("provider_assumed", message, assumed)
    if unplaced := sum(its.calls for its in found.unplaced):
        usd = money(float(sum(its.usd for its in found.unplaced)))
        message = f"Calls on billed days that are in no row, since nothing tells who bills their {usd}"
        yield coded("provider_unknown", f"{message}: {unplaced:,}.", unplaced)
    if shared:
        message = (
            f"There are no price rows for {', '.join(shared)}, since they would reprice another provider's"
            " calls too. A row with `provider` and `discount` applies to only one."
        )
        yield coded("price_shared", message, len(shared))
