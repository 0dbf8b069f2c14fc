"""A run: some cases in one layer, from the first check to the artifact and the traces."""

import json
import secrets
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import httpx

from truecount import results
from truecount.arguments import amount, invalid
from truecount.client.connection import Connection
from truecount.suite import contracts, grading, loading, users
from truecount.suite.cases import Case, digest, file_name, fingerprint, refuse
from truecount.suite.interface import Suite
from truecount.suite.journal import VERSION, Entry, Journal
from truecount.suite.schedule import Schedule
from truecount.suite.settings import Limits, Setup, is_url
from truecount.suite.workers import Worker

FOLDER = Path("truecount-runs")
CASES_PER_REQUEST = 2000
_CHECKS = {"contract": "contract", "regression": "component", "interactive": "task"}
_TIMED = ("calls", "start", "end", "spent_usd")


def new_name(layer: str) -> str:
    return f"{layer}-{datetime.now(UTC):%Y%m%d-%H%M%S}-{secrets.token_hex(2)}"


@dataclass(frozen=True)
class Finished:
    artifact: dict[str, Any]
    path: Path
    lost_usd: float  # on trials that were cut short
    trials: list[results.Trial]
    registrations: list[dict[str, str]]

    def send(self, connection: Connection) -> None:
        """Doing it again changes no figure."""
        results.send(connection, "truecount-run", self.trials)
        for start in range(0, len(self.registrations), CASES_PER_REQUEST):
            body = {
                "run": self.artifact["run"],
                "cases": self.registrations[start : start + CASES_PER_REQUEST],
            }
            if (response := connection.request("POST", "/api/v1/cases", json=body)).status_code != 200:
                raise connection.failure(response)


class Run:
    """Making one checks all that can be checked before anything is spent."""

    def __init__(self, name: str, cases: Sequence[Case], setup: Setup) -> None:
        _check(setup)
        self.name = name
        self._setup = setup
        self._suite = suite = loading.suite_at(setup.suite)
        self._with_state = setup.layer == "interactive" and bool(setup.sandbox or suite.environment)
        refuse([mistake for case in cases for mistake in contracts.unknown_names(case, suite)])
        reasons = {
            case.id: grading.why_not(case, suite, setup.layer, with_state=self._with_state) for case in cases
        }
        self._skipped = {case: reason for case, reason in reasons.items() if reason}
        self._cases = {case.id: case for case in cases if case.id not in self._skipped}
        if setup.layer != "contract":
            refuse(
                [mistake for case in self._cases.values() for mistake in contracts.self_tests(case, suite)]
            )
        if not self._cases:
            refuse([f"{case} cannot run in this layer: {reason}." for case, reason in self._skipped.items()])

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
        # Round by round, so that a run which is cut short has tried every case alike.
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
            return self._finish(journal, plan, len(planned), schedule.stopped)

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

    def _finish(self, journal: Journal, plan: Entry, planned: int, stopped: str | None) -> Finished:
        found = journal.results
        outcomes = Counter(grading.outcome_of(result["faults"]) for result in found)
        costs = [result["cost_usd"] for result in found]
        artifact = {
            "version": VERSION,
            "run": self.name,
            "layer": self._setup.layer,
            "evaluation": grading.EVALUATIONS[self._setup.layer],
            "stopped": stopped if len(found) < planned else None,
            "summary": {
                "planned": planned,
                "passed": outcomes["passed"],
                "failed": outcomes["failed"],
                "errors": outcomes["error"],
                "kinds": dict(sorted(Counter(r["faults"][0][0] for r in found if r["faults"]).items())),
                "spend_usd": round(sum(result["spent_usd"] for result in found), 12),
                "unpriced": costs.count(None),
            },
            **plan,
            "skipped": self._skipped,
            "trials": [
                {"outcome": grading.outcome_of(result["faults"])}
                | {name: value for name, value in result.items() if name not in _TIMED}
                for result in found
            ],
        }
        path = journal.folder / "run.json"
        draft = path.with_suffix(".tmp")
        draft.write_text(json.dumps(artifact, indent=1) + "\n")
        draft.replace(path)
        spent = sum(entry["spent"] or 0 for entry in journal.entries if "spent" in entry)
        lost = round(spent - sum(result["spent_usd"] for result in found), 9)
        trials = [self._trial(result, journal.origin, plan["revisions"]) for result in found]
        return Finished(artifact, path, lost, trials, list(self._registrations(plan)))

    def _trial(self, result: Entry, origin: str, revisions: dict[str, str | None]) -> results.Trial:
        data, layer, faults = self._cases[result["case"]].data, self._setup.layer, result["faults"]
        outcome, kind = grading.outcome_of(faults), faults[0][0] if faults else None
        score = results.Score(
            name=grading.EVALUATIONS[layer],
            value=None if outcome == "error" else float(outcome == "passed"),
            error=kind if outcome == "error" else None,
            source="math",
            grader="truecount",
            revision=revisions["grader"],
            reason=kind,
        )
        described = {f"truecount.label.{name}": str(value) for name, value in data.get("labels", {}).items()}
        described |= {
            f"truecount.revision.{name}": its for name, its in revisions.items() if its and name != "grader"
        }
        return results.Trial(
            origin=origin,
            run=self.name,
            case=result["case"],
            trial=str(result["trial"]),
            layer=layer,
            decision_type=data.get("decision_type", "case"),
            start=result["start"],
            end=result["end"],
            calls=[results.Call(**call) for call in result["calls"]],
            tools=[(action["tool"], action["error"] is not None) for action in result.get("actions", ())],
            scores=[score],
            crashed=kind in grading.CRASHES,
            cost_usd=0.0 if layer == "contract" else None,
            more=described
            | {
                "truecount.label.check": _CHECKS[layer],
                "augmentloop.decision.difficulty": data.get("difficulty"),
            },
        )

    def _registrations(self, plan: Entry) -> Iterator[dict[str, str]]:
        for case, planned in zip(self._cases.values(), plan["cases"], strict=True):
            yield {
                "id": case.id,
                "fingerprint": fingerprint(case.data),
                "expectations": digest(case.expected),
                "candidate": case.data.get("origin", {}).get("candidate", "")[:200],
                "reviewed": case.data.get("reviewed", ""),
                "grader_revision": planned["grader"],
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
