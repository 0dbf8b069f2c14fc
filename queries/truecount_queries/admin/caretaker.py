"""The thread that expires and erases, in the instance that settles."""

import logging
import threading
import time

from truecount_queries.admin import erasure, retention
from truecount_queries.clickhouse.engine import Engine, report
from truecount_queries.counting.election import Election
from truecount_queries.counting.settler import Settler

log = logging.getLogger(__name__)

LOOK_SECONDS = 1.0
RETRY_SECONDS = 10.0


class Caretaker:
    def __init__(self, engine: Engine, count: Election) -> None:
        self.erased = 0, 0  # traces done and in all, of the erasure under way
        self.failing = False
        self._engine = engine
        self._count = count
        self._clear_for: Settler | None = None  # under which nothing was left to erase
        self._next_expiry = 0.0
        self._wake = threading.Event()
        self._restored = threading.Event()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="caretaker", daemon=True)
        self._thread.start()

    def wake(self) -> None:
        """Says that an erasure may be pending."""
        self._wake.set()

    def note_restore(self) -> None:
        """A backup may bring rows that are due to expire, and an erasure that is pending."""
        self._restored.set()
        self.wake()

    def close(self) -> None:
        self._stopping = True
        self._wake.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._stopping:
            if (
                self._wake.is_set() or not self._engine.embedded
            ):  # there, another instance may list an erasure
                self._wake.clear()
                self._clear_for = None
            try:
                if settler := self._count.settler:
                    self._tend(settler)
                self.failing = False
            except Exception as error:
                report(log, "An expiry or an erasure failed, and will be tried again", error)
                self.failing = True
            self._wake.wait(RETRY_SECONDS if self.failing else LOOK_SECONDS)

    def _tend(self, settler: Settler) -> None:
        # Expiry is first, as it may free the space that an erasure needs.
        if time.monotonic() >= self._next_expiry or self._restored.is_set():
            self._restored.clear()
            self._next_expiry = time.monotonic() + RETRY_SECONDS * 2  # should it fail, erasure has a turn
            pause = retention.expire(self._engine, settler.rules.config.sources)
            self._next_expiry = time.monotonic() + pause.total_seconds()
        if self._clear_for is not settler and erasure.finish_pending(self._engine, settler, self._note):
            self._clear_for, self.erased = settler, (0, 0)

    def _note(self, done: int, total: int) -> None:
        self.erased = done, total
