"""How much of the bills a selection of calls accounts for."""

from decimal import Decimal
from typing import Any

from truecount_api.answers.books.bills.comparison import Comparison, Days
from truecount_api.answers.books.statements.shapes import BillShare
from truecount_api.server.service import Service
from truecount_queries.books.bills.exports import ZERO
from truecount_queries.books.reconciliation.cells import Cell


def share(service: Service, bound: dict[str, Any]) -> BillShare | None:
    """Over the billed UTC days that lie wholly in the period, since a bill cannot be split within a day."""
    found = Comparison(service, bound, Days.within(bound))
    if not found.billed:
        return None
    billed = sum((cell.billed_usd for cell in found.cells), ZERO)
    charged = sum(
        (max(cell.billed_usd, ZERO) for cell in found.cells), ZERO
    )  # a refund must not raise the share
    counted = sum(map(accounted_for, found.cells), ZERO)
    return {
        "billed_usd": float(billed),
        "counted_usd": float(counted),
        "share": float(counted / charged) if charged else None,
        "providers": sorted({its.export.provider for its in found.billed}),
        "billed_days": len({its.day for its in found.billed}),
    }


def accounted_for(cell: Cell) -> Decimal:
    """Where more was counted than billed, the selected calls get only their part of what was billed."""
    # Where ids match, a call whose id the bill lacks must not make up for one that was never traced.
    is_listed = cell.is_about(sum((its.usd for its in cell.listed), ZERO), cell.billed_usd)
    by_id = bool(cell.matched) and is_listed
    counted = [its for its in cell.counted if its.billed_provider or not (by_id and its.has_id)]
    whole, selected = (
        sum((its.usd for its in counted), ZERO),
        sum((its.selected_usd for its in counted), ZERO),
    )
    return selected * min(max(cell.billed_usd, ZERO), whole) / whole if whole else ZERO
