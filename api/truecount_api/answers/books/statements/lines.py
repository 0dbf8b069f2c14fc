"""A statement's breakdowns. By a label, one is a chargeback."""

from collections.abc import Sequence
from typing import Literal

from truecount_api.answers.books.statements.shapes import StatementBreakdown, StatementLine
from truecount_api.answers.counts import MAX_BREAKDOWN_ROWS
from truecount_queries.books.statements import closed
from truecount_queries.books.statements.closed import Line
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.errors import Invalid

# A label with more values is hardly a customer or a team, so it is shown only when asked for.
FEW_VALUES = 1000


def default_keys(sizes: dict[str, int]) -> list[str]:
    return ["decision_type", "model", *(key for key in labels_in(sizes) if sizes[key] <= FEW_VALUES)]


def labels_in(sizes: dict[str, int]) -> list[str]:
    return [key for key in sizes if key.startswith("label.")]


def breakdowns(
    engine: Engine, statement: str, by: list[str], sizes: dict[str, int], totals: Line
) -> list[StatementBreakdown]:
    """Each adds up to the totals, since what no value claims has a line of its own."""
    for key in by:
        if sizes.get(key, 0) > MAX_BREAKDOWN_ROWS:
            message = f"{key} has over {MAX_BREAKDOWN_ROWS:,} values. Close a narrower statement to see them."
            raise Invalid(message, code="too_many_rows", parameter="by")
    lines = closed.lines(engine, statement, by)
    return [{"by": key, "rows": _rows([line for line in lines if line.key == key], totals)} for key in by]


def _rows(lines: Sequence[Line], totals: Line) -> list[StatementLine]:
    rows = [_shown(line, "erased" if line.erased else "stated") for line in lines]
    rest = totals.less(lines)
    return rows if rest == Line() else [*rows, _shown(rest, "unclaimed")]


def _shown(line: Line, kind: Literal["stated", "unclaimed", "erased"]) -> StatementLine:
    return {
        "value": line.value or None,
        "kind": kind,
        "decisions": line.decisions,
        "correct": line.correct,
        "spend_usd": float(line.spend_usd),
        "unpriced": line.unpriced,
        "cost_per_correct_usd": float(line.spend_usd) / line.priced_correct if line.priced_correct else None,
        "all_spend_usd": float(line.all_spend_usd),
        "unpriced_calls": line.unpriced_calls,
    }
