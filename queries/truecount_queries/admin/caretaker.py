"""The thread that expires and erases, in the instance that settles."""

import logging
import threading
import time

from truecount_queries.admin import erasure, remembered, retention
from truecount_queries.clickhouse.engine import Engine, report
from truecount_queries.counting.settling.election import Election
from truecount_queries.counting.settling.settler import Settler

log = logging.getLogger(__name__)

LOOK_SECONDS = 1.0
RETRY_SECONDS = 10.0


class Caretaker:
    def __init__(self, engine: Engine, count: Election) -> None:
        self.failing = False
        self._engine = engine
        self._count = count
        self._clear_for: Settler | None = None  # the settler under which no erasure was left pending
        self._next_expiry = 0.0
        self._wake = threading.Event()
        self._last_restore = ""
        self._eraser = erasure.Eraser(engine)
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="caretaker", daemon=True)
        self._thread.start()

    @property
    def erased(self) -> tuple[int, int]:
        """How many traces the erasure under way has done, and how many it has in all."""
        return self._eraser.progress

    def wake(self) -> None:
        """Says that an erasure may be pending, or that a backup was restored."""
        self._wake.set()

    def close(self) -> None:
        self._stopping = True
        self._wake.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._stopping:
            # On a server, another instance may list an erasure or restore a backup.
            if self._wake.is_set() or not self._engine.embedded:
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
        if self._clear_for is not settler:
            restore = remembered.read(self._engine).last_restore
            if restore != self._last_restore:  # a backup may bring rows that are due to expire
                self._last_restore, self._next_expiry = restore, 0
        # Expiry is first, as it may free the space that an erasure needs.
        if time.monotonic() >= self._next_expiry:
            self._next_expiry = time.monotonic() + RETRY_SECONDS * 2  # if expiry fails, erasure gets a turn
            pause = retention.expire(self._engine, settler.rules.config.sources)
            self._next_expiry = time.monotonic() + pause.total_seconds()
        if self._clear_for is not settler and self._eraser.finish_pending(settler):
            self._clear_for = settler
