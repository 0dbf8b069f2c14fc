"""The count as one instance sees it, whether it settles or another does."""

import dataclasses
import logging
import math
import secrets
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from truecount_queries.admin import kept_prices
from truecount_queries.clickhouse.engine import Engine, EngineFault
from truecount_queries.config import Config
from truecount_queries.counting.progress import Progress
from truecount_queries.counting.rulebook import Rulebook
from truecount_queries.counting.settling.lease import LIVE, Lease
from truecount_queries.counting.settling.settler import Settler
from truecount_queries.counting.settling.status import Status
from truecount_queries.errors import Unavailable
from truecount_queries.intake import inbox
from truecount_queries.intake.inbox import Cursor

log = logging.getLogger(__name__)

WATCH_SECONDS = 1.0
WATCH_SECONDS_WHILE_ASKED = 0.1
SILENCE_SECONDS = 8  # after this long without a heartbeat, another instance takes over
REQUEST_SECONDS = 60
T = TypeVar("T")

BEAT = "INSERT INTO heartbeats (term, note) SELECT {term:String}, {note:String}"
LAST_BEAT = """
SELECT note, dateDiff('millisecond', at, now64(3)) / 1000 AS silence
FROM heartbeats ORDER BY term DESC, at DESC LIMIT 1
"""
OPEN_REQUESTS = "SELECT * FROM requests WHERE id NOT IN (SELECT id FROM requests WHERE what = 'done')"
IS_DONE = "SELECT 1 FROM requests WHERE id = {id:String} AND what = 'done'"


class Election:
    def __init__(self, engine: Engine, config: Config) -> None:
        self._engine = engine
        self.rules = Rulebook(config)
        self.settler: Settler | None = None
        self.status = Status(self._stored_progress())
        self._changed = threading.Condition()
        self._electing = threading.RLock()
        self._waiting = 0
        self._arrivals = 0
        # The number of arrivals when the inbox's end was last read, and that end.
        self._heads: tuple[int, Cursor] = -1, {}
        self._wake = threading.Event()
        self.stopping = False
        # The latest to start settles, so that a restart, an upgrade or a new configuration counts at once.
        self._take_over()
        self._watcher = threading.Thread(target=self._watch, name="watcher", daemon=True)
        self._serving: threading.Thread | None = None
        if not engine.embedded:
            self._watcher.start()

    @property
    def config(self) -> Config:
        return self.rules.config

    def nudge(self, rows: float = math.inf) -> None:
        """Says that some rows were stored."""
        with self._changed:
            self._arrivals += 1
        if settler := self.settler:
            # On a server, count at once: other instances and dashboards may be waiting for the rows.
            settler.note_arrival(rows) if self._engine.embedded else settler.wake()

    def wait(self, seconds: float) -> bool:
        """Waits for the count to include all that any instance has acknowledged, and says whether it did."""
        arrivals, (known_after, target) = self._arrivals, self._heads
        if known_after != arrivals or not self._engine.embedded:  # an embedded store has no other writer
            target = inbox.heads(self._engine).cursor
            self._heads = arrivals, target

        def settled() -> bool:
            progress, recount = self.status.progress, self.status.recount
            is_current = not (progress.is_outdated or (recount and recount.basis_changed))
            return is_current and progress.counted.covers(target)

        with self._changed:
            if settled():
                return True
            self._waiting += 1
            self._wake.set()
            if settler := self.settler:
                settler.wake()
            result = self._changed.wait_for(settled, seconds)
            self._waiting -= 1
            return result

    def read(self, answer: Callable[[], T]) -> tuple[T, Status]:
        """Returns an answer and the count's status. If the table was exchanged meanwhile, it asks again."""
        status = self.status
        while True:
            result, now = answer(), self.status
            # Reading the stored progress takes milliseconds. An embedded store can skip that outside a
            # recount, since nothing else exchanges its table.
            after = now.progress if self._engine.embedded and not now.recount else self._stored_progress()
            if after.edition == status.progress.edition:
                return result, status
            status = Status(after, now.recount if now.progress.edition == after.edition else None)

    def recount(self, config: Config) -> None:
        self.rules = Rulebook(config)
        self._ask("recount", msgspec.json.encode(config).decode())

    def reconfigure(self, config: Config) -> None:
        """Like `recount`, but if no count would differ, nothing is counted again."""
        self.rules = Rulebook(config)
        self._ask("reconfigure", msgspec.json.encode(config).decode())

    def follow(self, config: Config) -> None:
        """Takes up a configuration that another instance has already given to the settler."""
        with self._electing:
            self.rules = Rulebook(config)
            settler = self.settler
        if settler:  # the role may have come here in between
            settler.reconfigure(config)

    def snapshot(self, table: str) -> None:
        """Clones the count at a moment when it includes every batch up to its position, and none after."""
        self._ask("snapshot", table)

    def close(self) -> None:
        self.stopping = True
        self._wake.set()
        if self._watcher.is_alive():
            self._watcher.join()
        settler = self.settler
        self._step_down()
        with suppress(EngineFault):
            if settler and settler.lease.is_held():
                self._engine.run("TRUNCATE TABLE heartbeats")  # so that another takes over at once

    def _ask(self, what: str, detail: str) -> None:
        """Has the settler do something, in whichever instance it is."""
        if (settler := self.settler) and settler.lease.is_held():
            self._do(settler, what, detail)
            return
        id, deadline = secrets.token_hex(8), time.monotonic() + REQUEST_SECONDS
        self._note_request(id, what, detail)
        while not self._engine.rows(IS_DONE, {"id": id}):  # a server's restart loses the request
            if time.monotonic() > deadline:
                self._note_request(id, "done")
                raise Unavailable("The instance that settles has not answered; try again.", code="busy")
            time.sleep(WATCH_SECONDS_WHILE_ASKED)
        with self._electing:
            self._look()

    def _do(self, settler: Settler, what: str, detail: str) -> None:
        if what == "recount":
            settler.recount(msgspec.json.decode(detail, type=Config))
        elif what == "reconfigure":
            settler.reconfigure(msgspec.json.decode(detail, type=Config))
        else:
            with settler.paused():
                self._engine.run(f"CREATE TABLE {detail} CLONE AS {LIVE}")

    def _serve(self, settler: Settler, id: str, what: str, detail: str) -> None:
        try:
            self._do(settler, what, detail)
            self._beat(settler)
            self._note_request(id, "done")
        except EngineFault as fault:
            log.warning("Another instance's request failed: %s", fault.detail)

    def _note_request(self, id: str, what: str, detail: str = "") -> None:
        row = {"id": id, "what": what, "detail": detail}
        self._engine.insert("requests", msgspec.json.encode(row), in_memory=True)

    def _follow_price_list(self) -> None:
        """Takes up the stored price list, which another instance may have changed."""
        if (kept := kept_prices.in_force(self._engine)) != self.config.price_list:
            self.rules = Rulebook(dataclasses.replace(self.config, price_list=kept))

    def _take_over(self) -> None:
        self._step_down()
        self._follow_price_list()
        if lease := Lease.take(self._engine):
            try:
                self.settler = Settler(lease, self.config, self._set)
            except EngineFault:
                if lease.is_held():
                    raise
            else:
                self._beat(self.settler)

    def _step_down(self) -> None:
        if settler := self.settler:
            self.settler = None
            settler.close()

    def _watch(self) -> None:
        failing = False
        while not self.stopping:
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
        if self.status.progress.basis.prices_version != self.rules.basis.prices_version:
            self._follow_price_list()
        if self.settler and not self.settler.lease.is_held():
            log.info("Another instance settles now.")
            self._step_down()
        if settler := self.settler:
            settler.wake()  # so that it finds other instances' batches
            self._beat(settler)
            # A request waits for the round under way, so it gets a thread and the heartbeats go on.
            if not (self._serving and self._serving.is_alive()) and (
                asked := self._engine.rows(OPEN_REQUESTS)
            ):
                self._serving = threading.Thread(
                    target=self._serve, args=[settler], kwargs=asked[0], daemon=True
                )
                self._serving.start()
            return
        beats = self._engine.rows(LAST_BEAT)
        if beats and beats[0]["silence"] < SILENCE_SECONDS:
            told = msgspec.json.decode(beats[0]["note"], type=Status)
            self._set(replace(told, progress=self._stored_progress()))
        else:
            log.info("The settler is silent, so this instance takes over.")
            self._take_over()

    def _beat(self, settler: Settler) -> None:
        note = msgspec.json.encode(replace(settler.status, progress=Progress())).decode()
        self._engine.run(BEAT, {"term": settler.lease.name, "note": note})

    def _stored_progress(self) -> Progress:
        return Progress.stored(self._engine, LIVE)

    def _set(self, status: Status) -> None:
        with self._changed:
            self.status = status
            self._changed.notify_all()
