"""Plays a run's remaining trials, several at once, within its limits of money and time."""

import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import asdict
from queue import Empty, SimpleQueue
from typing import Any, Literal

from truecount.suite import grading
from truecount.suite.cases.case_files import Case
from truecount.suite.expectations import Fault
from truecount.suite.interface import Suite
from truecount.suite.journal import Entry, Journal
from truecount.suite.playing.episode import Event
from truecount.suite.playing.refusals import Refusal
from truecount.suite.playing.workers import StoppedError, Worker
from truecount.suite.settings import Limits, Setup

Stop = Literal["budget", "unpriced", "time_limit", "refused", "interrupted"]
MAX_UNSERVED = 10  # the run stops after this many trials in a row that a provider did not serve


class Schedule:
    def __init__(
        self, setup: Setup, limits: Limits, suite: Suite, journal: Journal, on_result: Callable[[], None]
    ) -> None:
        self.stopped: Stop | None = None
        self.refusal: str | None = None
        self._setup = setup
        self._limits = limits
        self._suite = suite
        self._journal = journal
        self._on_result = on_result
        self._began = time.monotonic()
        self._changed = threading.Condition()
        self._to_grade: SimpleQueue[tuple[Case, list[Event], Future[Any]]] = SimpleQueue()
        self._playing = 0
        self._in_doubt = 0  # playing trials that wait to learn whether the provider takes any request
        self._unserved = 0
        self._spent = journal.spent
        self._dearest = max((result["spent_usd"] for result in journal.results), default=None)
        self._workers: list[Worker] = []

    def play(self, trials: Sequence[tuple[Case, int]], first: Worker) -> None:
        # A sandbox may hold only one state, so by default its trials run one at a time.
        size = min(self._limits.concurrency or (1 if self._setup.sandbox else 4), len(trials))
        self._workers = [first, *(Worker(self._setup) for _ in range(size - 1))]
        left = deque(trials)
        with ThreadPoolExecutor(len(self._workers)) as pool:
            jobs = [pool.submit(self._work, worker, left) for worker in self._workers]
            try:
                self._grade_until_done(jobs)
            except BaseException:
                self._abort("interrupted")
                raise

    def _grade_until_done(self, jobs: Sequence[Future[None]]) -> None:
        """Grades on the caller's thread, where a grader can be timed out and need not be thread-safe."""
        while sum(job.done() and not job.result() for job in jobs) < len(jobs):
            with suppress(Empty):
                case, events, graded = self._to_grade.get(timeout=0.02)
                with grading.time_limit(self._setup.timeout):
                    graded.set_result(grading.judge(case, self._suite, events))

    def _work(self, worker: Worker, left: deque[tuple[Case, int]]) -> None:
        try:
            while trial := self._next(left):
                result = self._trial(worker, *trial)
                self._journal.add({"result": result})
                with self._changed:
                    self._playing -= 1
                    self._dearest = max(self._dearest or 0, result["spent_usd"])
                    self._changed.notify_all()
                self._on_result()
        except StoppedError:
            pass
        finally:
            worker.close()

    def _next(self, left: deque[tuple[Case, int]]) -> tuple[Case, int] | None:
        """Takes the next trial, if the budget covers it and those under way at the highest cost so far."""
        budget, seconds = self._limits.budget, self._limits.time_limit
        with self._changed:
            while left and not self.stopped:
                needed = self._spent + (self._playing + 1) * (self._dearest or 0)
                unknown = self._dearest is None and self._playing
                if seconds is not None and time.monotonic() - self._began > seconds:
                    self.stopped = "time_limit"
                elif budget is None or (round(needed, 12) <= budget > self._spent and not unknown):
                    self._playing += 1
                    return left.popleft()
                elif self._playing:
                    self._changed.wait()
                else:
                    self.stopped = "budget"
            self._changed.notify_all()
        return None

    def _trial(self, worker: Worker, case: Case, number: int) -> Entry:
        seed = case.seed(self._setup.seed, number)
        start, events = time.time_ns(), []
        calls: dict[str, Event] = {}
        added: dict[str, Entry] = {}
        for event in worker.play(case.given, seed):
            events.append(event)
            if "call" in event:
                # A second span may tell more of a call that has been paid for.
                paid = calls.get(id := event["call"]["id"], {}).get("usd") or 0
                calls[id] = event
                self._spend(None if event["usd"] is None else event["usd"] - paid)
            elif "cost" in event:
                paid = added.get(id := event["cost"]["id"], {}).get("usd") or 0
                added[id] = event["cost"]
                self._spend(event["usd"] - paid)
        self._to_grade.put((case, events, graded := Future[Any]()))
        while wait([graded], timeout=0.1).not_done:
            if self.stopped == "interrupted":
                raise StoppedError
        trajectory, faults = graded.result()
        # A trial that failed before the refusal keeps its result. Otherwise a resumed run plays it again.
        if self._stop_if_refused(case, events, faults) and grading.outcome_of(faults) == "error":
            raise StoppedError
        costs = list(added.values())
        own = [event["usd"] for event in calls.values() if not event["call"]["aside"]]
        if self._limits.budget is not None and trajectory.answer and not own:
            self.stopped = self.stopped or "unpriced"  # the agent may be spending where we cannot see it
        own += [cost["usd"] for cost in costs if not cost["aside"]]
        actions = [asdict(action) for action in trajectory.actions]
        return {
            "case": case.id,
            "trial": number,
            "seed": seed,
            "faults": faults,
            "cost_usd": round(sum(own), 12) if own and None not in own else None,
            "spent_usd": round(sum(its["usd"] or 0 for its in (*calls.values(), *costs)), 12),
            "messages": trajectory.messages,
            "actions": [
                {name: action[name] for name in ("tool", "arguments", "result", "error")}
                for action in actions
            ],
            "state": trajectory.state,
            "calls": [event["call"] for event in calls.values()],
            "costs": costs,
            "start": start,
            "end": time.time_ns(),
        }

    def _stop_if_refused(self, case: Case, events: list[Event], faults: Sequence[Fault]) -> bool:
        refused = dict(Refusal(*event["refused"]) for event in events if "refused" in event)
        unserved = dict(faults).get("provider_error") or dict(faults).get("user_error")
        with self._changed:
            # A content filter depends on the case, so filtered trials say nothing about the next one.
            self._unserved = self._unserved + 1 if unserved and "filter" not in refused else 0
            if "account" in refused:
                why = refused["account"]
            elif "request" in refused and not self._any_is_graded():
                why = refused["request"]
            elif self._unserved >= MAX_UNSERVED:
                why = f"{MAX_UNSERVED} trials in a row were not served. {unserved}"
            else:
                return False
            # Trials under way go on, as their calls may have been paid for.
            self.stopped = self.stopped or "refused"
            self.refusal = self.refusal or f"{case.id}: {why}"
            self._changed.notify_all()
        return True

    def _any_is_graded(self) -> bool:
        """Says whether any trial was graded, which shows that a refused request is only one case's trouble.

        Refusals come back soonest, so this waits for the other trials under way.
        """

        def found() -> bool:
            return any(grading.outcome_of(result["faults"]) != "error" for result in self._journal.results)

        self._in_doubt += 1
        self._changed.wait_for(lambda: found() or self.stopped or self._in_doubt == self._playing)
        self._in_doubt -= 1
        return found()

    def _spend(self, usd: float | None) -> None:
        self._journal.add({"spent": usd})
        with self._changed:
            self._spent += usd or 0
            budget = self._limits.budget
            if budget is not None and (usd is None or round(self._spent, 12) > budget):
                self._abort("unpriced" if usd is None else "budget")

    def _abort(self, why: Stop) -> None:
        with self._changed:
            self.stopped = why if why == "interrupted" else self.stopped or why
            self._changed.notify_all()
        for worker in self._workers:
            worker.stop()
