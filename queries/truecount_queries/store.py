"""The store as the rest of the service sees it: rows go in, and settled answers come out."""

import secrets
import threading
import time
from collections.abc import Sequence
from concurrent.futures import Future
from typing import Any

from truecount_queries.audit.auditor import Auditor
from truecount_queries.catalogue import Query
from truecount_queries.config import Config
from truecount_queries.engine import Engine, Parameters
from truecount_queries.errors import Unavailable
from truecount_queries.migrate import migrate
from truecount_queries.raw import RawLog, RawSpan
from truecount_queries.settling import rehearsal
from truecount_queries.settling.count import Count
from truecount_queries.settling.verification import Verification
from truecount_queries.signoz.copier import Copier
from truecount_queries.writer import Writer


class Store:
    def __init__(self, engine: Engine, config: Config) -> None:
        migrate(engine)
        # Sorting by start keeps one process's batches behind the last one's.
        name = f"{int(time.time()):x}{secrets.token_hex(3)}"
        self.engine = engine
        self.count = Count(engine, config)
        self._writer = Writer(engine, name, self.count.nudge)
        self.auditor = Auditor(engine)
        self.verification: Verification | None = None
        self._name = name
        self._one_at_a_time = threading.Lock()

    def submit(self, spans: Sequence[RawSpan] = (), logs: Sequence[RawLog] = ()) -> Future[None]:
        return self._writer.submit(spans, logs)

    def ask(self, query: Query, bound: Parameters) -> list[dict[str, Any]]:
        return self.engine.rows(query.tailored(bound), bound)

    def matching(self, logs: Sequence[RawLog]) -> set[int]:
        """Which of these grades would be about a decision. Nothing is stored."""
        return rehearsal.matching(self.engine, self.count.lead(), logs)

    def stamp(self, digest: str) -> int:
        """When the file with this digest was first uploaded, which is now if it never was."""
        with self._one_at_a_time:
            self.engine.run(
                "INSERT INTO uploads SELECT {digest:String}, greatest(toUInt64({now:UInt64}), max(stamp) + 1)"
                " FROM uploads HAVING countIf(digest = {digest:String}) = 0",
                {"digest": digest, "now": time.time_ns()},
            )
            sql = "SELECT min(stamp) AS first FROM uploads WHERE digest = {digest:String}"
            return int(self.engine.rows(sql, {"digest": digest})[0]["first"])

    def verify(self, start: int, end: int) -> None:
        with self._one_at_a_time:
            if self.verification and self.verification.running:
                raise Unavailable(
                    "A verification is running already; try again when it ends.", code="overloaded"
                )
            settler = self.count.lead()
            self.verification = Verification(start, end, settler.status.progress.rows)
            self.verification.begin(self.engine, settler)

    def signoz_copier(self) -> Copier:
        return Copier(self.engine, f"{self._name}_pull", self.count.nudge)

    def close(self) -> None:
        self._writer.close()
        self.count.close()
