"""The thread that settles for one term: it keeps the count up to date, and recounts it on a new basis."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace

from truecount_queries.config import Config
from truecount_queries.engine import EngineFault
from truecount_queries.settling.forest import Rules
from truecount_queries.settling.generation import Basis, Generation, Progress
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


class Settler:
    def __init__(self, term: Term, config: Config, on_change: Callable[[Status], None]) -> None:
        self.term = term
        self.stopping = False
        self._engine = term.engine
        self._on_change = on_change
        self._rules, self._basis = Rules.of(config), Basis.of(config)
        self._turn = threading.Lock()  # held through a round
        self._wake = threading.Event()
        self._next: Generation | None = None
        self._load()
        self._thread = threading.Thread(target=self._run, name="settler", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        self._wake.set()

    def recount(self, config: Config) -> None:
        with self._turn:
            self._rules, self._basis = Rules.of(config), Basis.of(config)
            self._begin_next()
            self._publish()
        self.wake()

    @contextmanager
    def paused(self) -> Iterator[Rules]:
        """No round runs for as long as this lasts."""
        with self._turn:
            yield self._rules

    def close(self) -> None:
        self.stopping = True
        self.wake()
        self._thread.join()

    def _load(self) -> None:
        engine, scratch = self._engine, self.term.scratch
        self._live = Generation.load(engine, LIVE, scratch) or Generation.begin(
            engine, LIVE, scratch, 1, self._basis
        )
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
        self._publish()

    def _begin_next(self) -> None:
        self._drop_next()
        self._engine.run(f"CREATE TABLE {self.term.next} AS {LIVE}")
        number = self._live.progress.generation + 1
        self._next = Generation.begin(self._engine, self.term.next, self.term.scratch, number, self._basis)

    def _drop_next(self) -> None:
        self._next = None
        self._engine.run(f"DROP TABLE IF EXISTS {self.term.next} SYNC")

    def _run(self) -> None:
        while not self.stopping:
            self._wake.clear()
            try:
                with self._turn:
                    if self.status.failing:
                        self._load()  # a commit that seemed to fail may have gone through
                    busy = self._step()
            except Exception:
                with suppress(EngineFault):
                    if not self.term.is_held():
                        return
                log.exception("A round failed, and will be tried again.")
                self._set(replace(self.status, failing=True))
                self._sleep(RETRY_SECONDS)
            else:
                # The pause lets a waiting rehearsal or recount have its turn.
                time.sleep(0.001) if busy else self._wake.wait()

    def _sleep(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        while not self.stopping and time.monotonic() < end:
            time.sleep(0.1)

    def _step(self) -> bool:
        busy = self._live.progress.basis == self._basis and self._live.advance(self._rules)
        self._publish()
        if self._next:
            self._next.advance(self._rules)
            if self._next.progress.covers(self._live.progress.cursor):
                self._swap(self._next)
            self._publish()
            return True
        return busy

    def _swap(self, counted: Generation) -> None:
        self._engine.run(f"EXCHANGE TABLES {LIVE} AND {self.term.next}")
        counted.table, self._live = LIVE, counted
        self._drop_next()
        log.info("The recount is complete.")

    def _publish(self) -> None:
        live, recount = self._live.progress, None
        if self._next:
            done = self._next.progress.rows
            recount = Recount(done, max(done, live.rows), live.basis != self._basis)
        self._set(Status(live, recount))

    def _set(self, status: Status) -> None:
        self.status = status
        self._on_change(status)
