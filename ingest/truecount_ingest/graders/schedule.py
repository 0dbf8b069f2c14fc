"""Runs the graders in the instance that settles, each on a thread, so that none holds up another."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from truecount_ingest.graders.grading import Grading, Recounting
from truecount_ingest.graders.turns import Turns
from truecount_queries.clickhouse.engine import report
from truecount_queries.config import SqlGrader
from truecount_queries.errors import Invalid, Problem, TooLarge
from truecount_queries.graders import progress, retirement
from truecount_queries.graders.progress import GraderProgress
from truecount_queries.intake.raw import RawLog, encoded
from truecount_queries.reports.audit.auditor import Auditor
from truecount_queries.store import Store

log = logging.getLogger(__name__)

LOOK_SECONDS = 1.0
RETRY_SECONDS = 10.0  # after a fault that is not the query's
RECORDS_AT_ONCE = 20_000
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
        self._runners: dict[SqlGrader, _Runner] = {}
        self._stopped: list[_Runner] = []
        self._progress = progress.stored(store.engine)
        # The graders whose grades count, if that is known.
        self._counting = self._ids() if retirement.is_done(store.engine, self._ids()) else None
        self._seen: tuple[object, ...] = ()
        self._changed_at = self._ids(), time.monotonic()
        self._advanced = threading.Condition()
        self._wake, self._stop = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._run, name="graders", daemon=True)
        self._thread.start()

    @property
    def is_retiring(self) -> bool:
        return self._counting != self._ids()

    def standings(self) -> list[Standing]:
        return [
            Standing(grader, runner.progress, runner.error)
            if (runner := self._runners.get(grader))
            else Standing(grader, self._progress.get(grader.id, GraderProgress()), None)
            for grader in self._store.count.config.graders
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

    def _ids(self) -> frozenset[str]:
        return frozenset(grader.id for grader in self._store.count.config.graders)

    def _last_change(self) -> float:
        if self._changed_at[0] != (ids := self._ids()):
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
        count, engine = self._store.count, self._store.engine
        graders, settler = count.config.graders, count.settler
        ids = frozenset(grader.id for grader in graders)
        for grader in [its for its in self._runners if not settler or its not in graders]:
            self._runners[grader].stop()
            self._progress[grader.id] = self._runners[grader].progress
            self._stopped = [*filter(_Runner.is_alive, self._stopped), self._runners.pop(grader)]
        if not settler:
            if graders or self.is_retiring:
                self._progress = progress.stored(engine)
                self._counting = ids if retirement.is_done(engine, ids) else None
            return
        # A restore, which may bring any grader's grades, shows as new writers.
        seen = settler, ids, len(count.status.progress.counted.cursor)
        if seen != self._seen:
            if not retirement.is_done(engine, ids) and not self._retire(ids):
                return
            self._progress, self._counting, self._seen = progress.stored(engine), ids, seen
        for grader in graders:
            if grader not in self._runners:
                known = self._progress.get(grader.id, GraderProgress())
                self._runners[grader] = _Runner(
                    self._store, partial(self.grading, grader), known, self._notify
                )

    def _retire(self, ids: frozenset[str]) -> bool:
        self._counting = None
        for records in retirement.records(self._store.engine, ids):
            if self._stop.is_set():
                return False
            _store(self._store, records)
            self._store.count.wait(RETRY_SECONDS)  # so that senders are not kept behind a long backlog
        return True

    def _notify(self) -> None:
        with self._advanced:
            self._advanced.notify_all()


class _Runner(threading.Thread):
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
                pause = min(every, LOOK_SECONDS)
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
                _store(self._store, step.records)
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


def _store(store: Store, records: list[RawLog]) -> None:
    for start in range(0, len(records), RECORDS_AT_ONCE):
        store.submit(logs=encoded(records[start : start + RECORDS_AT_ONCE])).result()
