"""Runs the graders' queries first come, first served, so that slow ones cannot starve the rest."""

import threading
from concurrent.futures import ThreadPoolExecutor

from truecount_queries.errors import Unavailable
from truecount_queries.graders.query import Run
from truecount_queries.reports.audit.auditor import MAX_AT_ONCE, Reach, Table


class Turns:
    def __init__(self, run: Run) -> None:
        self._run = run
        self._pool = ThreadPoolExecutor(MAX_AT_ONCE, "grader query")

    def until(self, stopping: threading.Event) -> Run:
        """Returns a way to run queries that begins none once `stopping` is set."""

        def in_turn(sql: str, reach: Reach) -> Table:
            if stopping.is_set():
                raise Unavailable("The grader was stopped.")
            return self._run(sql, reach)

        return lambda sql, reach: self._pool.submit(in_turn, sql, reach).result()

    def close(self) -> None:
        self._pool.shutdown()
