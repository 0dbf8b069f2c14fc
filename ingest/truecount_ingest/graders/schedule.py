"""Runs the graders in the instance that settles, each on a thread, so that none holds up another."""

import logging
import threading
import time
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from truecount_ingest.graders.grading import Grading
from truecount_ingest.graders.retiring import Retiring
from truecount_ingest.graders.runner import RETRY_SECONDS, Runner
from truecount_ingest.graders.turns import Turns
from truecount_queries.clickhouse.engine import report
from truecount_queries.config import SqlGrader
from truecount_queries.graders import progress
from truecount_queries.graders.progress import GraderProgress
from truecount_queries.reports.audit.auditor import Auditor
from truecount_queries.store import Store

log = logging.getLogger(__name__)

LOOK_SECONDS = 1.0
PROMPT_SECONDS = 5.0  # for this long after a change, answers wait for the graders


class Standing(NamedTuple):
    grader: SqlGrader
    progress: GraderProgress
    error: str | None  # known only where it ran. It may quote content

    @property
    def is_reading_history(self) -> bool:
        return not (self.progress.is_caught_up or self.progress.failure)

    @property
    def never_fails(self) -> bool:
        results = self.progress.results
        return self.progress.is_caught_up and "correct" in results and "incorrect" not in results


class Schedule:
    def __init__(self, store: Store, *, with_signoz: bool) -> None:
        self.is_failing = False  # to retire old grades, or to read how far the graders are
        self._store = store
        self._with_signoz = with_signoz
        self._turns = Turns(Auditor(store.engine).run)  # its own auditor, so that audits never wait for it
        self._runners: dict[SqlGrader, Runner] = {}
        self._stopped: list[Runner] = []
        self._advanced = threading.Condition()
        self._wake, self._stop = threading.Event(), threading.Event()
        self._progress = progress.stored(store.engine) if self._graders else {}
        self._retiring = Retiring(store, _ids(self._graders), self._stop)
        self._changed_at = _ids(self._graders), time.monotonic()
        self._thread = threading.Thread(target=self._run, name="graders", daemon=True)
        self._thread.start()

    @property
    def is_retiring(self) -> bool:
        return not self._retiring.is_done(_ids(self._graders))

    def standings(self) -> list[Standing]:
        return [
            Standing(grader, runner.progress, runner.error)
            if (runner := self._runners.get(grader))
            else Standing(grader, self._progress.get(grader.id, GraderProgress()), None)
            for grader in self._graders
        ]

    def grading(self, grader: SqlGrader, stopping: threading.Event | None = None) -> Grading:
        run = self._turns.until(stopping or self._stop)
        return Grading(self._store, run, grader, with_signoz=self._with_signoz)

    def wait(self, seconds: float) -> None:
        """Gives new and changed graders a moment to cover history, which on a small store is enough."""

        def is_done() -> bool:
            return not (self.is_retiring or any(its.is_reading_history for its in self.standings()))

        if not is_done():
            self._wake.set()
            with self._advanced:
                self._advanced.wait_for(
                    is_done, min(seconds, self._last_change() + PROMPT_SECONDS - time.monotonic())
                )

    def close(self) -> None:
        self._stop.set()
        self._wake.set()
        self._thread.join()
        for runner in self._runners.values():
            runner.stop()
        for runner in (*self._runners.values(), *self._stopped):
            runner.join()
        self._turns.close()

    @property
    def _graders(self) -> Sequence[SqlGrader]:
        return self._store.count.config.graders

    def _last_change(self) -> float:
        if self._changed_at[0] != (ids := _ids(self._graders)):
            self._changed_at = ids, time.monotonic()
        return self._changed_at[1]

    def _run(self) -> None:
        while not self._stop.is_set():
            self._wake.clear()
            try:
                self._last_change()
                self._look()
                self.is_failing = False
            except Exception as error:
                if not self.is_failing:
                    report(
                        log, "The graders cannot be brought up to date, and that will be tried again", error
                    )
                self.is_failing = True
            self._notify()
            (self._stop if self.is_failing else self._wake).wait(
                RETRY_SECONDS if self.is_failing else LOOK_SECONDS
            )

    def _look(self) -> None:
        graders = self._graders
        to_run = graders if self._store.count.settler else ()
        for grader in [its for its in self._runners if its not in to_run]:
            self._runners[grader].stop()
            self._progress[grader.id] = self._runners[grader].progress
            self._stopped = [*filter(Runner.is_alive, self._stopped), self._runners.pop(grader)]
        self._retiring.catch_up(_ids(graders))
        if idle := [its for its in graders if its not in self._runners]:
            self._progress = progress.stored(self._store.engine)
        if to_run and self._retiring.is_done(_ids(graders)):
            for grader in idle:
                known = self._progress.get(grader.id, GraderProgress())
                self._runners[grader] = Runner(
                    self._store, partial(self.grading, grader), known, self._notify
                )

    def _notify(self) -> None:
        with self._advanced:
            self._advanced.notify_all()


def _ids(graders: Sequence[SqlGrader]) -> frozenset[str]:
    return frozenset(grader.id for grader in graders)
