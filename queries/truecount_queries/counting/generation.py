"""One count of the raw rows: its table, its records, and its commits."""

from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain
from typing import NamedTuple

import msgspec

from truecount_queries import meters
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.counting import extraction
from truecount_queries.counting.change import portions
from truecount_queries.counting.change.filing import Fresh, Piece
from truecount_queries.counting.change.round import Change, encoded, signed
from truecount_queries.counting.progress import Position, Progress, number_after
from truecount_queries.counting.record_table import RecordTable
from truecount_queries.counting.rulebook import Rulebook
from truecount_queries.intake import inbox
from truecount_queries.intake.inbox import Batch, Cursor
from truecount_queries.rules.rows import Row
from truecount_queries.templates import filled, render

ROUND_ROWS = 40_000

# The engine reads the next round and commits the last on the other core, while the rules work on this one.
_BESIDE = ThreadPoolExecutor(4, "beside-rounds")


class _Reading(NamedTuple):
    after: Position
    batches: list[Batch]
    first: "Future[tuple[Piece, bool]]"
    rest: Iterator[tuple[Piece, bool]]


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
        self._scales = progress.scales
        self._scratch = scratch
        self._staged = progress  # the progress as it will be once the commit under way ends
        self._has_committed = False
        self._committing: Future[None] | None = None
        self._ahead: _Reading | None = None

    @classmethod
    def begin(
        cls,
        engine: Engine,
        rules: Rulebook,
        table: str,
        scratch: str,
        after: Progress,
        records: str = "records",
    ) -> "Generation":
        """Starts counting into an empty table, under the scales that the count before it found."""
        start = Progress(number_after(after.generation), rules.basis, scales=after.scales)
        generation = cls(engine, rules, table, scratch, start, records)
        generation.commit(Change(), first=True)
        generation.finish()
        return generation

    def pending(self, after: Position, until: Cursor) -> list[Batch]:
        """The next round's batches."""
        if self._ahead and self._ahead.after == after:
            return self._ahead.batches
        return inbox.pending(self.engine, after.cursor, until, ROUND_ROWS)

    @property
    def is_reading_ahead(self) -> bool:
        return self._ahead is not None

    def extracted(
        self, after: Position, batches: list[Batch], until: Cursor | None = None
    ) -> Iterator[tuple[Piece, bool]]:
        """Returns the batches' records in pieces, each with whether it is the last.

        The next round's batches are read meanwhile: up to `until`, or else to the present end of the inbox.
        """
        reading = (
            self._ahead if self._ahead and self._ahead.batches is batches else self._read(after, batches)
        )
        self.records.catch_up(self._staged.rounds)
        piece, self._ahead = reading.first.result(), None
        end, until = after.after(batches), until or inbox.heads(self.engine).cursor
        if piece[1] and (following := self.pending(end, until)):
            self._ahead = self._read(end, following)
        return chain([piece], reading.rest)

    def advance(self, until: Cursor) -> bool:
        """Counts the next batches whole, and says whether there were any."""
        start = self._staged.counted
        if batches := self.pending(start, until):
            with meters.ROUND_SECONDS.time(), portions.uncollected():
                for piece, is_last in self.extracted(start, batches, until):
                    self.take(piece.records(), start.after(batches) if is_last else None)
        if self._staged.counted.covers(until):
            self.finish()
        return bool(batches)

    def take(self, fresh: Fresh, counted: Position | None) -> None:
        """Counts the records, however long that takes. `counted` is the inbox position reached by then."""
        for change, is_last in portions.slow(self.records, self.rules.is_math, fresh):
            self.commit(change, counted if is_last else None)

    def commit(self, change: Change, counted: Position | None = None, *, first: bool = False) -> None:
        """Begins a commit, on which the next round may build at once. `first` means the table has no commit.

        After a failure, which may be raised only by `finish`, this object is of no further use.
        """
        before, rounds = self._staged, self._staged.rounds
        if self._has_committed:
            rounds = (*rounds[:-1], (rounds[-1][0], before.round + 1))
        else:  # an earlier settler may have left records under the next numbers
            rounds = (*rounds, (start := number_after(before.round), start))
        skipped = before.skipped + change.skipped
        scores = tuple(sorted((Counter(dict(before.scores)) + change.scores).items()))
        counted = counted or before.counted
        after = Progress(before.generation, self.rules.basis, counted, rounds, skipped, scores, self._scales)
        progress_rows = [_progress_row(1, after)] + ([] if first else [_progress_row(-1, before)])
        self._await_commit()
        self.records.catch_up(before.rounds)
        self.records.index(after.round, change.filings)
        self._staged, self._has_committed = after, True
        self._committing = _BESIDE.submit(self._insert, change, progress_rows, after)

    def finish(self) -> None:
        """Waits until `progress` has every commit. It drops what was read ahead, which may be erased next."""
        self._ahead = None
        self._await_commit()

    def restated(self, rules: Rulebook, table: str) -> None:
        """Continues under other rules, in `table`, which holds this count's rows restated under them."""
        first, self.rules, self.table = table != self.table, rules, table
        self._scales = self._staged.scales_under(rules.basis)
        self.commit(Change(), first=first)
        self.finish()

    def _read(self, after: Position, batches: list[Batch]) -> _Reading:
        pieces = extraction.of_batches(self.engine, self.rules.reader, batches)
        return _Reading(after, batches, _BESIDE.submit(next, pieces), pieces)

    def _await_commit(self) -> None:
        if self._committing:
            self._committing.result()

    def _insert(self, change: Change, progress_rows: Sequence[bytes], after: Progress) -> None:
        drafts = [*progress_rows, *change.drafts]
        self.records.write(after.round, change.filings)
        self.engine.run(f"TRUNCATE TABLE {self._scratch}", in_memory=True)
        self.engine.insert(self._scratch, b"\n".join(drafts), "JSONCompactEachRow", in_memory=True)
        sql = render("counting/sql/commit.sql", decisions=self.table, scratch=self._scratch)
        self.engine.run(
            filled(sql, self.rules.last_stage(change.price_names, after.scales) | {"rows": len(drafts)})
        )
        self.progress = after


def _progress_row(sign: int, progress: Progress) -> bytes:
    """The row that says how far the count has come. Its version is its round, so that the latest is found."""
    _, draft = encoded(Row(0, "", "commit", {}, note=msgspec.json.encode(progress).decode(), times=0))
    return signed(sign, progress.round, draft)
