"""What a run leaves: its artifact, and what it tells the service."""

import json
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from truecount.client.connection import Connection
from truecount.suite import grading, results
from truecount.suite.cases.case_files import Case, digest, fingerprint
from truecount.suite.journal import VERSION, Entry, Journal

CASES_PER_REQUEST = 2000
_NOT_IN_THE_ARTIFACT = ("calls", "costs", "start", "end", "spent_usd")


class Finished:
    def __init__(self, name: str, cases: Mapping[str, Case], journal: Journal) -> None:
        self.path = journal.folder / "run.json"
        self.artifact: dict[str, Any] = {}
        self._name = name
        self._cases = cases
        self._origin, self._plan, self._results = journal.origin, journal.plan, journal.results
        self._layer = self._plan["settings"]["layer"]
        self._spend = round(sum(result["spent_usd"] for result in self._results), 12)
        self.lost_usd = round(journal.spent - self._spend, 9)  # spent on trials that were cut short

    def save(
        self, skipped: Mapping[str, str], planned: int, stopped: str | None, refusal: str | None
    ) -> None:
        trials = [
            {"outcome": grading.outcome_of(result["faults"])}
            | {name: value for name, value in result.items() if name not in _NOT_IN_THE_ARTIFACT}
            for result in self._results
        ]
        outcomes = Counter(trial["outcome"] for trial in trials)
        kinds = Counter(result["faults"][0][0] for result in self._results if result["faults"])
        self.artifact = {
            "version": VERSION,
            "run": self._name,
            "layer": self._layer,
            "evaluation": grading.EVALUATIONS[self._layer],
            "stopped": stopped,
            "refusal": refusal,
            "summary": {
                "planned": planned,
                "passed": outcomes["passed"],
                "failed": outcomes["failed"],
                "errors": outcomes["error"],
                "kinds": dict(sorted(kinds.items())),
                "spend_usd": self._spend,
                "unpriced": sum(trial["cost_usd"] is None for trial in trials),
            },
            **self._plan,
            "skipped": skipped,
            "trials": trials,
        }
        draft = self.path.with_suffix(".tmp")
        draft.write_text(json.dumps(self.artifact, indent=1) + "\n")
        draft.replace(self.path)

    def send(self, connection: Connection) -> None:
        """Sends the results and registers the cases. Sending again changes no figure."""
        results.send(connection, "truecount-run", map(self._trial, self._results))
        cases = list(self._registrations())
        for start in range(0, len(cases), CASES_PER_REQUEST):
            body = {"run": self._name, "cases": cases[start : start + CASES_PER_REQUEST]}
            if (response := connection.request("POST", "/api/v1/cases", json=body)).status_code != 200:
                raise connection.failure(response)

    def _trial(self, result: Entry) -> results.Trial:
        data, faults, revisions = self._cases[result["case"]].data, result["faults"], self._plan["revisions"]
        score = grading.score_of(faults, self._layer, revisions["grader"])
        labels = data.get("labels", {})
        return results.Trial(
            origin=self._origin,
            run=self._name,
            case=result["case"],
            trial=str(result["trial"]),
            layer=self._layer,
            decision_type=data.get("decision_type", "case"),
            start=result["start"],
            end=result["end"],
            calls=[results.Call(**call) for call in result["calls"]],
            costs=[results.Cost(**cost) for cost in result.get("costs", ())],
            tools=[(action["tool"], action["error"] is not None) for action in result.get("actions", ())],
            scores=[score],
            crashed=score.reason in grading.CRASHES,
            cost_usd=0.0 if self._layer == "contract" else None,
            more={
                "augmentloop.decision.difficulty": data.get("difficulty"),
                **{f"truecount.label.{name}": str(value) for name, value in labels.items()},
                **{f"truecount.revision.{name}": its for name, its in revisions.items() if name != "grader"},
            },
        )

    def _registrations(self) -> Iterator[dict[str, str]]:
        for planned in self._plan["cases"]:
            case = self._cases[planned["id"]]
            yield {
                "id": case.id,
                "fingerprint": fingerprint(case.data),
                "expectations": digest(case.expected),
                "candidate": case.data.get("origin", {}).get("candidate", "")[:200],
                "reviewed": case.data.get("reviewed", ""),
                "given": planned["given"],
                "grader_revision": planned["grader"],
            }
