"""The thread that settles for one term: it keeps the count up to date, and recounts it on a new basis."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from truecount_queries.clickhouse.engine import EngineFault, report
from truecount_queries.config import Config
from truecount_queries.intake import inbox
from truecount_queries.settling.forest import Rules
from truecount_queries.settling.generation import Basis, Generation, Progress
from truecount_queries.settling.lanes import Lanes
from truecount_queries.settling.term import LIVE, Term

log = logging.getLogger(__name__)

RETRY_SECONDS = 2.0


@dataclass(frozen=True)
class Recount:
    rows_done: int
    rows_total: int
    basis_changed: bool  # if so, the old count stands still until the new one takes its place


@dataclass(frozen=True)
class Status:
    progress: Progress
    recount: Recount | None = None
    failing: bool = False
    backlog_rows: int = 0  # acknowledged, and not yet counted
    behind_since: float | None = None  # when the oldest such row was received

    @property
    def lag_seconds(self) -> float:
        return max(time.time() - self.behind_since, 0) if self.behind_since and self.backlog_rows else 0


class Settler:
    def __init__(self, term: Term, config: Config, on_change: Callable[[Status], None]) -> None:
        self.term = term
        self._stop = threading.Event()
        self._engine = term.engine
        self._on_change = on_change
        self.rules, self._basis = Rules.of(config), Basis.of(config)
        self._turn = threading.RLock()  # held through a round
        self._wake = threading.Event()
        self._beside = ThreadPoolExecutor(1, "slow-round")
        self._lanes: Lanes | None = None
        self._next: Generation | None = None
        self._acknowledged = 0
        self._behind_since: float | None = None
        self._load()
        self._publish()
        self._thread = threading.Thread(target=self._run, name="settler", daemon=True)
        self._thread.start()

    @property
    def stopping(self) -> bool:
        return self._stop.is_set()

    def wake(self) -> None:
        self._wake.set()

    def recount(self, config: Config) -> None:
        with self._changing():
            self.rules, self._basis = Rules.of(config), Basis.of(config)
            self._begin_next()
        self.wake()

    @contextmanager
    def paused(self, *, drained: bool = True) -> Iterator[Rules]:
        """No round commits for as long as this lasts. If `drained`, no trace is deferred either."""
        with self._turn:
            if drained:
                with self._changing():
                    self._drain()
            yield self.rules

    def reread(self, traces: Sequence[str]) -> bool:
        """Counts some traces again from their raw rows. It declines during a recount."""
        with self._changing():
            if not self._next:
                self._drain()
                self._live.reread(self.rules, traces)
            return not self._next

    def adopt(self, table: str) -> None:
        """Takes a restored count as its own if nothing is counted yet. Else rounds make it anew."""
        with self._changing():
            if not self._live.progress.rows:
                self._drop_next()
                self._engine.run(f"CREATE TABLE {self.term.next} AS {LIVE}")
                self._engine.run(f"ALTER TABLE {self.term.next} ATTACH PARTITION ALL FROM {table}")
                if restored := Generation.load(self._engine, self.term.next, self.term.scratch):
                    restored.renumber(self._live.progress.generation + 1)
                    self._next = restored
                    self._publish()  # so that answers look out for the exchange
                    self._swap(restored)
                self._load()

    def close(self) -> None:
        self._stop.set()
        self.wake()
        self._thread.join()
        if self._lanes:
            self._lanes.abandon()
        self._beside.shutdown()

    @contextmanager
    def _changing(self) -> Iterator[None]:
        with self._turn:
            try:
                if self.status.failing:
                    self._load()  # a commit that seemed to fail may have gone through
                yield
            except Exception:
                self._set(replace(self.status, failing=True))
                self.wake()
                raise
            self._publish()

    def _load(self) -> None:
        engine, scratch = self._engine, self.term.scratch
        for table in (scratch, self.term.aside):
            engine.run(f"TRUNCATE TABLE {table}")  # waits for a commit whose answer was lost
        live = Generation.load(engine, LIVE, scratch)
        self._make_live(live or Generation.begin(engine, LIVE, scratch, 1, self._basis))
        self._next = Generation.load(engine, self.term.next, scratch)
        resumable = (
            self._next
            and self._next.progress.basis == self._basis
            and self._next.progress.generation > self._live.progress.generation
        )
        if not resumable:
            self._drop_next()
            if self._live.progress.basis != self._basis:
                self._begin_next()

    def _make_live(self, generation: Generation) -> None:
        if self._lanes:
            self._lanes.abandon()
        generation.table, self._live = LIVE, generation
        self._lanes = Lanes(generation, self.term, self._beside, self.wake)

    @property
    def _counting(self) -> Lanes | None:
        """The live count stands still if it was made on another basis."""
        return self._lanes if self._live.progress.basis == self._basis else None

    def _drain(self) -> None:
        if lanes := self._counting:
            lanes.drain(self.rules)

    def _begin_next(self) -> None:
        self._drop_next()
        self._engine.run(f"CREATE TABLE {self.term.next} AS {LIVE}")
        number = self._live.progress.generation + 1
        self._next = Generation.begin(self._engine, self.term.next, self.term.scratch, number, self._basis)

    def _drop_next(self) -> None:
        self._next = None
        self._engine.run(f"DROP TABLE IF EXISTS {self.term.next}")

    def _run(self) -> None:
        while not self.stopping:
            self._wake.clear()
            try:
                with self._changing():
                    busy = self._step()
            except Exception as error:
                with suppress(EngineFault):
                    if not self.term.is_held():
                        return
                report(log, "A round failed, and will be tried again", error)
                self._stop.wait(RETRY_SECONDS)
            else:
                if busy:
                    time.sleep(0.001)  # so that a waiting rehearsal or recount has its turn
                elif not self.stopping:  # whose wake may have come just before it was cleared
                    self._wake.wait()

    def _step(self) -> bool:
        until, self._acknowledged = inbox.heads(self._engine)
        batches = self._live.pending(until)
        progress = self._live.progress
        uncounted = inbox.pending(self._engine, progress.cursor, until, 0) if progress.ahead else []
        self._behind_since = min((batch.received_ns / 1e9 for batch in batches + uncounted), default=None)
        self._set(replace(self.status, backlog_rows=self._backlog_rows, behind_since=self._behind_since))
        busy = bool(self._counting and self._counting.advance(self.rules, batches))
        if self._next:
            self._publish()
            self._next.advance(self.rules, self._next.pending(until))
            if self._next.progress.covers(self._live.progress.read.cursor):
                self._swap(self._next)
                log.info("The recount is complete.")
            return True
        return busy

    @property
    def _backlog_rows(self) -> int:
        deferred = self._lanes.deferred_rows if self._lanes else 0
        return max(self._acknowledged - self._live.progress.read.rows, 0) + deferred

    def _swap(self, counted: Generation) -> None:
        self._engine.run(f"EXCHANGE TABLES {LIVE} AND {self.term.next}")
        self._make_live(counted)
        self._drop_next()

    def _publish(self) -> None:
        live, recount = self._live.progress, None
        if self._next:
            done = self._next.progress.rows
            recount = Recount(done, max(done, live.rows), live.basis != self._basis)
        self._set(Status(live, recount, False, self._backlog_rows, self._behind_since))

    def _set(self, status: Status) -> None:
        self.status = status
        self._on_change(status)
