"""Counts the raw rows again from nothing, and compares the result with the count."""

import logging
import threading
from dataclasses import dataclass, field
from typing import NamedTuple

from truecount_queries.clickhouse.engine import Engine
from truecount_queries.counting.generation import Generation
from truecount_queries.counting.job_tables import job_tables
from truecount_queries.counting.progress import Progress
from truecount_queries.counting.restatement import stretches
from truecount_queries.counting.settling.election import Election
from truecount_queries.counting.settling.lease import LIVE, create_scratch
from truecount_queries.errors import Problem, Unavailable
from truecount_queries.templates import filled, render

log = logging.getLogger(__name__)

MAX_NAMED = 10_000

_DECISIONS = """
SELECT sum(n) AS decisions FROM {table}
WHERE kind = 'decision' AND time >= fromUnixTimestamp64Nano({start}) AND time < fromUnixTimestamp64Nano({end})
"""
_MONTHS = """
SELECT toString(toStartOfMonth(time)), toString(kind), sum(n), sum(cost_usd), sum(spend_usd), sum(calls)
FROM {table} GROUP BY toStartOfMonth(time), kind SETTINGS optimize_use_projections = {projected:d}
"""
_ERASURES = "SELECT count() AS n FROM erasures"


class Difference(NamedTuple):
    time_ns: int
    id: str
    kind: str
    response_id: str
    settled: str
    recounted: str


@dataclass
class Verification:
    """One check of the count over a period.

    All history is recounted, since a period's grades and copies may have come at any time.
    """

    start: int
    end: int
    rows_total: int
    rows_done: int = 0
    running: bool = True
    failure: str = ""
    decisions: int = 0
    differing: int = 0  # how many decisions differ, with the calls and grades that are in no decision
    differing_rollups: int = 0  # months whose stored sums are not those of their rows
    differences: list[Difference] = field(default_factory=list)

    def begin(self, engine: Engine, election: Election) -> None:
        threading.Thread(target=self._run, args=(engine, election), name="verifier", daemon=True).start()

    def _run(self, engine: Engine, election: Election) -> None:
        try:
            with job_tables(engine, "settled", "recounted", "records", "scratch") as tables:
                self._verify(engine, election, *tables)
        except Exception as error:
            log.exception("The verification failed.")
            self.failure = (
                str(error) if isinstance(error, Problem) else "It failed; the service's log says why."
            )
        self.running = False

    def _verify(
        self, engine: Engine, election: Election, settled: str, recounted: str, records: str, scratch: str
    ) -> None:
        erasures, rules = engine.rows(_ERASURES), election.rules
        election.snapshot(settled)
        progress = Progress.stored(engine, settled)
        if progress.basis != rules.basis or progress.is_outdated:
            raise Unavailable(
                "A recount is under way, or the instance that settles has another configuration or release;"
                " verify afterwards, or there."
            )
        self.rows_total = progress.counted.rows
        engine.run(f"CREATE TABLE {recounted} AS {LIVE}")
        engine.run(f"CREATE TABLE {records} AS records")
        create_scratch(engine, scratch)
        recount = Generation.begin(engine, rules, recounted, scratch, progress, records)
        while recount.advance(progress.counted.cursor):
            self.rows_done = recount.progress.counted.rows
            if election.stopping:
                raise Unavailable("The service is stopping; verify afterwards.")
        if engine.rows(_ERASURES) != erasures:
            raise Unavailable("An erasure ran meanwhile; verify again.")
        self._compare(engine, settled, recounted)

    def _compare(self, engine: Engine, settled: str, recounted: str) -> None:
        [row] = engine.rows(_DECISIONS.format(table=recounted, start=self.start, end=self.end))
        self.decisions = row["decisions"]
        sql = render("counting/sql/differences.sql", settled=settled, recounted=recounted)
        for start, end in stretches(engine, recounted, self.start, self.end):
            for row in engine.rows(filled(sql, {"from": start, "to": end})):
                self.differing += 1
                if len(self.differences) < MAX_NAMED:
                    told = (row[name] for name in ("its_kind", "its_response_id", "settled", "recounted"))
                    self.differences.append(Difference(row["time_ns"], row["id"], *told))
        sums, rows = (
            {tuple(row.values()) for row in engine.rows(_MONTHS.format(table=settled, projected=projected))}
            for projected in (True, False)
        )
        self.differing_rollups = len({month[:2] for month in sums ^ rows})
