"""The one thread that settles: it keeps the count up to date, and recounts when its basis changes."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

from truecount_queries.config import Config
from truecount_queries.engine import Engine
from truecount_queries.settling.forest import Rules
from truecount_queries.settling.generation import Basis, Generation, Progress

log = logging.getLogger(__name__)

LIVE, NEXT = "settled", "settled_next"
RETRY_SECONDS = 2.0
T = TypeVar("T")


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
    swapping: bool = False


class Settler:
    def __init__(self, engine: Engine, name: str, config: Config) -> None:
        self._engine = engine
        self.scratch = f"work_{name}"
        self._rules, self._basis = Rules.of(config), Basis.of(config)
        self._turn = threading.Lock()  # held through a round
        self._changed = threading.Condition()
        self._wake = threading.Event()
        self.stopping = False
        self._next: Generation | None = None

        # With its scratch table gone, an earlier settler that is still alive can commit nothing.
        for row in engine.rows("SHOW TABLES LIKE 'work\\\\_%'"):
            engine.run(f"DROP TABLE IF EXISTS {row['name']} SYNC")
        engine.run(f"CREATE TABLE {self.scratch} AS {LIVE} ENGINE = Memory")
        latest = engine.rows("SELECT writer, max(seq) AS last FROM inbox GROUP BY writer")
        self._acknowledged: dict[str, int] = {row["writer"]: row["last"] for row in latest}
        self._load()
        self._thread = threading.Thread(target=self._run, name="settler", daemon=True)
        self._thread.start()

    def acknowledge(self, writer: str, seq: int) -> None:
        with self._changed:
            self._acknowledged[writer] = seq
        self._wake.set()

    def wait(self, seconds: float) -> bool:
        """Whether, in that time, the count came to include all that was acknowledged before."""
        with self._changed:
            target: Mapping[str, int] = dict(self._acknowledged)

            def settled() -> bool:
                return self.status.progress.covers(target) and self.status.progress.basis == self._basis

            return self._changed.wait_for(settled, seconds)

    def read(self, answer: Callable[[], T]) -> tuple[T, Status]:
        """An answer with the status that it was read under. It never straddles two generations."""
        while True:
            with self._changed:
                self._changed.wait_for(lambda: not self.status.swapping)
                before = self.status
            result = answer()
            if not self.status.swapping and self.status.progress.generation == before.progress.generation:
                return result, before

    def recount(self, config: Config) -> None:
        with self._turn:
            self._rules, self._basis = Rules.of(config), Basis.of(config)
            self._begin_next()
            self._publish()
        self._wake.set()

    @contextmanager
    def paused(self) -> Iterator[Rules]:
        """No round runs for as long as this lasts."""
        with self._turn:
            yield self._rules

    def close(self) -> None:
        self.stopping = True
        self._wake.set()
        self._thread.join()

    def _load(self) -> None:
        engine, scratch = self._engine, self.scratch
        self._live = Generation.load(engine, LIVE, scratch) or Generation.begin(
            engine, LIVE, scratch, 1, self._basis
        )
        self._next = Generation.load(engine, NEXT, scratch)
        resumable = (
            self._next
            and self._next.progress.basis == self._basis
            and self._next.progress.generation > self._live.progress.generation
        )
        if not resumable:
            self._next = None
            engine.run(f"DROP TABLE IF EXISTS {NEXT} SYNC")
            if self._live.progress.basis != self._basis:
                self._begin_next()
        self._publish()

    def _begin_next(self) -> None:
        self._next = None
        self._engine.run(f"DROP TABLE IF EXISTS {NEXT} SYNC")
        self._engine.run(f"CREATE TABLE {NEXT} AS {LIVE}")
        number = self._live.progress.generation + 1
        self._next = Generation.begin(self._engine, NEXT, self.scratch, number, self._basis)

    def _run(self) -> None:
        while not self.stopping:
            self._wake.clear()
            try:
                with self._turn:
                    if self.status.failing:
                        self._load()  # a commit that seemed to fail may have gone through
                    busy = self._step()
            except Exception:
                log.exception("A round failed, and will be tried again.")
                self._set(replace(self.status, failing=True, swapping=False))
                self._wake.wait(RETRY_SECONDS)
            else:
                # The pause lets a waiting rehearsal or recount have its turn.
                time.sleep(0.001) if busy else self._wake.wait()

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
        self._set(replace(self.status, swapping=True))
        self._engine.run(f"EXCHANGE TABLES {LIVE} AND {NEXT}")
        counted.table = LIVE
        self._live, self._next = counted, None
        self._publish()
        self._engine.run(f"DROP TABLE IF EXISTS {NEXT}")
        log.info("The recount is complete.")

    def _publish(self) -> None:
        live, recount = self._live.progress, None
        if self._next:
            done = self._next.progress.rows
            recount = Recount(done, max(done, live.rows), live.basis != self._basis)
        self._set(Status(live, recount))

    def _set(self, status: Status) -> None:
        with self._changed:
            self.status = status
            self._changed.notify_all()
