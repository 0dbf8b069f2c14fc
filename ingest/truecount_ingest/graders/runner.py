"""Runs one grader again and again, on a thread of its own."""

import logging
import threading
import time
from collections.abc import Callable

from msgspec.structs import replace

from truecount_ingest.graders.grading import Grading, Recounting
from truecount_queries.clickhouse.engine import report
from truecount_queries.errors import Invalid, Problem, TooLarge
from truecount_queries.graders import progress
from truecount_queries.graders.progress import GraderProgress
from truecount_queries.intake.raw import RawLog, encoded
from truecount_queries.store import Store

log = logging.getLogger(__name__)

RECOUNT_SECONDS = 1.0  # between tries while history is recounted
RETRY_SECONDS = 10.0  # after a fault that is not the query's
RECORDS_AT_ONCE = 20_000


class Runner(threading.Thread):
    def __init__(
        self,
        store: Store,
        grading: Callable[[threading.Event], Grading],
        known: GraderProgress,
        notify: Callable[[], None],
    ) -> None:
        self._storing, self._stopping = threading.Lock(), threading.Event()
        self._store, self._grading, self._notify = store, grading(self._stopping), notify
        super().__init__(name=f"grader {self._grading.grader.name}", daemon=True)
        self.progress = known
        self.error: str | None = None
        self.start()

    def stop(self) -> None:
        """A query may still be running when this returns, but it begins no other and stores nothing."""
        with self._storing:
            self._stopping.set()

    def run(self) -> None:
        every = self._grading.grader.every.total_seconds()
        while not self._stopping.is_set():
            pause = every
            try:
                self._grade()
            except Recounting:
                pause = min(every, RECOUNT_SECONDS)
            except Exception as error:
                with self._storing:
                    if not self._stopping.is_set():  # or it would overwrite its successor's progress
                        self._fail(error)
                pause = every if isinstance(error, Invalid | TooLarge) else min(every, RETRY_SECONDS)
            self._stopping.wait(pause)

    def _grade(self) -> None:
        for step in self._grading.steps(self.progress):
            with self._storing:
                if self._stopping.is_set():
                    return
                submit(self._store, step.records)
                self._note(step.progress, None)

    def _fail(self, error: Exception) -> None:
        name = self._grading.grader.name
        code, message = (
            (error.code, str(error)) if isinstance(error, Problem) else (Problem.code, "See the log.")
        )
        if code != self.progress.failure and isinstance(error, Invalid | TooLarge):
            log.error("The grader %s failed (%s); `truecount graders test %s` says why.", name, code, name)
        elif code != self.progress.failure:
            report(log, f"The grader {name} failed, and will be tried again", error)
        try:
            self._note(replace(self.progress, failure=code), message)
        except Problem:
            log.debug("The store is down too, so only this instance knows of the failure.")

    def _note(self, now: GraderProgress, error: str | None) -> None:
        self.progress, self.error = replace(now, ran_at=time.time_ns()), error
        self._notify()
        progress.store(self._store.engine, self._grading.grader.id, self.progress)


def submit(store: Store, records: list[RawLog]) -> None:
    for start in range(0, len(records), RECORDS_AT_ONCE):
        store.submit(logs=encoded(records[start : start + RECORDS_AT_ONCE])).result()
