"""Sees to it that only the grades of the graders in force count."""

import threading
from typing import NamedTuple

from truecount_ingest.graders.runner import RETRY_SECONDS, submit
from truecount_queries.graders import retirement
from truecount_queries.store import Store


class _Situation(NamedTuple):
    """When any of this changes, other grades may have come to count."""

    ids: frozenset[str]  # of the graders in force
    settler: object  # None unless this instance settles
    writers: int  # a restore, which may bring any grader's grades, shows as new writers


class Retiring:
    def __init__(self, store: Store, ids: frozenset[str], stopping: threading.Event) -> None:
        self._store, self._stopping = store, stopping
        now = self._situation(ids)
        self._done_in = now if retirement.is_done(store.engine, ids) else None

    def is_done(self, ids: frozenset[str]) -> bool:
        """Says whether exactly these graders' grades were last found to count. It runs no query."""
        done_in = self._done_in
        return done_in is not None and done_in.ids == ids

    def catch_up(self, ids: frozenset[str]) -> None:
        """Only the instance that settles retires grades. Any other finds out whether that one has."""
        now = self._situation(ids)
        if now == self._done_in and (now.settler or not ids):
            return
        if retirement.is_done(self._store.engine, ids):
            self._done_in = now
            return
        self._done_in = None
        if now.settler:
            self._retire(now)

    def _retire(self, now: _Situation) -> None:
        for records in retirement.records(self._store.engine, now.ids):
            if self._stopping.is_set():
                return
            submit(self._store, records)
            self._store.count.wait(RETRY_SECONDS)  # so that senders are not kept behind a long backlog
        self._done_in = now

    def _situation(self, ids: frozenset[str]) -> _Situation:
        count = self._store.count
        return _Situation(ids, count.settler, len(count.status.progress.counted.cursor))
