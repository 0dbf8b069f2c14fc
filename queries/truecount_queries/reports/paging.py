"""The decisions at one end of a period, without reading all the others."""

from collections.abc import Callable
from typing import Any

from truecount_queries.clickhouse.engine import Engine
from truecount_queries.templates import render

WIDENING = 30


def latest(
    engine: Engine, ask: Callable[[dict[str, Any]], list[dict[str, Any]]], bound: dict[str, Any]
) -> list[dict[str, Any]]:
    """Tries ever longer stretches at the period's end. A page that one of them fills is the period's."""
    skipped = bound["limit"]
    while True:
        skipped *= WIDENING
        found = engine.rows(render("reports/nth.sql", direction="DESC"), bound | {"skipped": skipped})
        narrowed = bound | {"from": found[0]["moment"]} if found else bound
        rows = ask(narrowed)
        if not found or len(rows) == bound["limit"]:
            return rows


def end_of_first(engine: Engine, bound: dict[str, Any], decisions: int) -> str:
    """When the period has had about so many decisions, or else its end."""
    asked = bound | {"skipped": decisions, "before_id": "", "before_ns": 0}
    found = engine.rows(render("reports/nth.sql", direction="ASC"), asked)
    return str(found[0]["moment"] if found else bound["to"])
