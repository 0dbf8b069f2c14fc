"""Which keys may have working rows. Most of a round's have none, and seeking them would read most of a table.

This is a Bloom filter with one hash. It may take a new key for a known one, which costs only the search.
"""

import threading
import time
from collections import Counter
from collections.abc import Collection
from mmap import mmap
from zlib import crc32

from truecount_queries.clickhouse.engine import Engine

BITS = 2**29  # a twentieth of them are set at 10 million decisions
MANY = 500  # keys in one search, for it to pay for learning some more
LEARNING_SECONDS = 1  # in one search, so that no round waits for all of a large table

_LEARN = """
SELECT DISTINCT CRC32(key) % {bits:UInt32} FROM TABLE
WHERE grain = '' AND time = toDateTime64(0, 9) AND startsWith(key, {prefix:String})
"""


class Seen:
    """It learns a table's keys one prefix at a time, so that a start costs nothing."""

    def __init__(self, engine: Engine, *, empty: bool) -> None:
        self._engine = engine
        self._knows_all = empty
        self._prefixes: set[str] = set()
        self._bits = mmap(-1, BITS // 8)
        self._setting = threading.Lock()

    def among(self, keys: Collection[str], table: str) -> list[str]:
        """Those that the table may have."""
        if len(keys) >= MANY:
            deadline = time.monotonic() + LEARNING_SECONDS
            for prefix, _ in Counter(key[:2] for key in keys if not self._knows(key)).most_common():
                self.learn(table, prefix)
                self._prefixes.add(prefix)
                if time.monotonic() > deadline:
                    break
        return [key for key in keys if not self._knows(key) or self._has(crc32(key.encode()) % BITS)]

    def learn(self, table: str, prefix: str = "") -> None:
        """Every round's scratch table must be learnt before it commits."""
        columns = self._engine.columns(_LEARN.replace("TABLE", table), {"bits": BITS, "prefix": prefix})
        with self._setting:
            for bit in columns[0] if columns else ():
                self._bits[bit >> 3] |= 1 << (bit & 7)

    def _knows(self, key: str) -> bool:
        return self._knows_all or key[:2] in self._prefixes

    def _has(self, bit: int) -> bool:
        return bool(self._bits[bit >> 3] >> (bit & 7) & 1)
