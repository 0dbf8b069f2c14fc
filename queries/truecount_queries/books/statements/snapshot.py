"""The count as it stood at one moment, so that several queries agree while counting goes on."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from truecount_queries.clickhouse.engine import Engine
from truecount_queries.counting.job_tables import job_tables
from truecount_queries.counting.progress import Progress
from truecount_queries.counting.settling.lease import LIVE
from truecount_queries.templates import render


@dataclass(frozen=True)
class Snapshot:
    table: str
    progress: Progress

    def reading(self, query: str) -> str:
        """Turns a query over the views into one over this snapshot."""
        return f"{render('books/statements/sql/snapshot.sql', count=self.table)} (\n{query}\n)"


@contextmanager
def snapshot(engine: Engine) -> Iterator[Snapshot]:
    with job_tables(engine, "snapshot") as [table]:
        engine.run(f"CREATE TABLE {table} CLONE AS {LIVE}")  # this costs only hard links
        yield Snapshot(table, Progress.stored(engine, table))
