"""One count of the raw rows: its table, its records, and its commits."""

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import msgspec

from truecount_queries import meters
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.counting import extraction, portions
from truecount_queries.counting.filing import Fresh
from truecount_queries.counting.progress import Position, Progress, number_after
from truecount_queries.counting.record_table import RecordTable
from truecount_queries.counting.round import Change, encoded, signed
from truecount_queries.counting.rulebook import Rulebook
from truecount_queries.intake import inbox
from truecount_queries.intake.inbox import Batch, Cursor
from truecount_queries.rules.rows import Row
from truecount_queries.templates import filled, render

ROUND_ROWS = 30_000


class Generation:
    def __init__(
        self,
        engine: Engine,
        rules: Rulebook,
        table: str,
        scratch: str,
        progress: Progress,
        records: str = "records",
    ) -> None:
        self.engine = engine
        self.rules = rules
        self.table = table
        self.progress = progress
        self.records = RecordTable(engine, progress.generation, records)
        self._scratch = scratch
        self._has_committed = False

    @classmethod
    def begin(
        cls, engine: Engine, rules: Rulebook, table: str, scratch: str, after: int, records: str = "records"
    ) -> "Generation":
        """Starts counting into a table that is empty."""
        generation = cls(engine, rules, table, scratch, Progress(number_after(after), rules.basis), records)
        generation.commit(Change(), first=True)
        return generation

    def pending(self, after: Position, until: Cursor) -> list[Batch]:
        """The next round's batches."""
        return inbox.pending(self.engine, after.cursor, until, ROUND_ROWS)

    def advance(self, until: Cursor) -> bool:
        """Counts the next batches whole, and says whether there were any."""
        if batches := self.pending(self.progress.counted, until):
            self.records.catch_up(self.progress.rounds)
            with timed_round():
                for fresh, is_last in extraction.of_batches(self.engine, self.rules.reader, batches):
                    self.take(fresh, self.progress.counted.after(batches) if is_last else None)
        return bool(batches)

    def take(self, fresh: Fresh, counted: Position | None) -> None:
        """Counts the records, however long that takes. `counted` is how far all will then be counted."""
        for change, is_last in portions.slow(self.records, self.rules.is_math, fresh):
            self.commit(change, counted if is_last else None)

    def commit(self, change: Change, counted: Position | None = None, *, first: bool = False) -> None:
        """`first` says that the table has no commit yet. If this fails, it may still have taken effect."""
        before, rounds = self.progress, self.progress.rounds
        if self._has_committed:
            rounds = (*rounds[:-1], (rounds[-1][0], before.round + 1))
        else:  # an earlier settler may have left records under the next numbers
            rounds = (*rounds, (start := number_after(before.round), start))
        after = Progress(
            before.generation,
            self.rules.basis,
            counted or before.counted,
            rounds,
            before.skipped + change.skipped,
        )
        self.records.catch_up(before.rounds)
        self.records.write(after.round, change.filings)
        marks = [_mark(1, after)] if first else [_mark(1, after), _mark(-1, before)]
        self._insert([*marks, *change.drafts], change.price_names)
        self.progress, self._has_committed = after, True
        self.records.index(after.round, change.filings)

    def restated(self, rules: Rulebook, table: str) -> None:
        """Goes on under other rules, in a table that has this one's rows under those."""
        first, self.rules, self.table = table != self.table, rules, table
        self.commit(Change(), first=first)

    def _insert(self, drafts: Sequence[bytes], price_names: set[str]) -> None:
        self.engine.run(f"TRUNCATE TABLE {self._scratch}", in_memory=True)
        self.engine.insert(self._scratch, b"\n".join(drafts), "JSONCompactEachRow", in_memory=True)
        sql = render("counting/sql/commit.sql", decisions=self.table, scratch=self._scratch)
        self.engine.run(filled(sql, self.rules.last_stage(price_names) | {"rows": len(drafts)}))


def _mark(sign: int, progress: Progress) -> bytes:
    """The row that says how far the count has come. Its version is its round, so that the latest is found."""
    _, draft = encoded(Row(0, "", "commit", {}, note=msgspec.json.encode(progress).decode(), times=0))
    return signed(sign, progress.round, draft)


@contextmanager
def timed_round() -> Iterator[None]:
    # A round builds millions of objects that all live to its end, so collecting among them is waste.
    gc.disable()
    try:
        with meters.ROUND_SECONDS.time():
            yield
    finally:
        gc.enable()
