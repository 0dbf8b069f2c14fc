"""What `/quality` says of the bills."""

from typing import Any

from truecount.words import money
from truecount_api.answers.books.bills.comparison import Comparison, Days
from truecount_api.answers.books.bills.reconciliation import rows_of
from truecount_api.server.service import Service
from truecount_queries.books.reconciliation.verdicts import HARMLESS


def findings(service: Service, bound: dict[str, Any]) -> dict[str, tuple[int, list[str]]]:
    """Of the period's days, whatever the other filters: a bill charges for all the calls."""
    judged = Comparison(service, bound, Days.touched_by(bound)).judged
    gaps = [
        (its, row)
        for its, row in zip(judged, rows_of(judged), strict=True)
        if its.verdict.cause not in HARMLESS
    ]
    examples = [
        f"{row['day']} {row['provider']} {row['model'] or '(no model)'}: billed {money(row['billed_usd'])},"
        f" counted {money(float(cell.counted_usd))} ({verdict.cause.replace('_', ' ')})"
        for (cell, verdict), row in sorted(gaps, key=lambda pair: -abs(pair[0].cell.gap_usd))
    ]
    return {"bill_gap": (len(gaps), examples)}
