"""Keeps a huge trace, or an id that very many calls have, from holding up the count of everything else.

A quick round stores every record, but defers the traces that lead it to a crowded key. Slow rounds over
those are prepared on another thread. Quick rounds keep off the keys that one has read, so it can commit
after them. Should one get there at the same moment, the slow round is spoilt, and starts again.
"""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Mapping, Sequence, Set
from concurrent.futures import Executor, Future, wait
from dataclasses import dataclass, replace
from itertools import accumulate

from truecount_queries.intake.inbox import Batch
from truecount_queries.settling.forest import Rules
from truecount_queries.settling.generation import ROUND_ROWS, Generation, Position
from truecount_queries.settling.round import read_batches, settle_facts, touched
from truecount_queries.settling.term import Term
from truecount_queries.settling.work import Lane, Work

CROWD = 1000  # rows under one key, or calls in one episode
ATTEMPTS = 4  # of a quick round, before it defers all its traces
MAX_DEFERRED = 200_000  # traces, past which quick rounds wait

_DEFERRED = "SELECT sub, body FROM {} FINAL WHERE grain = '' AND kind = 'deferred'"


class _Crowded(Exception):
    def __init__(self, keys: Set[str]) -> None:
        self.keys = set(keys)


class _QuickLane(Lane):
    def __init__(self, *taken: Set[str]) -> None:
        self.max_rows = CROWD
        self._taken = taken

    def enter(self, keys: Set[str]) -> None:
        for taken in self._taken:
            if met := keys & taken:
                raise _Crowded(met)

    def admit(self, sizes: Mapping[str, int]) -> None:
        if crowded := {key for key, size in sizes.items() if size > self.max_rows}:
            raise _Crowded(crowded)


@dataclass
class _SlowLane(Lane):
    keys: set[str]  # those that it has read
    spoilt: bool = False

    def enter(self, keys: Set[str]) -> None:
        self.keys |= keys
        if self.spoilt:
            raise InterruptedError


class Lanes:
    """All but the preparing of a slow round happens in the settler's turn."""

    def __init__(self, live: Generation, term: Term, beside: Executor, on_ready: Callable[[], None]) -> None:
        self._live = live
        self._term = term
        self._beside = beside
        self._on_ready = on_ready
        rows = term.engine.rows(_DEFERRED.format(live.table))
        self._deferred = Counter({row["sub"]: int(row["body"]) for row in rows})  # records, by trace
        # What was deferred at some position. Once that is counted, so is everything up to there.
        self._due, self._due_at = Counter[str](), live.progress.read
        self._slow: tuple[_SlowLane, Future[tuple[Work, list[str], bool]]] | None = None

    @property
    def deferred_rows(self) -> int:
        return self._deferred.total()

    def advance(self, rules: Rules, batches: Sequence[Batch]) -> bool:
        """Does what can be done without waiting, and says whether that was anything."""
        if self._slow and self._slow[1].done():
            self._finish_slow(rules)
            return True
        if busy := bool(batches) and len(self._deferred) < MAX_DEFERRED:
            self._quick(rules, batches)
        if self._deferred and not self._slow:
            self._begin_slow(rules, set())
        return busy

    def drain(self, rules: Rules) -> None:
        """Counts all that is deferred."""
        while self._deferred:
            if not self._slow:
                self._begin_slow(rules, set())
            self._finish_slow(rules)

    def abandon(self) -> None:
        if self._slow:
            self._slow[0].spoilt = True
            self._beside.submit(self._empty)

    def _quick(self, rules: Rules, batches: Sequence[Batch]) -> None:
        slow = self._slow[0] if self._slow else None
        with self._live.round(_QuickLane(set(self._deferred), slow.keys if slow else set())) as work:
            read_batches(work, rules, batches)
            records = touched(work)
            settled, has_facts = _settle_uncrowded(work, rules, records.keys() - self._deferred.keys())
            deferred = self._deferred + Counter({trace: records[trace] for trace in records.keys() - settled})
            self._commit(work, deferred, self._live.progress.read.after(batches), has_facts=has_facts)
        if slow and not slow.keys.isdisjoint(settled | work.changed_keys()):
            slow.spoilt = True

    def _begin_slow(self, rules: Rules, keys: set[str]) -> None:
        if not self._due:
            self._due, self._due_at = self._deferred, self._live.progress.read
        lane, due = _SlowLane(keys), list(self._due)

        def prepare() -> tuple[Work, list[str], bool]:
            with self._live.round(lane, self._term.aside) as work:
                traces = _a_rounds_worth(work, due)
                return work, traces, settle_facts(work, rules, traces)

        self._slow = lane, self._beside.submit(prepare)
        self._slow[1].add_done_callback(lambda _: self._on_ready())

    def _finish_slow(self, rules: Rules) -> None:
        assert self._slow
        (lane, prepared), self._slow = self._slow, None
        wait([prepared])
        if lane.spoilt:
            self._begin_slow(rules, lane.keys)  # which quick rounds now keep off from the start
            return
        work, traces, has_facts = prepared.result()
        done = Counter({trace: self._due[trace] for trace in traces})
        self._due = self._due - done
        counted = None if self._due else self._due_at
        self._commit(work, self._deferred - done, self._live.progress.read, counted, has_facts=has_facts)
        self._empty()

    def _empty(self) -> None:
        """Else its rows would hold memory, and outlast an erasure."""
        self._term.engine.run(f"TRUNCATE TABLE {self._term.aside}")

    def _commit(
        self,
        work: Work,
        deferred: Counter[str],
        read: Position,
        counted: Position | None = None,
        *,
        has_facts: bool,
    ) -> None:
        work.insert(
            {"kind": "deferred", "sub": trace, "body": str(deferred[trace]), "gone": int(not deferred[trace])}
            for trace in deferred.keys() | self._deferred.keys()
            if deferred[trace] != self._deferred[trace]
        )
        before = self._live.progress
        after = (
            replace(before.at(counted) if counted else before, ahead=read) if deferred else before.at(read)
        )
        self._live.commit(work, after, has_facts=has_facts)
        self._deferred = deferred


def _a_rounds_worth(work: Work, traces: list[str]) -> list[str]:
    """By their whole size, since that bounds its memory."""
    traces = traces[:ROUND_ROWS]
    sizes = dict(work.select_by_key("trace_sizes", traces))
    return traces[: max(bisect(list(accumulate(sizes.get(trace, 0) for trace in traces)), 2 * ROUND_ROWS), 1)]


def _settle_uncrowded(work: Work, rules: Rules, traces: set[str]) -> tuple[set[str], bool]:
    """Returns the traces that it settled, and whether any fact changed."""
    for _ in range(ATTEMPTS):
        try:
            return traces, settle_facts(work, rules, traces)
        except _Crowded as crowded:
            traces -= _to_blame(work, crowded.keys, traces)
            work.start_over()
    return set(), False


def _to_blame(work: Work, keys: set[str], traces: set[str]) -> set[str]:
    """A guess, which costs only time if it is wrong."""
    while keys.isdisjoint(traces):
        if not (further := work.leading_to(keys) - keys):
            return traces
        keys |= further
    return keys & traces
