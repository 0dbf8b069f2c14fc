"""Stores what arrives. Concurrent requests share a commit, which costs much the same at any size."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

import orjson

from truecount_queries import meters
from truecount_queries.clickhouse.engine import Engine, report
from truecount_queries.errors import Unavailable
from truecount_queries.templates import ARRIVALS

log = logging.getLogger(__name__)

MAX_QUEUED_BYTES = 128 * 2**20
BATCH_ROWS = 10_000  # a round takes whole batches, so this bounds its memory
# Full requests come in bursts. So a commit waits for more of them while they keep coming, up to a limit.
FULL_REQUEST_ROWS = 256
PAUSE_SECONDS, LINGER_SECONDS = 0.03, 0.25


@dataclass
class _Request:
    spans: Sequence[bytes]
    logs: Sequence[bytes]
    stored: Future[None] = field(default_factory=Future)

    @property
    def rows(self) -> int:
        return len(self.spans) + len(self.logs)


class Writer:
    def __init__(self, engine: Engine, on_stored: Callable[[int], None]) -> None:
        self.failing = False  # the last commit failed
        self._engine = engine
        self._name = new_name()
        self._on_stored = on_stored
        self._seq = 0
        self._queue: list[_Request] = []
        self._queued_bytes = 0
        self._closed = False
        self._changed = threading.Condition()
        self._thread = threading.Thread(target=self._run, name="writer", daemon=True)
        self._thread.start()

    def submit(self, spans: Sequence[bytes] = (), logs: Sequence[bytes] = ()) -> Future[None]:
        request = _Request(spans, logs)
        # From here on the caller cannot cancel: its rows are stored even if it hangs up.
        request.stored.set_running_or_notify_cancel()
        with self._changed:
            if self._closed:
                raise Unavailable("The service is stopping; send this again.")
            if self._queued_bytes >= MAX_QUEUED_BYTES:
                raise Unavailable("Too much is waiting to be stored; send this again.", code="overloaded")
            self._queue.append(request)
            self._queued_bytes += sum(map(len, request.spans)) + sum(map(len, request.logs))
            self._changed.notify()
        return request.stored

    def close(self) -> None:
        """Stores what is queued, then stops."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        while requests := self._take():
            try:
                self._commit(requests)
            except Exception as error:
                report(log, "A write failed, and its senders will retry", error)
                self.failing = True
                for request in requests:
                    request.stored.set_exception(error)
            else:
                self.failing = False
                for request in requests:
                    meters.ACCEPTED.labels("spans").inc(len(request.spans))
                    meters.ACCEPTED.labels("logs").inc(len(request.logs))
                    request.stored.set_result(None)

    def _take(self) -> list[_Request]:
        with self._changed:
            self._changed.wait_for(lambda: self._queue or self._closed)
            until = time.monotonic() + LINGER_SECONDS
            while self._expects_more() and time.monotonic() < until and self._changed.wait(PAUSE_SECONDS):
                pass
            requests, self._queue, self._queued_bytes = self._queue, [], 0
            return requests

    def _expects_more(self) -> bool:
        return not self._closed and FULL_REQUEST_ROWS <= sum(r.rows for r in self._queue) < BATCH_ROWS

    def _commit(self, requests: list[_Request]) -> None:
        spans = [row for request in requests for row in request.spans]
        logs = [row for request in requests for row in request.logs]
        if batches := self._insert("spans", spans) + self._insert("logs", logs):
            try:
                self._engine.insert("inbox", b"\n".join(batches))
            except Exception:
                # The failed insert may still land. Under a new writer's name, later batches cannot overtake
                # it.
                self._name = new_name()
                raise
            self._on_stored(len(spans) + len(logs))

    def _insert(self, signal: str, rows: list[bytes]) -> list[bytes]:
        """Inserts the rows as numbered batches, and returns their inbox entries."""
        lines, entries = [], []
        for start in range(0, len(rows), BATCH_ROWS):
            # A number is never used again, not even after a failure, which may have left rows behind.
            self._seq += 1
            batch = {"writer": self._name, "seq": self._seq}
            opening = orjson.dumps(batch)[:-1] + b","
            chunk = rows[start : start + BATCH_ROWS]
            lines += [opening + row for row in chunk]
            entries.append(orjson.dumps(batch | {signal: len(chunk)}))
        if lines:
            self._engine.insert(f"arriving_{signal}_{ARRIVALS}", b"\n".join(lines))
        return entries


def new_name() -> str:
    return secrets.token_hex(6)
