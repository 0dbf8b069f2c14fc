"""The store as the rest of the service sees it: rows go in, and settled answers come out."""

import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from truecount_queries.admin import backups, erasure, holders, in_force
from truecount_queries.admin.caretaker import Caretaker
from truecount_queries.admin.retention import Retention
from truecount_queries.admin.selection import Selector
from truecount_queries.clickhouse.engine import Engine, Parameters
from truecount_queries.config import Config
from truecount_queries.errors import Unavailable
from truecount_queries.intake.raw import RawLog, RawSpan
from truecount_queries.intake.signoz.copier import Copier
from truecount_queries.intake.writer import Writer, new_name
from truecount_queries.reports.audit.auditor import Auditor
from truecount_queries.reports.catalogue import Query
from truecount_queries.reports.loop.ledgers import Registry, ReviewLog
from truecount_queries.schema.migrate import migrate
from truecount_queries.settling import rehearsal
from truecount_queries.settling.count import Count
from truecount_queries.settling.settler import Settler
from truecount_queries.settling.verification import Verification


class Store:
    def __init__(
        self, engine: Engine, config: Config | None, retention: Retention, max_backlog_rows: int
    ) -> None:
        """`config` is None where there is no config file."""
        migrate(engine)
        backups.drop_unfinished(engine)
        config = in_force.at_start(engine, retention, config)
        self.engine = engine
        self.count = Count(engine, config)
        self.caretaker = Caretaker(engine, self.count)
        self.auditor = Auditor(engine)
        self.reviews = ReviewLog(engine)
        self.registry = Registry(engine)
        self.verification: Verification | None = None
        self.writer = Writer(engine, self.count.nudge)
        self._max_backlog_rows = max_backlog_rows
        self._stamping = threading.Lock()
        self._administering = threading.Lock()

    def submit(self, spans: Sequence[RawSpan] = (), logs: Sequence[RawLog] = ()) -> Future[None]:
        if self.count.status.backlog_rows >= self._max_backlog_rows:
            raise Unavailable("Too much is waiting to be counted; send this again.", code="overloaded")
        return self.writer.submit(spans, logs)

    def ask(self, query: Query, bound: Parameters) -> list[dict[str, Any]]:
        # Monthly cells are few, and dividing them among threads takes longer than reading them.
        few = bound.get("months_from") != bound.get("months_to")
        return self.engine.rows(query.tailored(bound), bound, {"max_threads": 1} if few else None)

    def matching(self, logs: Sequence[RawLog]) -> set[int]:
        """Which of these grades would be about a decision. Nothing is stored."""
        return rehearsal.matching(self.engine, self.count.lead(), logs)

    def stamp(self, digest: str) -> int:
        """When the file with this digest was first uploaded, which is now if it never was."""
        with self._stamping:
            self.engine.run(
                "INSERT INTO uploads SELECT {digest:String}, greatest(toUInt64({now:UInt64}), max(stamp) + 1)"
                " FROM uploads HAVING countIf(digest = {digest:String}) = 0",
                {"digest": digest, "now": time.time_ns()},
            )
            sql = "SELECT min(stamp) AS first FROM uploads WHERE digest = {digest:String}"
            return int(self.engine.rows(sql, {"digest": digest})[0]["first"])

    def verify(self, start: int, end: int) -> None:
        with self._alone() as settler:
            if self.is_erasing():
                raise Unavailable("An erasure is under way; verify afterwards.", code="busy")
            self.verification = Verification(start, end, settler.status.progress.rows)
            self.verification.begin(self.engine, settler)

    def forget(self, selector: Selector, *, dry_run: bool) -> dict[str, Any]:
        with self._alone() as settler:
            preview = erasure.plan(self.engine, settler, selector, dry_run=dry_run)
            scratch, found = settler.term.table("backed_up"), any(preview.values())
            preview["backups"] = holders.names(self.engine, scratch, dry_run=dry_run) if found else []
        self.caretaker.wake()
        return preview

    def is_erasing(self) -> bool:
        return bool(erasure.pending(self.engine))

    def back_up(self, name: str) -> int:
        with self._alone() as settler:
            return backups.back_up(self.engine, settler, name)

    def restore(self, name: str) -> int:
        with self._alone() as settler:
            rows = backups.restore(self.engine, settler, name)
        self.caretaker.note_restore()
        return rows

    def signoz_copier(self) -> Copier:
        return Copier(self.engine, new_name(), self.count.nudge, lambda: self.count.config.attributes)

    def close(self) -> None:
        self.writer.close()
        self.count.close()
        self.caretaker.close()

    @contextmanager
    def _alone(self) -> Iterator[Settler]:
        busy = Unavailable(
            "A verification, erasure, backup or restore is running; try again when it ends.", code="busy"
        )
        if not self._administering.acquire(blocking=False):
            raise busy
        try:
            if self.verification and self.verification.running:
                raise busy
            yield self.count.lead()
        finally:
            self._administering.release()
