"""The rounds of the live count. Records that touch a large group wait for a slow round, on another thread.

A deferred record is simply not filed yet, so the count always matches the filed records. The stored inbox
position stays before a deferred record, so that a restart reads it again.
"""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Executor, Future
from dataclasses import dataclass, field
from functools import partial

from truecount_queries import meters
from truecount_queries.counting import extraction
from truecount_queries.counting.change import portions
from truecount_queries.counting.change.filing import Fresh
from truecount_queries.counting.change.round import Change, Round, filed_under
from truecount_queries.counting.change.workload import Allowance
from truecount_queries.counting.generation import Generation
from truecount_queries.counting.progress import Position
from truecount_queries.counting.record_table import RecordTable
from truecount_queries.intake.inbox import Batch, Cursor
from truecount_queries.worker import Worker

SLOW_SHARE = 1 / 3  # the greatest share of the time that slow rounds may take
# A slow round costs the same for one more record of a large trace as for many. So it waits up to this long
# for quick rounds to read what has already arrived.
READ_ON_SECONDS = 2.0
MAX_DEFERRED = 200_000  # with more records deferred, quick rounds wait

_WORKER = Worker()


@dataclass
class _Deferred:
    since: Position
    fresh: Fresh = field(default_factory=lambda: defaultdict(list))
    size: int = 0
    at: float = field(default_factory=time.monotonic)


@dataclass
class _SlowRound:
    deferred: _Deferred
    changes: portions.Changes
    next: "Future[tuple[Change, bool]]" = field(default_factory=Future)
    filed_meanwhile: set[int] = field(default_factory=set)
    began: float = field(default_factory=time.monotonic)


@dataclass
class _LiveCount:
    """The live count as a round sees it, from this process or from the worker."""

    records: RecordTable
    commit: Callable[[Change, bool], None]
    defer: Callable[[Fresh], None]

    def weights(self, units: Collection[int]) -> dict[int, int]:
        return self.records.weights(units)

    def holders(self, names: Collection[int]) -> dict[int, list[int]]:
        return self.records.holders(names)

    def bodies(self, units: Collection[int]) -> list[bytes]:
        return list(self.records.bodies(units))


class Rounds:
    def __init__(self, live: Generation, beside: Executor, wake: Callable[[], None]) -> None:
        self.read = live.progress.counted
        self._live = live
        self._beside = beside
        self._wake = wake
        self._deferred: _Deferred | None = None
        self._slow: _SlowRound | None = None
        self._rested_at = 0.0

    def advance(self, batches: list[Batch], until: Cursor) -> bool:
        """`until` is how far the inbox goes. Says whether there is more to read."""
        # After a start, this builds the indexes before any round has to wait for them.
        self._live.records.catch_up(self._live.progress.rounds)
        if self._slow and self._slow.next.done():
            self._commit_slow(self._slow)
        if batches:
            if self._deferred and self._deferred.size > MAX_DEFERRED:
                self.drain()
            self._quick(batches)
        more = self._live.is_reading_ahead or not self.read.covers(until)
        if self._deferred and not self._slow and self._is_due(self._deferred, more):
            deferred, self._deferred = self._deferred, None
            changes = portions.slow(self._live.records, self._live.rules.is_math, deferred.fresh)
            self._slow = _SlowRound(deferred, changes)
            self._prepare(self._slow)
        if not more:
            self._live.finish()
        return more

    def drain(self) -> None:
        while self._slow:
            self._commit_slow(self._slow)
        if deferred := self._deferred:
            self._deferred = None
            self._live.take(deferred.fresh, self.read)
        self._live.finish()

    def reread(self, units: Sequence[str]) -> None:
        """Replaces some units' records with those that their remaining raw rows give."""
        self.drain()
        live = self._live
        live.records.catch_up(live.progress.rounds)
        fresh = extraction.of_units(live.engine, live.rules.reader, units, self.read.cursor)

        def replace(some: list[str], allowance: Allowance) -> Change:
            replacing = Round(
                live.records, live.rules.is_math, allowance, {unit: fresh[unit] for unit in some}
            )
            return replacing.change(replacing=True)

        for change in portions.whatever_it_takes(list(units), replace):
            live.commit(change)
        live.finish()

    def _quick(self, batches: list[Batch]) -> None:
        live = self._live
        with meters.ROUND_SECONDS.time():
            for piece, is_last in live.extracted(self.read, batches):
                commit = partial(self._commit_quick, self.read.after(batches) if is_last else self.read)
                count = _LiveCount(live.records, commit, self._defer)
                if piece.is_packed:
                    _WORKER.run_for(count, portions.add_quickly, live.rules.is_math, piece)
                else:
                    portions.add_quickly(count, live.rules.is_math, piece)

    def _commit_quick(self, piece_end: Position, change: Change, is_last: bool) -> None:
        if is_last:
            self.read = piece_end
        if change.filings or self._counted != self._live.progress.counted:
            self._live.commit(change, self._counted)
        if self._slow:
            self._slow.filed_meanwhile |= filed_under(change.filings)

    def _defer(self, fresh: Fresh) -> None:
        self._deferred = self._deferred or _Deferred(self.read)
        for unit, records in fresh.items():
            self._deferred.fresh[unit] += records
            self._deferred.size += len(records)

    def _is_due(self, deferred: _Deferred, more_to_read: bool) -> bool:
        return time.monotonic() >= max(deferred.at + READ_ON_SECONDS * more_to_read, self._rested_at)

    def _prepare(self, slow: _SlowRound) -> None:
        slow.filed_meanwhile = set()
        slow.next = self._beside.submit(_next_change, slow.changes)
        slow.next.add_done_callback(lambda _: self._wake())

    def _commit_slow(self, slow: _SlowRound) -> None:
        # Quick rounds may have changed what the slow round read. Then its result, or its failure, is stale.
        if (slow.next.exception() and slow.filed_meanwhile) or not slow.filed_meanwhile.isdisjoint(
            slow.next.result()[0].sought
        ):
            self._slow = None
            self._live.take(slow.deferred.fresh, self._counted)
        else:
            change, is_last = slow.next.result()
            self._slow = None if is_last else slow
            self._live.commit(change, self._counted)
        if self._slow:
            self._prepare(slow)
        else:
            rest = (time.monotonic() - slow.began) * (1 / SLOW_SHARE - 1)
            self._rested_at = time.monotonic() + rest
            timer = threading.Timer(rest, self._wake)
            timer.daemon = True
            timer.start()

    @property
    def _counted(self) -> Position:
        oldest = self._slow.deferred if self._slow else self._deferred
        return oldest.since if oldest else self.read


def _next_change(changes: portions.Changes) -> tuple[Change, bool]:
    with meters.ROUND_SECONDS.time(), portions.uncollected():
        return next(changes)
