"""The spans that wait to be sent: first in memory, and then in the spool."""

import math
import secrets
import threading
import time
from collections import OrderedDict
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from truecount.recording.delivery import bodies
from truecount.recording.delivery.spool import KeptFile, Spool

MAX_BYTES = 256 * 2**20
_CROWDED_BYTES = 32 * 2**20
# A batch stays under the 4 MiB that a gRPC receiver takes by default.
_BATCH_BYTES = 3 * 2**20
_BATCH_SPANS = 2048
# A file under this size is written again with later spans, so that a long outage makes few files.
_SMALL_FILE_BYTES = 64 * 2**10


class _Waiting(NamedTuple):
    body: bytes
    since: float


@dataclass
class _Batch:
    """What is being sent: spans in memory, or a file, or both if the spans were spooled meanwhile."""

    numbers: list[int]
    body: bytes
    file: KeptFile | None = None


class Backlog:
    """Spans are numbered as they come, and stay here until they are delivered or dropped.

    `changed` guards the state in memory. It is never held during a write or a request, so that recording
    waits for neither. It is reentrant, since a signal handler or a finalizer may interrupt its holder.
    """

    def __init__(self, spool: Spool, max_spans: float) -> None:
        self.spool = spool
        self.changed = threading.Condition(threading.RLock())
        self.added = 0
        self._max_spans = max_spans
        self._memory: OrderedDict[int, _Waiting] = OrderedDict()
        self._bytes = 0
        self._kept: dict[KeptFile, int] = {}  # this process's files, each with its first span's number
        # Whoever moves spans between memory, the spool and a request takes this lock, before `changed`.
        self._moving = threading.Lock()
        self._sending: _Batch | None = None
        self._unremovable: set[KeptFile] = set()

    # For this group of members, the caller must hold `changed`.

    @property
    def in_memory(self) -> int:
        return len(self._memory)

    @property
    def in_files(self) -> int:
        return sum(file.spans for file in self._kept)

    @property
    def crowded(self) -> bool:
        return self._bytes > _CROWDED_BYTES or len(self._memory) > self._max_spans / 2

    @property
    def oldest_age(self) -> float:
        return next((time.monotonic() - waiting.since for waiting in self._memory.values()), 0)

    def holds_any_before(self, number: float = math.inf) -> bool:
        return any(first < number for first in (*islice(self._memory, 1), *self._kept.values()))

    # The methods below take `changed` themselves.

    def add(self, body: bytes, *, bounded: bool = True) -> bool:
        """Queues a span's body, or returns False if there is no room."""
        with self.changed:
            if bounded and (self._bytes + len(body) > MAX_BYTES or len(self._memory) >= self._max_spans):
                return False
            was_crowded = self.crowded
            number, self.added = self.added, self.added + 1
            self._memory[number] = _Waiting(body, time.monotonic())
            self._bytes += len(body)
            if len(self._memory) == 1 or self.crowded != was_crowded:
                self.changed.notify_all()
        return True

    def take_from_memory(self) -> bytes | None:
        """The next body to send, which stays here until `release`."""
        with self._moving:
            self._sending = self._oldest()
            return self._sending.body if self._sending else None

    def take_from_spool(self) -> KeptFile | None:
        """Picks a random file, so that processes seldom pick the same, and a bad file blocks no other."""
        with self._moving:
            try:
                files = set(self.spool.files()) - self._unremovable
            except OSError:
                # A spool that cannot be read matters only if it has some of our spans.
                if self._kept:
                    raise
                return None
            with self.changed:
                self._kept = {file: first for file, first in self._kept.items() if file in files}
                self.changed.notify_all()
            self._sending = _Batch([], b"", secrets.choice(list(files))) if files else None
            return self._sending.file if self._sending else None

    def release(self, *, done: bool) -> None:
        with self._moving:
            batch, self._sending = self._sending, None
            if batch and done:
                self._remove(batch.file)
                self._forget(batch.numbers)

    def keep(self) -> None:
        """Moves what is now in memory to the spool. Raises `OSError` when that takes no more."""
        end = self.added
        while True:
            with self._moving:
                sending = self._sending
                if sending and not sending.file:
                    sending.file = self._write(sending)
                elif (batch := self._oldest()) and batch.numbers[0] < end:
                    self._append(batch)
                else:
                    return

    def discard(self) -> int:
        """Empties the memory, and returns how many records that loses."""
        with self.changed:
            lost = list(self._memory.values())
            self._forget(list(self._memory))
        return sum(bodies.records_in(waiting.body) for waiting in lost)

    def _oldest(self) -> _Batch | None:
        chosen: dict[int, bytes] = {}
        size = 0
        with self.changed:
            # Copied in one step, since a finalizer may end a span on this very thread.
            for number in list(islice(self._memory, _BATCH_SPANS)):
                body = self._memory[number].body
                size += len(body)
                if chosen and size > _BATCH_BYTES:
                    break
                chosen[number] = body
        return _Batch(list(chosen), bodies.joined(chosen.values())) if chosen else None

    def _append(self, batch: _Batch) -> None:
        last = next(reversed(self._kept), None)
        earlier = None
        if last and last.size < _SMALL_FILE_BYTES and not (self._sending and self._sending.file == last):
            with suppress(ValueError):
                earlier = last.read()
        if not (last and earlier):
            self._write(batch)
            return
        # Two requests in protobuf, end to end, are one request.
        file = self.spool.write(earlier + batch.body, last.spans + len(batch.numbers))
        with self.changed:
            self._kept[file] = self._kept.pop(last)
            self._forget(batch.numbers)
        self._remove(last)

    def _write(self, batch: _Batch) -> KeptFile:
        file = self.spool.write(batch.body, len(batch.numbers))
        with self.changed:
            self._kept[file] = batch.numbers[0]
            self._forget(batch.numbers)
        return file

    def _remove(self, file: KeptFile | None) -> None:
        if file:
            try:
                file.remove()
            except OSError:
                self._unremovable.add(file)
            with self.changed:
                self._kept.pop(file, None)

    def _forget(self, numbers: list[int]) -> None:
        with self.changed:
            for number in numbers:
                if waiting := self._memory.pop(number, None):
                    self._bytes -= len(waiting.body)
            self.changed.notify_all()
