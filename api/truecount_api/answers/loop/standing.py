"""Where each candidate stands, read from the log of reviews and the registered cases."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from truecount_api.answers.envelope import Row, run
from truecount_api.answers.loop.parameters import online
from truecount_api.answers.loop.shapes import Status
from truecount_api.server.service import Service
from truecount_queries.reports.loop.ledgers import Review


@dataclass
class Standing:
    dismissed: bool = False
    fixed_at: int | None = None
    by_revision: bool = False  # the fix came with a revision, and earlier ones may run beside it for a while
    retired_at: int = 0  # the cases from before then are given up
    factors: dict[str, float] = field(default_factory=dict)
    promotions: list[Review] = field(default_factory=list)
    cases: set[str] = field(default_factory=set)
    merged: list[str] = field(default_factory=list)


class Standings:
    def __init__(self, service: Service) -> None:
        self.reviews = service.store.reviews.read()
        self.registered = service.store.registry.read()
        self.fingerprints: dict[str, str] = {}  # each with its case. One that was edited has two
        self._service = service
        self._revisions: dict[str, list[Row]] = {}
        self._into: dict[str, str] = {}
        self._of: defaultdict[str, Standing] = defaultdict(Standing)
        for review in self.reviews:
            self._apply(review)
        for candidate in self._into:
            self._of[self.taken_in_by(candidate)].merged.append(candidate)
        for review in self.reviews:
            if review.action == "promote":
                self._of[self.taken_in_by(review.candidate)].promotions.append(review)
                for case in review.detail["cases"]:
                    self._add(review.candidate, case["id"], case["fingerprint"], review.time)
        for its in reversed(self.registered):
            self._add(its.candidate, its.id, its.fingerprint, its.last)

    def status(self, cluster: Row) -> Status:
        """Of a row of the query `clusters`."""
        standing = self.of(cluster["candidate"])
        if standing.dismissed:
            return "dismissed"
        if standing.fixed_at is None:
            return "promoted" if standing.cases else "open"
        if cluster["last_ns"] < standing.fixed_at:
            return "fixed"
        # An earlier revision's failure is a return only if nothing later has run since: a rollback.
        unfixed, failures = self.unfixed(cluster), cluster["last_by_revision"]
        since = (
            row["last_ns"] for row in self.revisions(cluster["type"]) if row["agent_revision"] not in unfixed
        )
        returned = any(
            time >= standing.fixed_at for revision, time in failures.items() if revision not in unfixed
        )
        return "reopened" if returned or cluster["last_ns"] > max(since, default=0) else "fixed"

    def unfixed(self, cluster: Row) -> list[str]:
        """The revisions from before the one that brought its fix."""
        standing = self.of(cluster["candidate"])
        known = self.revisions(cluster["type"]) if standing.by_revision else []
        return [row["agent_revision"] for row in known if row["first_ns"] < (standing.fixed_at or 0)]

    def revisions(self, decision_type: str) -> list[Row]:
        if decision_type not in self._revisions:
            bound = online() | {"decision_type": [decision_type]}
            self._revisions[decision_type] = run(self._service, "revisions", bound)
        return self._revisions[decision_type]

    def of(self, candidate: str) -> Standing:
        return self._of.get(candidate) or Standing()

    def reviewed(self) -> list[str]:
        return sorted(self._of.keys() - self._into.keys())

    def taken_in_by(self, candidate: str) -> str:
        while candidate in self._into:
            candidate = self._into[candidate]
        return candidate

    def merges(self) -> dict[str, Any]:
        """As the queries take them."""
        return {"merged": list(self._into), "into": list(map(self.taken_in_by, self._into))}

    def _add(self, candidate: str, case: str, fingerprint: str, time: int) -> None:
        standing = self._of[self.taken_in_by(candidate)] if candidate else Standing()
        if time > standing.retired_at:
            standing.cases.add(case)
            self.fingerprints[fingerprint] = case

    def _apply(self, review: Review) -> None:
        standing = self._of[review.candidate]
        match review.action:
            # Two instances may each have taken one half of a circle.
            case "merge" if self.taken_in_by(review.detail["into"]) != review.candidate:
                self._into.setdefault(review.candidate, review.detail["into"])
            case "override":
                standing.factors = standing.factors | review.detail if review.detail else {}
            case "dismiss":
                standing.dismissed = True
            case "fixed":
                standing.dismissed, standing.fixed_at = False, review.detail["time_ns"]
                standing.by_revision = "agent_revision" in review.detail
            case "promote":
                standing.dismissed = False
            case "reopen":
                if not (standing.dismissed or standing.fixed_at or review.candidate in self._into):
                    standing.retired_at = review.time
                standing.dismissed, standing.fixed_at = False, None
                self._into.pop(review.candidate, None)
