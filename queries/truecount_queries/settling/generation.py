"""One count of all the raw rows, under one configuration, and how far it has come."""

import gc
import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Self

import orjson

from truecount_queries import dialects, inbox, meters
from truecount_queries.config import Config
from truecount_queries.engine import Engine
from truecount_queries.inbox import Batch, Cursor
from truecount_queries.settling.forest import Rules
from truecount_queries.settling.prices import BUNDLED_VERSION
from truecount_queries.settling.round import read_again, read_batches, settle_facts, settle_subjects
from truecount_queries.settling.work import Work, to_json

RULES_VERSION = 1
# Raise this when the same raw rows would settle into other rows, so that stores recount on upgrade.
SETTLER_VERSION = 1
ROUND_ROWS = 20_000
MAX_ROUND_ROWS = 100_000


@dataclass(frozen=True)
class Basis:
    """All that a count depends on, besides the raw rows."""

    config_sha256: str
    prices_version: str
    reader_version: str

    @classmethod
    def of(cls, config: Config) -> Self:
        tables = [
            sorted(v) if isinstance(v, frozenset) else v for k, v in vars(dialects).items() if k.isupper()
        ]
        reader = hashlib.sha256(repr((RULES_VERSION, SETTLER_VERSION, tables)).encode()).hexdigest()[:12]
        return cls(config.sha256, BUNDLED_VERSION, reader)


@dataclass(frozen=True)
class Progress:
    """Stored with each round, in the same part as its rows."""

    generation: int
    basis: Basis
    round: int = 0
    cursor: Cursor = field(default_factory=dict)  # each writer's last settled batch
    rows: int = 0
    settled_through: int | None = None  # when the latest settled batch was received

    @classmethod
    def stored(cls, engine: Engine, table: str) -> Self | None:
        rows = engine.rows(f"SELECT body FROM {table} WHERE kind = 'progress' ORDER BY version DESC LIMIT 1")
        if not rows:
            return None
        stored = orjson.loads(rows[0]["body"])
        return cls(**stored | {"basis": Basis(**stored["basis"])})

    def covers(self, batches: Cursor) -> bool:
        return all(self.cursor.get(writer, 0) >= seq for writer, seq in batches.items())


class Generation:
    def __init__(self, engine: Engine, table: str, scratch: str, progress: Progress) -> None:
        self.table = table
        self.progress = progress
        self._engine = engine
        self._scratch = scratch
        self._round_rows = ROUND_ROWS

    @classmethod
    def load(cls, engine: Engine, table: str, scratch: str) -> Self | None:
        progress = Progress.stored(engine, table) if engine.exists(table) else None
        return cls(engine, table, scratch, progress) if progress else None

    @classmethod
    def begin(cls, engine: Engine, table: str, scratch: str, number: int, basis: Basis) -> Self:
        """Starts counting into a table that is empty."""
        generation = cls(engine, table, scratch, Progress(number, basis))
        generation.renumber(number)
        return generation

    def renumber(self, number: int) -> None:
        with self._round(replace(self.progress, generation=number)):
            pass

    def pending(self, until: Cursor) -> list[Batch]:
        """The next round's batches."""
        return inbox.pending(self._engine, self.progress.cursor, until, self._round_rows)

    def advance(self, rules: Rules, batches: Sequence[Batch]) -> bool:
        """Settles them, and says whether there were any."""
        before = self.progress
        if batches:
            after = replace(
                before,
                cursor={**before.cursor, **{batch.writer: batch.seq for batch in batches}},
                rows=before.rows + sum(batch.rows for batch in batches),
                settled_through=max(before.settled_through or 0, *(batch.received_ns for batch in batches)),
            )
            with self._round(after) as work:
                read_batches(work, rules, batches)
                settle_facts(work, settle_subjects(work, rules))
        return bool(batches)

    def reread(self, rules: Rules, traces: Sequence[str]) -> None:
        with self._round(self.progress) as work:
            read_again(work, rules, traces, self.progress.cursor)
            settle_facts(work, settle_subjects(work, rules))

    @contextmanager
    def _round(self, after: Progress) -> Iterator[Work]:
        after = replace(after, round=after.round + 1)
        with meters.ROUND_SECONDS.time(), _no_collection():
            work = Work(self._engine, self.table, self._scratch)
            work.insert([{"kind": "progress", "body": to_json(after)}])
            yield work
            work.run("commit", {"round": after.round})
        self.progress = after
        # Each round reads a touched trace whole, so one that arrives in many rounds would cost its square.
        self._round_rows = min(max(ROUND_ROWS, 2 * work.longest_trace), MAX_ROUND_ROWS)


@contextmanager
def _no_collection() -> Iterator[None]:
    """A round builds millions of objects that all live to its end, so collecting among them is waste."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()
