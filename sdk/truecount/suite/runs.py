"""A run: some cases in one layer, from the first check to the last trial."""

import secrets
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path

import httpx

from truecount.arguments import amount, invalid
from truecount.suite import grading
from truecount.suite.cases import contracts
from truecount.suite.cases.case_files import Case, digest, file_name
from truecount.suite.cases.selection import select
from truecount.suite.finished import Finished
from truecount.suite.interface import Suite
from truecount.suite.journal import Entry, Journal
from truecount.suite.playing import loading, users
from truecount.suite.playing.workers import Worker
from truecount.suite.schedule import Schedule
from truecount.suite.settings import Limits, Setup, is_url

FOLDER = Path("truecount-runs")


def new_name(layer: str) -> str:
    return f"{layer}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


class Run:
    """A run of some cases. Creating it checks all that can be checked before anything is spent."""

    def __init__(self, name: str, cases: Sequence[Case], setup: Setup) -> None:
        _check(setup)
        self.name = name
        self._setup = setup
        self._suite = loading.suite_at(setup.suite)
        self._cases, self._skipped = select(cases, self._suite, setup)

    def play(
        self,
        folder: Path = FOLDER,
        limits: Limits | None = None,
        *,
        resume: bool = False,
        on_progress: Callable[[int, int], None] = lambda *_: None,
    ) -> Finished:
        setup, cases, limits = self._setup, self._cases.values(), limits or Limits()
        amount("The budget", limits.budget or 0)
        amount("The time limit", limits.time_limit or 0)
        # Every case gets its first trial before any gets a second, in case the run is cut short.
        planned = [
            (case, n)
            for n in range(1, (1 if setup.layer == "contract" else setup.trials) + 1)
            for case in cases
        ]
        with ExitStack() as stack:
            worker = stack.enter_context(closing(Worker(setup)))
            plan = self._plan(None if setup.layer == "contract" else worker.start())
            journal = stack.enter_context(
                closing(Journal(folder / file_name(self.name), plan, resume=resume))
            )
            done = {(result["case"], result["trial"]) for result in journal.results}
            left = [(case, number) for case, number in planned if (case.id, number) not in done]
            counted = iter(range(len(done) + 1, len(planned) + 1))
            schedule = Schedule(
                setup,
                limits,
                self._suite,
                journal,
                lambda: on_progress(next(counted), len(planned)),
            )
            if setup.layer == "contract":
                for case, _ in left:
                    with grading.time_limit(setup.timeout):
                        result = _checked(case, self._suite)
                    journal.add({"result": result})
                    on_progress(next(counted), len(planned))
            elif left:
                schedule.play(left, worker)
            finished = Finished(self.name, self._cases, journal)
            finished.save(self._skipped, len(planned), schedule.stopped, schedule.refusal)
            return finished

    def _plan(self, agent: str | None) -> Entry:
        setup, suite = self._setup, self._suite
        environment = setup.environment_revision or ("replay" if setup.layer == "regression" else None)
        if not (environment or setup.sandbox) and suite.environment:
            environment = loading.revision_of(suite.environment, setup.suite or "")
        played = (
            f"{setup.user_model or 'model'}-{users.MODEL_REVISION}" if setup.user else users.SCRIPTED_REVISION
        )
        cases = [
            {"id": case.id, "given": digest(case.given), "grader": grading.revision_of(case, suite)}
            for case in self._cases.values()
        ]
        # An address may hold a password, and may change from one attempt to the next.
        settings = {name: "URL" if is_url(str(value)) else value for name, value in asdict(setup).items()}
        return {
            "settings": {
                name: value for name, value in settings.items() if not name.endswith(("revision", "price"))
            },
            "revisions": {
                "agent": setup.agent_revision or agent,
                "environment": environment,
                "simulator": None if setup.layer == "contract" else played,
                "grader": digest([case["grader"] for case in cases]),
            },
            "cases": cases,
        }


def _checked(case: Case, suite: Suite) -> Entry:
    start, faults = time.time_ns(), contracts.faults(case, suite)
    free: Entry = {"cost_usd": 0.0, "spent_usd": 0.0, "calls": []}
    return {"case": case.id, "trial": 1, "faults": faults, "start": start, "end": time.time_ns()} | free


def _check(setup: Setup) -> None:
    if setup.layer not in grading.EVALUATIONS:
        raise invalid(f"The layer must be one of {', '.join(grading.EVALUATIONS)}, not {setup.layer!r}.")
    if not (1 <= setup.trials <= 1000 and 0 < setup.timeout < 10**8):
        raise invalid("Trials must be from 1 to 1,000, and the timeout some seconds above 0.")
    if bool(setup.agent) == (setup.layer == "contract"):
        raise invalid("The layers regression and interactive need an --agent, and contract takes none.")
    if (setup.sandbox or setup.user) and setup.layer != "interactive":
        raise invalid("--sandbox and --user are for the layer interactive.")
    if (setup.model and not is_url(setup.agent)) or (setup.user_model and not setup.user):
        raise invalid("--model is for an --agent that is a URL, and --user-model for a --user.")
    urls = {"--sandbox": setup.sandbox, "--user": setup.user, "--agent": is_url(setup.agent) and setup.agent}
    for flag, url in urls.items():
        try:
            if url and not (is_url(url) and httpx.URL(url).host):
                raise httpx.InvalidURL("")
        except httpx.InvalidURL:
            raise invalid(f"{flag} must be a URL such as http://127.0.0.1:8000.") from None
