"""Counts the raw rows again from nothing, and compares the result with what is settled."""

import logging
import threading
from dataclasses import dataclass, field
from typing import Any

from truecount_queries.clickhouse.engine import Engine
from truecount_queries.errors import Problem, Unavailable
from truecount_queries.settling.forest import Rules
from truecount_queries.settling.generation import Generation, Progress
from truecount_queries.settling.settler import Settler
from truecount_queries.settling.term import LIVE
from truecount_queries.templates import render

log = logging.getLogger(__name__)

CATCH_UPS = 5
MAX_NAMED = 10_000
ROWS_PER_COMPARISON = 500_000


@dataclass
class Verification:
    """All history is recounted, since a period's grades and copies may have come at any time."""

    start: int
    end: int
    rows_total: int
    rows_done: int = 0
    running: bool = True
    failure: str = ""
    decisions: int = 0
    differing: int = 0  # decisions, or calls and grades that are in none
    differing_rollups: int = 0
    differences: list[dict[str, Any]] = field(default_factory=list)

    def begin(self, engine: Engine, settler: Settler) -> None:
        threading.Thread(target=self._run, args=(engine, settler), name="verifier", daemon=True).start()

    def _run(self, engine: Engine, settler: Settler) -> None:
        tables = settler.term.table("verified"), settler.term.table("verifying")
        try:
            try:
                self._verify(engine, settler, *tables)
            finally:
                for table in tables:
                    engine.run(f"DROP TABLE IF EXISTS {table}")
        except Exception as error:
            log.exception("The verification failed.")
            self.failure = (
                str(error) if isinstance(error, Problem) else "It failed; the service's log says why."
            )
        self.running = False

    def _verify(self, engine: Engine, settler: Settler, table: str, scratch: str) -> None:
        engine.run(f"CREATE OR REPLACE TABLE {table} AS {LIVE}")
        engine.run(f"CREATE OR REPLACE TABLE {scratch} AS {LIVE} ENGINE = Memory")
        with settler.paused() as rules:
            live = settler.status.progress
        recount = Generation.begin(engine, table, scratch, 0, live.basis)
        for _ in range(CATCH_UPS):
            self._catch_up(recount, rules, settler.status.progress, settler)
        # The little that came since is counted with settling held, so that both stand at the same row.
        with settler.paused():
            self._catch_up(recount, rules, settler.status.progress, settler)
            self._compare(engine, table, recount.progress.rows)

    def _catch_up(self, recount: Generation, rules: Rules, live: Progress, settler: Settler) -> None:
        self.rows_total = live.rows
        while True:
            status = settler.status
            if settler.stopping or status.progress.basis != recount.progress.basis or status.recount:
                raise Unavailable(
                    "A recount, a shutdown or a change of settler is under way; verify afterwards."
                )
            if not recount.advance(rules, recount.pending(live.cursor)):
                return
            self.rows_done = recount.progress.rows

    def _compare(self, engine: Engine, table: str, rows: int) -> None:
        period = {"from": self.start, "to": self.end}
        self.decisions = engine.rows(
            f"SELECT count() AS n FROM {table} FINAL WHERE kind = 'decision' AND grain = 'row'"
            " AND time >= fromUnixTimestamp64Nano({from:Int64})"
            " AND time < fromUnixTimestamp64Nano({to:Int64})",
            period,
        )[0]["n"]
        sql = render("settling/sql/differences.sql", settled=LIVE, recounted=table)
        parts = rows // ROWS_PER_COMPARISON + 1
        for part in range(parts):
            for row in engine.rows(sql, period | {"parts": parts, "part": part}):
                self.differing_rollups += row["cells"]
                self.differing += not row["cells"]
                if len(self.differences) < MAX_NAMED:
                    self.differences.append(row)
