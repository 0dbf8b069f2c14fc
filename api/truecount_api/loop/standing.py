"""Where each candidate stands, read from the log of reviews and the registered cases."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from truecount.loop import Status
from truecount_api.service import Service
from truecount_queries.loop.ledgers import Review


@dataclass
class Standing:
    dismissed: bool = False
    fixed_at: int | None = None
    factors: dict[str, float] = field(default_factory=dict)
    promotions: list[Review] = field(default_factory=list)
    cases: set[str] = field(default_factory=set)
    merged: list[str] = field(default_factory=list)

    def status(self, last_failure: int | None) -> Status:
        if self.dismissed:
            return "dismissed"
        if self.fixed_at is None:
            return "promoted" if self.cases else "open"
        return "reopened" if last_failure is not None and last_failure >= self.fixed_at else "fixed"


class Standings:
    def __init__(self, service: Service) -> None:
        self.reviews = service.store.reviews.read()
        self.registered = service.store.registry.read()
        self._into: dict[str, str] = {}
        self._of: defaultdict[str, Standing] = defaultdict(Standing)
        for review in self.reviews:
            self._apply(review)
        for candidate in self._into:
            self._of[self.taken_in_by(candidate)].merged.append(candidate)
        for review in self.reviews:
            if review.action == "promote":
                standing = self._of[self.taken_in_by(review.candidate)]
                standing.promotions.append(review)
                standing.cases.update(case["id"] for case in review.detail["cases"])
        for case in self.registered:
            if case.candidate:
                self._of[self.taken_in_by(case.candidate)].cases.add(case.id)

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
            case "promote":
                standing.dismissed = False
            case "reopen":
                standing.dismissed, standing.fixed_at = False, None
                self._into.pop(review.candidate, None)
