"""The memory that requests' bodies may take at once, on all ports together."""

import threading
from typing import Self

from truecount_queries.errors import Unavailable

MAX_BYTES = 256 * 2**20
LEAST_BYTES = 64 * 2**10  # each request takes at least this, so that their number is bounded too


class MemoryBudget:
    """One request's share of the memory, which it holds inside a `with` block."""

    _taken_by_all = 0
    _lock = threading.Lock()

    def __init__(self) -> None:
        self._taken = 0

    def __enter__(self) -> Self:
        self.grow_to(LEAST_BYTES)
        return self

    def __exit__(self, *_: object) -> None:
        with MemoryBudget._lock:
            MemoryBudget._taken_by_all -= self._taken

    def grow_to(self, size: int) -> None:
        more = max(size - self._taken, 0)
        with MemoryBudget._lock:
            if MemoryBudget._taken_by_all + more > MAX_BYTES:
                raise Unavailable("Too much is being received at once; send this again.", code="overloaded")
            MemoryBudget._taken_by_all += more
        self._taken += more
