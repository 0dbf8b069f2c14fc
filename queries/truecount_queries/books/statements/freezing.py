"""Copies what a statement selects out of the count, where later data would change it."""

import secrets
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from truecount_queries.admin import erasure
from truecount_queries.books.statements import closed
from truecount_queries.books.statements.closed import Closed
from truecount_queries.books.statements.snapshot import Snapshot, snapshot
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.counting.job_tables import ABANDONED_SECONDS
from truecount_queries.errors import Conflict, Unavailable
from truecount_queries.reports.catalogue import tailored

_PARTS = ("statement_rows", "statement_lines")
_UNFINISHED = "SELECT DISTINCT statement FROM {} WHERE statement NOT IN (SELECT statement FROM statements)"


class Freezing:
    """One statement on its way into the store. Until `finish`, no reader sees any of it."""

    def __init__(self, engine: Engine, count: Snapshot, erasures: int) -> None:
        self.id = f"{int(time.time())}_{secrets.token_hex(4)}"
        self.count = count
        self._engine = engine
        self._erasures = erasures

    def copy(self, bound: Mapping[str, Any]) -> None:
        values = {**bound, "statement": self.id}
        self._engine.run_long(
            tailored("books/statements/sql/freeze_rows.sql", values, count=self.count.table)
        )
        keys = " ".join(closed.DIMENSION_KEYS)
        lines = tailored("books/statements/sql/freeze_lines.sql", values, dimension_keys=keys)
        self._engine.run_long(f"INSERT INTO statement_lines (* EXCEPT erased) {self.count.reading(lines)}")

    def totals(self) -> closed.Line:
        return closed.totals(self._engine, self.id)

    def finish(self, record: Closed) -> None:
        # Another instance may have begun an erasure, or taken the name, since the closing began.
        if erasure.history(self._engine) != self._erasures:
            raise _erasing()
        closed.add(self._engine, record)
        try:
            closed.require_free(self._engine, record.name, own=1)
        except Conflict:
            withdrawal = (
                "ALTER TABLE statements DELETE WHERE statement = {id:String} SETTINGS mutations_sync = 1"
            )
            self._engine.run(withdrawal, {"id": self.id})
            raise


@contextmanager
def freezing(engine: Engine, name: str) -> Iterator[Freezing]:
    closed.require_free(engine, name)
    erasures = erasure.history(engine)
    if erasure.pending(engine):
        raise _erasing()
    with snapshot(engine) as count:
        begun = Freezing(engine, count, erasures)
        try:
            yield begun
        finally:
            _drop_unfinished(engine, begun.id)


def _drop_unfinished(engine: Engine, own: str) -> None:
    """Drops what failed closings left. On a server, another instance may be in the middle of one."""
    for table in _PARTS:
        for statement in (row["statement"] for row in engine.rows(_UNFINISHED.format(table))):
            age = time.time() - int(statement.partition("_")[0])
            if statement == own or engine.embedded or age > ABANDONED_SECONDS:
                engine.run(f"ALTER TABLE {table} DROP PARTITION '{statement}'")


def _erasing() -> Unavailable:
    return Unavailable("An erasure is under way; close the statement afterwards.", code="busy")
