"""The count as one instance sees it, whether it settles or another does."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import orjson

from truecount_queries.clickhouse.engine import Engine, EngineFault
from truecount_queries.config import Config
from truecount_queries.errors import Unavailable
from truecount_queries.intake import inbox
from truecount_queries.settling.generation import Basis, Progress
from truecount_queries.settling.settler import Recount, Settler, Status
from truecount_queries.settling.term import LIVE, Term
from truecount_queries.settling.work import to_json

log = logging.getLogger(__name__)

WATCH_SECONDS = 1.0
WATCH_SECONDS_WHILE_ASKED = 0.1
SILENCE_SECONDS = 8  # after which another instance takes over
T = TypeVar("T")

BEAT = "INSERT INTO heartbeats (term, note) SELECT {term:String}, {note:String}"
LAST_BEAT = """
SELECT note, dateDiff('millisecond', at, now64(3)) / 1000 AS silence
FROM heartbeats ORDER BY term DESC, at DESC LIMIT 1
"""


class Count:
    def __init__(self, engine: Engine, config: Config) -> None:
        self._engine = engine
        self.config = config
        self.basis = Basis.of(config)
        self.settler: Settler | None = None
        self.status = Status(self._stored_progress())
        self._changed = threading.Condition()
        self._electing = threading.RLock()
        self._waiting = 0
        self._wake = threading.Event()
        self._stopping = False
        # The latest to start settles, so that a restart, an upgrade or a new configuration counts at once.
        self._take_over()
        self._watcher = threading.Thread(target=self._watch, name="watcher", daemon=True)
        if not engine.embedded:
            self._watcher.start()

    def nudge(self) -> None:
        """Says that a batch was stored."""
        if settler := self.settler:
            settler.wake()

    def wait(self, seconds: float) -> bool:
        """Whether, in that time, the count came to include all that any instance had acknowledged."""
        target = inbox.heads(self._engine).cursor

        def settled() -> bool:
            recount = self.status.recount
            return self.status.progress.covers(target) and not (recount and recount.basis_changed)

        with self._changed:
            if settled():
                return True
            self._waiting += 1
            self._wake.set()
            result = self._changed.wait_for(settled, seconds)
            self._waiting -= 1
            return result

    def read(self, answer: Callable[[], T]) -> tuple[T, Status]:
        """An answer with the status that it was read under. It never straddles two generations."""
        status = self.status
        while True:
            result, now = answer(), self.status
            # Embedded, only our own recount can bring another generation, and asking takes milliseconds.
            after = now.progress if self._engine.embedded and not now.recount else self._stored_progress()
            if after.generation == status.progress.generation:
                return result, status
            status = Status(after)

    def lead(self) -> Settler:
        """The settler, for work that must hold its rounds. It is moved here if it is elsewhere."""
        with self._electing:
            if not (self.settler and self.settler.term.is_held()):
                self._take_over()
            if not self.settler:
                raise Unavailable("Another instance has just begun to settle; try again.")
            return self.settler

    def recount(self, config: Config) -> None:
        self.config, self.basis = config, Basis.of(config)
        self.lead().recount(config)

    def close(self) -> None:
        self._stopping = True
        self._wake.set()
        if self._watcher.is_alive():
            self._watcher.join()
        settler = self.settler
        self._step_down()
        with suppress(EngineFault):
            if settler and settler.term.is_held():
                self._engine.run("TRUNCATE TABLE heartbeats")  # so that another takes over at once

    def _take_over(self) -> None:
        self._step_down()
        if term := Term.take(self._engine):
            try:
                self.settler = Settler(term, self.config, self._set)
            except EngineFault:
                if term.is_held():
                    raise
            else:
                self._beat(self.settler)

    def _step_down(self) -> None:
        if settler := self.settler:
            self.settler = None
            settler.close()

    def _watch(self) -> None:
        failing = False
        while not self._stopping:
            self._wake.clear()
            try:
                with self._electing:
                    self._look()
                failing = False
            except EngineFault as fault:
                if not failing:
                    log.warning("ClickHouse cannot be asked who settles: %s", fault.detail)
                failing = True
            asked = self._waiting and not (failing or self.settler)
            self._wake.wait(WATCH_SECONDS_WHILE_ASKED if asked else WATCH_SECONDS)

    def _look(self) -> None:
        if self.settler and not self.settler.term.is_held():
            log.info("Another instance settles now.")
            self._step_down()
        if self.settler:
            self.settler.wake()  # for other instances' batches
            self._beat(self.settler)
            return
        beats = self._engine.rows(LAST_BEAT)
        if beats and beats[0]["silence"] < SILENCE_SECONDS:
            recount, *rest = orjson.loads(beats[0]["note"])
            self._set(Status(self._stored_progress(), recount and Recount(**recount), *rest))
        else:
            log.info("The settler is silent, so this instance takes over.")
            self._take_over()

    def _beat(self, settler: Settler) -> None:
        status = settler.status
        note = to_json([status.recount, status.failing, status.backlog_rows, status.behind_since])
        self._engine.run(BEAT, {"term": settler.term.name, "note": note})

    def _stored_progress(self) -> Progress:
        return Progress.stored(self._engine, LIVE) or Progress(0, self.basis)

    def _set(self, status: Status) -> None:
        with self._changed:
            self.status = status
            self._changed.notify_all()
