"""From a statement's figures to the count's, by cause. sql/moves.sql has the rules."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, NamedTuple

from truecount_queries import periods
from truecount_queries.books.statements.closed import Closed
from truecount_queries.books.statements.snapshot import Snapshot
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.counting.job_tables import job_tables
from truecount_queries.reports.catalogue import tailored


class Change(NamedTuple):
    decisions: int = 0
    correct: int = 0
    priced_correct: int = 0
    unpriced: int = 0
    spend_usd: Decimal = Decimal(0)


class Place(NamedTuple):
    """A decision's place in a cause's list."""

    time: int = -1
    anchor: int = 0


class Changed(NamedTuple):
    place: Place
    id: str  # empty if the count no longer has its calls
    decisions: int
    correct: int
    spend_usd: Decimal


class Bridge:
    def __init__(self, engine: Engine, closed: Closed, count: Snapshot, bound: Mapping[str, Any]) -> None:
        then, now = closed.basis, count.progress.basis
        new_grading, new_tool_prices = now.grading != then.grading, now.tool_pricing != then.tool_pricing
        # Tools' prices have the traces read again too, but change nothing except costs.
        reread = now.reading != then.reading and (new_grading or not new_tool_prices)
        self._engine = engine
        self._count = count
        self._bound = {
            **bound,
            "statement": closed.id,
            # Which causes there can be at all.
            "reread": reread,
            "reconfigured": reread or new_grading,
            "new_prices": (now.pricing, now.prices_version) != (then.pricing, then.prices_version),
            "new_tool_prices": new_tool_prices,
            "may_enter": reread or bool(closed.filters.keys() - {"source", "level"}),
            # The raw rows that have arrived since, and that can begin a decision in the period.
            "writers": ["", *closed.cursor],
            "batches": [0, *closed.cursor.values()],
            "earliest_ns": closed.start - periods.DAY,
            "latest_ns": closed.end + periods.DAY,
        }

    def causes(self) -> dict[str, Change]:
        with self._changed(self._bound) as changed:
            rows = self._rows("causes", self._bound, changed=changed)
        return {row.pop("cause"): Change(**row) for row in rows}

    def page(self, cause: str, after: Place, limit: int) -> list[Changed]:
        bound = self._bound | {"cause": cause, "after_ns": after.time, "after_anchor": after.anchor}
        bound |= {"limit": limit, "listing": True}
        with self._changed(bound) as changed:
            rows = self._rows("listing", bound, changed=changed)
        anchors = [row["anchor"] for row in rows if not row["id"]]
        moved = self._rows("moved_earlier", bound | {"anchors": anchors}) if anchors else []
        ids = {row["anchor"]: row["id"] for row in moved}
        return [
            Changed(
                Place(row["time_ns"], row["anchor"]),
                row["id"] or ids.get(row["anchor"], ""),
                row["its_decisions"],
                row["its_correct"],
                row["its_usd"],
            )
            for row in rows
        ]

    @contextmanager
    def _changed(self, bound: Mapping[str, Any]) -> Iterator[str]:
        with job_tables(self._engine, "changed", "differing") as [changed, differing]:
            tables = {"count": self._count.table, "changed": changed, "differing": differing}
            page = ["repriced_page"] if bound.get("cause") == "repriced" else []
            for step in ("differing", *page, "changed_table", "changed_then", "changed_now"):
                self._engine.run_long(tailored(f"books/statements/sql/{step}.sql", bound, **tables))
            yield changed

    def _rows(self, name: str, bound: Mapping[str, Any], **tables: str) -> list[dict[str, Any]]:
        sql = tailored(f"books/statements/sql/{name}.sql", bound, count=self._count.table, **tables)
        return self._engine.rows(self._count.reading(sql))
