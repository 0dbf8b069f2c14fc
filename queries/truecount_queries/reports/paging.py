"""The decisions at one end of a period, without reading all the others."""

from collections.abc import Callable
from typing import Any

from truecount_queries import periods
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.templates import render

WIDENING = 30

Rows = list[dict[str, Any]]
Ask = Callable[[dict[str, Any]], Rows]


def latest(engine: Engine, ask: Ask, bound: dict[str, Any]) -> Rows:
    """The last page before the cursor, or else in the period."""
    return _widening(engine, ask, bound, "DESC", "from", bound)


def earliest(engine: Engine, ask: Ask, bound: dict[str, Any]) -> Rows:
    """The first page after the cursor."""
    start = max(bound["before_ns"], periods.parse("from", bound["from"], periods.zone("UTC"), 0))
    return _widening(
        engine, ask, bound, "ASC", "to", bound | {"from": periods.rfc3339(start), "before_id": ""}
    )


def _widening(
    engine: Engine, ask: Ask, bound: dict[str, Any], direction: str, far_end: str, within: dict[str, Any]
) -> Rows:
    """Tries ever longer stretches at one end of `within`. A page that one of them fills is the period's."""
    skipped = bound["limit"]
    while True:
        skipped *= WIDENING
        found = engine.rows(render("reports/nth.sql", direction=direction), within | {"skipped": skipped})
        rows = ask(bound | {far_end: found[0]["moment"]} if found else bound)
        if not found or len(rows) == bound["limit"]:
            return rows


def end_of_first(engine: Engine, bound: dict[str, Any], decisions: int) -> str:
    """When the period has had about so many decisions, or else its end."""
    asked = bound | {"skipped": decisions, "before_id": "", "before_ns": 0}
    found = engine.rows(render("reports/nth.sql", direction="ASC"), asked)
    return str(found[0]["moment"] if found else bound["to"])
