"""The store as the rest of the service sees it: rows go in, and settled answers come out."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from truecount_queries.admin import backups, erasure, holders, in_force
from truecount_queries.admin.caretaker import Caretaker
from truecount_queries.admin.retention import Retention
from truecount_queries.admin.selection import Selector
from truecount_queries.books.statements import erasing
from truecount_queries.books.statements.freezing import Freezing, freezing
from truecount_queries.clickhouse.engine import Engine
from truecount_queries.config import Config
from truecount_queries.counting.dry_run import DryRuns
from truecount_queries.counting.job_tables import ABANDONED_SECONDS, drop_job_tables, job_tables
from truecount_queries.counting.settling.election import Election
from truecount_queries.counting.verification import Verification
from truecount_queries.errors import Unavailable
from truecount_queries.intake.signoz.copier import Copier
from truecount_queries.intake.uploads import Uploads
from truecount_queries.intake.writer import Writer, new_name
from truecount_queries.reports.audit.auditor import Auditor
from truecount_queries.reports.loop.ledgers import Registry, ReviewLog
from truecount_queries.schema.migrate import migrate


class Store:
    def __init__(
        self, engine: Engine, config: Config | None, retention: Retention, max_backlog_rows: int
    ) -> None:
        """`config` is None where there is no config file."""
        migrate(engine)
        erasure.list_renamed_logs(engine)
        backups.drop_unfinished(engine)
        drop_job_tables(engine, older_than=0 if engine.embedded else ABANDONED_SECONDS)
        config = in_force.at_start(engine, retention, config)
        self.engine = engine
        self.count = Election(engine, config)
        self.dry_runs = DryRuns(engine, self.count)
        self.uploads = Uploads(engine)
        self.caretaker = Caretaker(engine, self.count)
        self.auditor = Auditor(engine)
        self.reviews = ReviewLog(engine)
        self.registry = Registry(engine)
        self.verification: Verification | None = None
        self.writer = Writer(engine, self.count.nudge)
        self._max_backlog_rows = max_backlog_rows
        self._administering = threading.Lock()
        self._closing = threading.Lock()  # statements are closed in turn, and not during a restore

    def submit(self, spans: Sequence[bytes] = (), logs: Sequence[bytes] = ()) -> Future[None]:
        status = self.count.status
        # The limit is not applied during an upgrade's recount. All history is then backlog, and senders would
        # give up long before it ends.
        if status.progress.generation and status.backlog_rows >= self._max_backlog_rows:
            raise Unavailable("Too much is waiting to be counted; send this again.", code="overloaded")
        return self.writer.submit(spans, logs)

    def verify(self, start: int, end: int) -> None:
        with self._alone():
            if self.is_erasing():
                raise Unavailable("An erasure is under way; verify afterwards.", code="busy")
            self.verification = Verification(start, end, self.count.status.progress.counted.rows)
            self.verification.begin(self.engine, self.count)

    def forget(self, selector: Selector, *, dry_run: bool) -> dict[str, Any]:
        with self._alone():
            preview = erasure.plan(
                self.engine, self.dry_runs, self.count.rules.reader, selector, dry_run=dry_run
            )
            if not dry_run:
                erasing.take_name(self.engine, selector)
            with job_tables(self.engine, "inbox") as [scratch]:
                found = any(preview.values())
                preview["backups"] = holders.names(self.engine, scratch, dry_run=dry_run) if found else []
        self.caretaker.wake()
        return preview

    def is_erasing(self) -> bool:
        return bool(erasure.pending(self.engine))

    @contextmanager
    def freezing(self, name: str) -> Iterator[Freezing]:
        with self._closing, freezing(self.engine, name) as begun:
            yield begun

    def back_up(self, name: str) -> int:
        with self._alone():
            return backups.back_up(self.engine, name)

    def restore(self, name: str) -> int:
        with self._alone(), self._closing:
            try:
                rows = backups.restore(self.engine, self.count.settler, name)
            finally:
                self.count.nudge()
        self.caretaker.wake()
        return rows

    def signoz_copier(self) -> Copier:
        return Copier(self.engine, new_name(), self.count.nudge, lambda: self.count.config.attributes)

    def close(self) -> None:
        self.writer.close()
        self.count.close()
        self.caretaker.close()

    @contextmanager
    def _alone(self) -> Iterator[None]:
        busy = Unavailable(
            "A verification, erasure, backup or restore is running; try again when it ends.", code="busy"
        )
        if not self._administering.acquire(blocking=False):
            raise busy
        try:
            if self.verification and self.verification.running:
                raise busy
            yield
        finally:
            self._administering.release()
