"""One grader's work: what its query gives for a period, and what of that is new."""

import time
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from msgspec.structs import replace

from truecount_ingest.graders.choice import Chosen, Expiry, Row, choose
from truecount_ingest.graders.rows import Cells, Rows
from truecount_queries.admin import erasure
from truecount_queries.config import SqlGrader
from truecount_queries.errors import Unavailable
from truecount_queries.graders import arrivals
from truecount_queries.graders.numbering import STATE, numbered
from truecount_queries.graders.progress import GraderProgress
from truecount_queries.graders.query import Query, Run
from truecount_queries.intake.raw import RawLog
from truecount_queries.periods import HOUR
from truecount_queries.reports.audit.auditor import Table
from truecount_queries.store import Store

# A new span may belong to a run that began earlier, so a period starts this long before the earliest news.
OVERLAP = HOUR
WAIT_SECONDS = 10


class Recounting(Unavailable):
    code = "busy"

    def __init__(self) -> None:
        super().__init__("History is being recounted, so rows cannot be matched; try again when that ends.")


class Judged(NamedTuple):
    """What a stretch of the period gave."""

    until: int
    rows: list[tuple[Chosen, RawLog]]
    nameless: int
    ignored_columns: tuple[str, ...]


class Step(NamedTuple):
    """Log records to store, and the progress that holds once they are."""

    records: list[RawLog]
    progress: GraderProgress


class Grading:
    def __init__(self, store: Store, run: Run, grader: SqlGrader, *, with_signoz: bool) -> None:
        self.grader = grader
        self.query = Query(run, grader.sql, with_signoz=with_signoz)
        self._store = store
        # Hashes of the rows that the last stretch dealt with. Matching costs far more than the query does.
        self._dealt_with: set[int] = set()
        self._dealt_with_under = "", 0

    def steps(self, progress: GraderProgress) -> Iterator[Step]:
        """Grades all history the first time, and afterwards the period that new data can bear on."""
        engine, count = self._store.engine, self._counted()
        if (under := (count, erasure.history(engine))) != self._dealt_with_under:
            self._dealt_with = set()
        self._dealt_with_under = "", 0  # until this run has stored all its records
        now = time.time_ns()
        arrived = arrivals.so_far(engine, self._store.count.status.progress.counted.cursor)
        if progress.count == count:
            since = min(progress.graded_until, arrivals.earliest_between(engine, progress.arrived, arrived))
        else:
            since, progress = 0, replace(progress, results=frozenset())
        expired = cache(partial(arrivals.expired_through, engine, self.query))
        at_first_run = expired() if progress.expired_through is None else progress.expired_through
        progress = replace(progress, count=count, arrived=arrived, expired_through=at_first_run, failure="")
        for judged in self.over(since - OVERLAP, now, Expiry(at_first_run, expired)):
            results = {chosen.result for chosen, _ in judged.rows} | (
                {"unmatched"} if judged.nameless else set()
            )
            progress = replace(
                progress,
                graded_until=judged.until,
                is_caught_up=judged.until == now,
                results=progress.results | results,
            )
            new = (
                numbered(log, after=chosen.replaces) for chosen, log in judged.rows if chosen.fate == "new"
            )
            yield Step(list(new), progress)
        self._dealt_with_under = under

    def over(self, since: int, until: int, expiry: Expiry) -> Iterator[Judged]:
        since = max(since, min(arrivals.first_counted(self._store.engine), until) - OVERLAP)
        for stretch in self.query.over(since, until):
            yield self._judged(stretch.until, stretch.table, expiry)

    def _judged(self, until: int, table: Table, expiry: Expiry) -> Judged:
        rows = Rows(self.grader, table)
        subjects: list[frozenset[Cells]] = [
            its for its in rows.by_subject if hash(its) not in self._dealt_with
        ]
        logs, ignored = rows.logs([cells for its in subjects for cells in sorted(its)])
        count = self._counted()  # which also waits for the last stretch's grades, as these may replace them
        placed = self._store.dry_runs.placed(logs)
        if self._counted(0) != count:
            raise Recounting
        stated = {at: Row(row, logs[at]["attributes_string"].get(STATE, "")) for at, row in placed.items()}
        chosen = list(choose(stated, self._store.count.config, expiry))
        subject_at = [its for its in subjects for _ in its]
        unmatched = {hash(subject_at[its.position]) for its in chosen if its.fate == "unmatched"}
        self._dealt_with = set(map(hash, rows.by_subject)) - unmatched
        return Judged(until, [(its, logs[its.position]) for its in chosen], rows.nameless, ignored)

    def _counted(self, wait: float = WAIT_SECONDS) -> str:
        """Waits for the count, and names it. Another configuration or a recount gives another name."""
        count = self._store.count
        count.wait(wait)
        progress = count.status.progress
        if progress.basis != count.rules.basis:
            raise Recounting
        return f"{progress.generation} {progress.basis.config_sha256} {progress.basis.prices_version}"
