"""The thread that settles under one lease: it keeps the count up to date, or makes it on a new basis."""

import logging
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress

from msgspec.structs import replace

from truecount_queries.clickhouse.engine import EngineFault, report
from truecount_queries.config import Config
from truecount_queries.counting import restatement
from truecount_queries.counting.generation import Generation
from truecount_queries.counting.progress import Progress
from truecount_queries.counting.record_table import RecordTable
from truecount_queries.counting.rulebook import Rulebook
from truecount_queries.counting.settling.lease import LIVE, Lease
from truecount_queries.counting.settling.rounds import Rounds
from truecount_queries.counting.settling.status import Recount, Status
from truecount_queries.intake import inbox
from truecount_queries.intake.inbox import Cursor

log = logging.getLogger(__name__)

RETRY_SECONDS = 2.0
# A commit costs much the same at any size. So while nobody waits for an answer, a trickle is gathered.
GATHER_SECONDS = 8.0
TRICKLE_ROWS = 1000


class Settler:
    def __init__(self, lease: Lease, config: Config, on_change: Callable[[Status], None]) -> None:
        self.lease = lease
        self.rules = Rulebook(config)
        self._engine = lease.engine
        self._on_change = on_change
        self._stop = threading.Event()
        self._wake = threading.Event()
        self._hurry = threading.Event()
        self._turn = threading.RLock()  # held for the whole of a round
        self._beside = ThreadPoolExecutor(1, "slow-round")
        self._next: Generation | None = None
        self._next_until: Cursor = {}
        self._restating: Iterator[float] | None = None
        self._restated = 0.0
        self._acknowledged = 0
        self._gathered = 0.0  # rows since the last round began
        self._behind_since: float | None = None
        self._make_live(Generation(lease.engine, self.rules, LIVE, lease.scratch, Progress()))
        self._load()
        self._publish()
        self._thread = threading.Thread(target=self._run, name="settler", daemon=True)
        self._thread.start()

    @property
    def stopping(self) -> bool:
        return self._stop.is_set()

    def wake(self) -> None:
        """Tells the settler to look for work at once, without gathering more rows."""
        self._hurry.set()
        self._wake.set()

    def note_arrival(self, rows: float) -> None:
        self._gathered += rows
        if self._gathered > TRICKLE_ROWS:
            self._hurry.set()
        self._wake.set()

    def recount(self, config: Config) -> None:
        """Brings the count under this configuration. If that is unchanged, it recounts from the raw rows."""
        with self._changing():
            rules, self.rules = self.rules, Rulebook(config)
            if rules.basis == self.rules.basis and self._is_current:
                self._begin_next()
            else:
                self._load()
        self.wake()

    def reconfigure(self, config: Config) -> None:
        """Like `recount`, but if no count would differ, nothing is counted again."""
        with self._turn:
            if (rules := Rulebook(config)).basis == self.rules.basis:
                self.rules = rules
            else:
                self.recount(config)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Counts the deferred records, and then lets no round commit until the block ends."""
        with self._turn:
            with self._changing():
                self._rounds.drain()
            yield

    def records(self) -> RecordTable:
        """Returns the live count's records, which any thread may read."""
        with self._turn:
            self._live.records.catch_up(self._live.progress.rounds)
            return self._live.records

    def reread(self, units: Sequence[str]) -> bool:
        """Counts some units again from their raw rows. Returns False, and does nothing, during a recount."""
        with self._changing():
            if can := not (self._next or self._restating) and self._is_current:
                self._rounds.reread(units)
            return can

    def start_over(self) -> int | None:
        """Begins a recount, and returns the generation that it will replace, or None if one is under way."""
        with self._changing():
            if self._next or not self._is_current:
                return None
            self._begin_next()
            self.wake()
            return self._live.progress.generation

    def adopt(self, database: str) -> None:
        """Takes over a restored count if nothing is counted yet. Otherwise rounds count the restored rows."""
        with self._changing():
            if not self._rounds.read.rows:
                self._drop_next()
                self._engine.run(f"ALTER TABLE records ATTACH PARTITION ALL FROM {database}.records")
                self._engine.run(f"CREATE TABLE {self.lease.next} AS {LIVE}")
                self._engine.run(f"ALTER TABLE {self.lease.next} ATTACH PARTITION ALL FROM {database}.{LIVE}")
                if self.lease.is_held():  # a successor takes `next` away first, so a late exchange fails
                    # This makes answers check whether the table was exchanged while they read it.
                    self._set(replace(self.status, recount=Recount(0, 0, True)))
                    self._exchange()
                    self._load()
        self.wake()

    def close(self) -> None:
        self._stop.set()
        self.wake()
        self._thread.join()
        with suppress(EngineFault):
            self._finish_commits()
        self._beside.shutdown()

    @property
    def _is_current(self) -> bool:
        """Says whether the live count was made under the present basis. If not, it stands still."""
        return self._live.progress.basis == self.rules.basis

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
        engine, lease = self._engine, self.lease
        with suppress(EngineFault):  # the stored progress, read below, shows whether they committed
            self._finish_commits()
        engine.run(f"TRUNCATE TABLE {lease.scratch}")  # waits for a commit whose answer was lost
        stored, self._acknowledged = Progress.stored(engine, LIVE), inbox.heads(engine).rows
        if stored.generation or self._acknowledged:
            self._make_live(Generation(engine, self.rules, LIVE, lease.scratch, stored))
        else:
            self._make_live(Generation.begin(engine, self.rules, LIVE, lease.scratch, Progress()))
        self._next, self._restating = None, None
        begun = Progress.stored(engine, lease.next) if engine.exists(lease.next) else Progress()
        if begun.basis == self.rules.basis and begun.generation > stored.generation:
            self._next = Generation(engine, self.rules, lease.next, lease.scratch, begun)
            self._next_until = inbox.heads(engine).cursor
            return
        self._drop_next()
        if not self._is_current:
            if restatement.suffices(engine, stored.basis, self.rules.basis):
                self._restating, self._restated = self._restate(), 0
            else:
                self._begin_next()

    def _finish_commits(self) -> None:
        with ExitStack() as both:
            for generation in filter(None, (self._live, self._next)):
                both.callback(generation.finish)

    def _make_live(self, generation: Generation) -> None:
        generation.table, self._live = LIVE, generation
        self._rounds = Rounds(generation, self._beside, self.wake)

    def _begin_next(self) -> None:
        self._finish_commits()
        self._restating = None
        self._drop_next()
        self._engine.run(f"CREATE TABLE {self.lease.next} AS {LIVE}")
        after = self._live.progress
        self._next = Generation.begin(self._engine, self.rules, self.lease.next, self.lease.scratch, after)
        self._next_until = inbox.heads(self._engine).cursor

    def _drop_next(self) -> None:
        """Drops the recount's table, and the records of every generation but the live one."""
        self._next = None
        self._engine.run(f"DROP TABLE IF EXISTS {self.lease.next}")
        others = (
            f"SELECT DISTINCT generation FROM records WHERE generation != {self._live.progress.generation}"
        )
        found = self._engine.rows(others)
        # If the lease is still held, none of the generations found can be a successor's.
        for row in found if found and self.lease.is_held() else ():
            self._engine.run(f"ALTER TABLE records DROP PARTITION {row['generation']}")

    def _exchange(self) -> None:
        self._engine.run(f"EXCHANGE TABLES {LIVE} AND {self.lease.next}")

    def _restate(self) -> Iterator[float]:
        work, table = restatement.Restatement(self._engine, self.rules, self._live.progress), LIVE
        if work.changes_rows():
            table = self.lease.next
            self._engine.run(f"CREATE TABLE {table} AS {LIVE}")
            yield from work.copy_into(table)
        self._live.restated(self.rules, table)
        if table != LIVE:
            self._exchange()
        self._make_live(self._live)
        self._drop_next()
        self._restating = None
        log.info("The count is restated.")

    def _run(self) -> None:
        while not self.stopping:
            self._wake.clear()
            self._hurry.clear()
            began, self._gathered = time.monotonic(), 0
            try:
                with self._changing():
                    busy = self._step()
            except Exception as error:
                with suppress(EngineFault):
                    if not self.lease.is_held():
                        return
                report(log, "A round failed, and will be tried again", error)
                self._stop.wait(RETRY_SECONDS)
            else:
                if busy:
                    time.sleep(0.001)  # so that a waiting recount or erasure has its turn
                elif not self.stopping:  # the wake from `close` may have been cleared above
                    self._wake.wait()
                    self._hurry.wait(began + GATHER_SECONDS - time.monotonic())

    def _step(self) -> bool:
        """Does one round, or one step of a recount, and says whether there is more to do at once."""
        until, self._acknowledged = inbox.heads(self._engine)
        if self._live.progress.is_outdated and not (self._restating or self._next):
            self._rounds.drain()
            self._restating, self._restated = self._restate(), 0
        if self._restating:
            self._restated = next(self._restating, 1)
            return True
        rounds, counted = self._rounds, self._live.progress.counted
        batches = self._live.pending(rounds.read, until)
        oldest = batches if rounds.read == counted else inbox.pending(self._engine, counted.cursor, until, 0)
        self._behind_since = min((batch.received_ns / 1e9 for batch in oldest), default=None)
        self._set(replace(self.status, backlog_rows=self._backlog_rows, behind_since=self._behind_since))
        more = rounds.advance(batches, until) if self._is_current else True
        if self._next:
            self._live.finish()  # the live count and the recount share a scratch table
            self._publish()
            self._next.advance(until)
            if self._is_current:
                self._next.finish()
            if all(map(self._next.progress.counted.covers, (self._next_until, rounds.read.cursor))):
                self._next.finish()
                self._exchange()
                self._make_live(self._next)
                self._drop_next()
                log.info("The recount is complete.")
            return True
        return more or self._live.progress.is_outdated

    @property
    def _backlog_rows(self) -> int:
        return max(self._acknowledged - self._live.progress.counted.rows, 0)

    def _publish(self) -> None:
        live, recount = self._live.progress, None
        if self._next:
            done = self._next.progress.counted.rows
            recount = Recount(done, max(done, self._acknowledged), not self._is_current)
        elif self._restating:
            recount = Recount(int(self._restated * live.counted.rows), live.counted.rows, True)
        self._set(Status(live, recount, False, self._backlog_rows, self._behind_since))

    def _set(self, status: Status) -> None:
        self.status = status
        self._on_change(status)
