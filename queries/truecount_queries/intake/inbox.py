"""The batches that were acknowledged. Each writer numbers its own, so a cursor has a number for each."""

from collections.abc import Mapping
from typing import NamedTuple

from truecount_queries.clickhouse.engine import Engine

BATCHES = 2000  # the most in one round, since its statements list each batch

Cursor = Mapping[str, int]

_HEADS = "SELECT writer, max(seq) AS last, sum(spans) + sum(logs) AS rows FROM inbox GROUP BY writer"
_AFTER = """
SELECT writer, seq, spans, logs, toUnixTimestamp64Nano(toDateTime64(received, 9)) AS received_ns
FROM inbox
WHERE writer = {writer:String} AND seq > {after:UInt64} AND seq <= {last:UInt64}
ORDER BY seq
LIMIT {limit:UInt64}
"""


class Batch(NamedTuple):
    writer: str
    seq: int
    spans: int
    logs: int
    received_ns: int = 0

    @property
    def rows(self) -> int:
        return self.spans + self.logs


class Heads(NamedTuple):
    cursor: Cursor
    rows: int


def heads(engine: Engine) -> Heads:
    found = engine.rows(_HEADS)
    return Heads({row["writer"]: row["last"] for row in found}, sum(row["rows"] for row in found))


def pending(engine: Engine, after: Cursor, until: Cursor, rows: int) -> list[Batch]:
    """Returns the next batches, about `rows` rows in all. Writers take turns, so a backfill blocks nobody."""
    behind = [writer for writer, last in until.items() if last > after.get(writer, 0)]
    queued: list[tuple[int, Batch]] = []
    for writer in behind:
        bound = {"writer": writer, "after": after.get(writer, 0), "last": until[writer]}
        ahead = 0
        for row in engine.rows(_AFTER, bound | {"limit": BATCHES // len(behind) + 1}, checked=True):
            ahead += (batch := Batch(**row)).rows
            queued.append((ahead, batch))
    batches: list[Batch] = []
    for _, batch in sorted(queued):
        rows -= batch.rows
        if batches and rows < 0:
            break
        batches.append(batch)
    return batches
