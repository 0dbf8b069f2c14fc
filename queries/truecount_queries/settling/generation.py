"""One count of all the raw rows, under one configuration, and how far it has come."""

import gc
import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Self

import orjson

from truecount_queries import meters
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.config import Config
from truecount_queries.intake import inbox
from truecount_queries.intake.inbox import Batch, Cursor
from truecount_queries.rules import dialects
from truecount_queries.settling.forest import Rules
from truecount_queries.settling.prices import BUNDLED_VERSION
from truecount_queries.settling.round import read_again, read_batches, settle_facts, touched
from truecount_queries.settling.seen import Seen
from truecount_queries.settling.work import Lane, Work, to_json

RULES_VERSION = 1
# Raise this when the same raw rows would settle into other rows, so that stores recount on upgrade.
SETTLER_VERSION = 1
ROUND_ROWS = 20_000
MAX_ROUND_ROWS = 100_000

_PROGRESS = "SELECT body FROM {} WHERE grain = '' AND kind = 'progress' ORDER BY version DESC LIMIT 1"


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


@dataclass(frozen=True, kw_only=True)
class Position:
    """A place in the inbox."""

    cursor: Cursor = field(default_factory=dict)  # each writer's last batch
    rows: int = 0
    settled_through: int | None = None  # when the latest of those batches was received

    def after(self, batches: Sequence[Batch]) -> "Position":
        return Position(
            cursor={**self.cursor, **{batch.writer: batch.seq for batch in batches}},
            rows=self.rows + sum(batch.rows for batch in batches),
            settled_through=max(self.settled_through or 0, *(batch.received_ns for batch in batches)),
        )

    def covers(self, batches: Cursor) -> bool:
        return all(self.cursor.get(writer, 0) >= seq for writer, seq in batches.items())


@dataclass(frozen=True)
class Progress(Position):
    """How far all is counted. Stored with each round, in the same part as its rows."""

    generation: int
    basis: Basis
    round: int = 0
    ahead: Position | None = None  # how far all is counted but the traces that are deferred

    @classmethod
    def stored(cls, engine: Engine, table: str) -> Self | None:
        rows = engine.rows(_PROGRESS.format(table))
        if not rows:
            return None
        stored = orjson.loads(rows[0]["body"])
        ahead = stored["ahead"] and Position(**stored["ahead"])
        return cls(**stored | {"basis": Basis(**stored["basis"]), "ahead": ahead})

    @property
    def read(self) -> Position:
        return self.ahead or Position(
            cursor=self.cursor, rows=self.rows, settled_through=self.settled_through
        )

    def at(self, position: Position) -> Self:
        return replace(self, **vars(position), ahead=None)


class Generation:
    def __init__(self, engine: Engine, table: str, scratch: str, progress: Progress) -> None:
        self.table = table
        self.progress = progress
        self._engine = engine
        self._scratch = scratch
        self._round_rows = ROUND_ROWS
        self._seen = Seen(engine, empty=not progress.read.rows)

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
        with self.round() as work:
            self.commit(work, replace(self.progress, generation=number), has_facts=False)

    def pending(self, until: Cursor) -> list[Batch]:
        """The next round's batches."""
        return inbox.pending(self._engine, self.progress.read.cursor, until, self._round_rows)

    def advance(self, rules: Rules, batches: Sequence[Batch]) -> bool:
        """Settles them whole, and says whether there were any."""
        if batches:
            with self.round() as work:
                read_batches(work, rules, batches)
                has_facts = settle_facts(work, rules, touched(work))
                self.commit(work, self.progress.at(self.progress.after(batches)), has_facts=has_facts)
            # A round reads a touched trace whole, so one that arrives in many rounds would cost its square.
            self._round_rows = min(max(ROUND_ROWS, 2 * work.longest_trace), MAX_ROUND_ROWS)
        return bool(batches)

    def reread(self, rules: Rules, traces: Sequence[str]) -> None:
        with self.round() as work:
            read_again(work, rules, traces, self.progress.cursor)
            self.commit(work, self.progress, has_facts=settle_facts(work, rules, touched(work)))

    @contextmanager
    def round(self, lane: Lane | None = None, scratch: str = "") -> Iterator[Work]:
        # A round builds millions of objects that all live to its end, so collecting among them is waste.
        gc.disable()
        try:
            with meters.ROUND_SECONDS.time():
                yield Work(self._engine, self.table, scratch or self._scratch, self._seen, lane)
        finally:
            gc.enable()

    def commit(self, work: Work, after: Progress, *, has_facts: bool) -> None:
        after = replace(after, round=after.round + 1)
        if has_facts:
            work.run("rollups")
        work.insert([{"kind": "progress", "body": to_json(after)}])
        self._seen.learn(work.scratch)
        work.run("commit", {"round": after.round})
        self.progress = after
