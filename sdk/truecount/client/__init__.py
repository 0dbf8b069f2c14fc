"""A typed client for the service's REST API."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, Self, Unpack
from urllib.parse import quote

from truecount import advice, answers
from truecount import loop as looping
from truecount.arguments import invalid, text
from truecount.cascades import Cascades
from truecount.client import filters as takes
from truecount.client.answer import Answer
from truecount.client.connection import TIMEOUT_SECONDS, Connection, json_of
from truecount.price_updates import PriceUpdate

__all__ = ["Answer", "Client"]

_PAGE_SIZE = 1000
_PATIENCE = (10, 86_400)  # seconds to connect, and to wait for work that reads the whole store
_CONTENT_TYPES = {
    ".csv": "text/csv",
    ".txt": "text/csv",
    ".tsv": "text/tab-separated-values",
    ".jsonl": "application/x-ndjson",
    ".ndjson": "application/x-ndjson",
}


class Client:
    """Asks the service at `url`, else TRUECOUNT_URL or the local one. Failures raise `TruecountError`."""

    def __init__(
        self, url: str | None = None, *, token: str | None = None, timeout: float = TIMEOUT_SECONDS
    ) -> None:
        self._connection = Connection(url, token, timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def headline(self, **filters: Unpack[takes.HeadlineFilters]) -> Answer[answers.Headline]:
        """What a correct decision costs, wrong answers' spend included."""
        return self._ask("GET", "headline", filters)

    def breakdown(self, **filters: Unpack[takes.BreakdownFilters]) -> Answer[answers.Breakdown]:
        """The headline for each combination of the keys in `by`."""
        return self._ask("GET", "breakdown", filters)

    def correction(self, **filters: Unpack[takes.HeadlineFilters]) -> Answer[answers.Correction]:
        """The flattering figure beside the true one."""
        return self._ask("GET", "correction", filters)

    def agreement(self, **filters: Unpack[takes.AgreementFilters]) -> Answer[answers.Agreement]:
        """Which of the sources `a` and `b` calls a decision correct, among those that both have graded."""
        return self._ask("GET", "agreement", filters)

    def spend(self, **filters: Unpack[takes.SpendFilters]) -> Answer[answers.Spend]:
        """Every call and dollar, once."""
        return self._ask("GET", "spend", filters)

    def decisions(self, **filters: Unpack[takes.DecisionsFilters]) -> Answer[answers.Decisions]:
        """A page of decisions, latest first."""
        return self._ask("GET", "decisions", filters)

    def decision_pages(
        self, **filters: Unpack[takes.DecisionsFilters]
    ) -> Iterator[Answer[answers.Decisions]]:
        """Every page of decisions, each fetched when it is needed."""
        if filters.get("limit") is None:
            filters["limit"] = _PAGE_SIZE
        while True:
            page = self.decisions(**filters)
            yield page
            if page.data["next"] is None:
                return
            filters["cursor"] = page.data["next"]
            # A period such as "7d" must not move between pages.
            period = page.query["parameters"]
            filters["from_"], filters["to"] = period["from"], period["to"]

    def decision(self, id: str, **options: Unpack[takes.Versioned]) -> Answer[answers.DecisionDetail]:
        """One decision, by its id, a response id, a key or a conversation: its calls, costs and grades."""
        return self._ask("GET", f"decisions/{_segment('id', id)}", options)

    def trace(self, id: str, **options: Unpack[takes.Versioned]) -> Answer[answers.Trace]:
        """A trace's spans, with no content."""
        return self._ask("GET", f"traces/{_segment('id', id)}", options)

    def trials(self, **filters: Unpack[takes.TrialsFilters]) -> Answer[advice.Trials]:
        """pass@k and pass^k over repeated trials of cases."""
        return self._ask("GET", "trials", filters)

    def compare(
        self, baseline: str, candidate: str, *, by: str | None = None, **filters: Unpack[takes.CompareFilters]
    ) -> Answer[advice.Comparison]:
        """Whether a candidate model, or whatever `by` names, is better than a baseline, worse or no worse."""
        return self._ask(
            "GET", "compare", {"baseline": baseline, "candidate": candidate, "by": by, **filters}
        )

    def gate(
        self, baseline: str, candidate: str, *, by: str | None = None, **filters: Unpack[takes.GateFilters]
    ) -> Answer[advice.Gate]:
        """Whether a candidate may be released."""
        return self._ask("GET", "gate", {"baseline": baseline, "candidate": candidate, "by": by, **filters})

    def routing(
        self, baseline: str | None = None, **filters: Unpack[takes.CompareFilters]
    ) -> Answer[advice.Routing]:
        """For each type of decision, the cheapest model that is good enough."""
        return self._ask("GET", "routing", {"baseline": baseline, **filters})

    def cascades(self, **filters: Unpack[takes.CascadesFilters]) -> Answer[Cascades]:
        """The orders in which to try models, behind a checker, that nothing beats on both rate and cost."""
        return self._ask("GET", "cascades", filters)

    def judges(self, **filters: Unpack[takes.JudgesFilters]) -> Answer[advice.Judges]:
        """How often each judge is wrong, against proofs or a person's audit."""
        return self._ask("GET", "judges", filters)

    def audit_sample(self, **filters: Unpack[takes.SampleFilters]) -> Answer[advice.AuditSample]:
        """Decisions that only a judge has seen, drawn at random for a person to audit."""
        return self._ask("GET", "judges/sample", filters)

    def drift(self, **filters: Unpack[takes.DriftFilters]) -> Answer[advice.Drift]:
        """What has changed lately, against an earlier window."""
        return self._ask("GET", "drift", filters)

    def candidates(self, **filters: Unpack[takes.CandidatesFilters]) -> Answer[looping.Candidates]:
        """Clusters of failures and of unusual decisions, those that most deserve a case first."""
        return self._ask("GET", "candidates", filters)

    def candidate(self, id: str, **filters: Unpack[takes.Scope]) -> Answer[looping.Candidate]:
        """One candidate, or the one that it was merged into."""
        return self._ask("GET", f"candidates/{_segment('id', id)}", filters)

    def promote(self, id: str, **options: Unpack[takes.PromoteOptions]) -> Answer[looping.Promotion]:
        """Draft cases from a candidate, unless the suite has them. Saving each one's `text` is up to you."""
        return self._ask("POST", f"candidates/{_segment('id', id)}/promote", options, timeout=_PATIENCE)

    def review(
        self,
        id: str,
        action: Literal["dismiss", "merge", "override", "fixed", "reopen"],
        **options: Unpack[takes.ReviewOptions],
    ) -> Answer[looping.Review]:
        """Dismiss a candidate, merge it, override its factors, mark its fix or reopen it."""
        return self._ask("POST", f"candidates/{_segment('id', id)}/review", {"action": action, **options})

    def reviews(self, **options: Unpack[takes.Waiting]) -> Answer[looping.Reviews]:
        """All that reviewers have done, latest first."""
        return self._ask("GET", "reviews", options)

    def suite(self, **period: Unpack[takes.Period]) -> Answer[looping.SuiteHealth]:
        """The health of each case that has run, with advice."""
        return self._ask("GET", "suite", period)

    def loop(self, **period: Unpack[takes.Period]) -> Answer[looping.Loop]:
        """The loop's own measures, and each promoted cluster's rate before and after its fix."""
        return self._ask("GET", "loop", period)

    def quality(self, **filters: Unpack[takes.Scope]) -> Answer[answers.Quality]:
        """What keeps the number from being trusted, worst first, each with its cure."""
        return self._ask("GET", "quality", filters)

    def queries(self, **options: Unpack[takes.Waiting]) -> Answer[answers.Queries]:
        """Every version of every query, with its SQL."""
        return self._ask("GET", "queries", options)

    def query(self, name: str, **options: Unpack[takes.Versioned]) -> Answer[answers.QueryText]:
        """One query, with its SQL."""
        return self._ask("GET", f"queries/{_segment('name', name)}", options)

    def import_grades(
        self, path: str | os.PathLike[str], **options: Unpack[takes.ImportOptions]
    ) -> Answer[answers.Imported]:
        """Store a CSV or JSON Lines file of outcomes. `columns` renames fields; `defaults` fills gaps."""
        name = Path(path).name.lower()
        content_type = _CONTENT_TYPES.get(Path(name.removesuffix(".gz")).suffix)
        if content_type is None:
            raise invalid(
                f"{path} must be CSV or JSON Lines, with a name that ends in {', '.join(_CONTENT_TYPES)}."
            )
        try:
            content = Path(path).read_bytes()
        except OSError as error:
            raise invalid(f"Cannot read {path}: {error.strerror}.") from None
        headers = {
            "content-type": content_type,
            "content-encoding": "gzip" if name.endswith(".gz") else "identity",
        }
        return self._ask("POST", "grades", options, content=content, headers=headers)

    def rebuild(self) -> Answer[answers.Rebuild]:
        """Have the service read its config file again, and start to recount history."""
        return self._ask("POST", "admin/rebuild", {})

    def rebuild_progress(self) -> Answer[answers.Rebuild]:
        """How far a recount has come."""
        return self._ask("GET", "admin/rebuild", {})

    def update_prices(self, price_list: bytes | None, *, dry_run: bool = False) -> Answer[PriceUpdate]:
        """Have the service start to reprice by a list in genai-prices' form. None is the bundled list."""
        asked = {"dry_run": dry_run, "bundled": price_list is None}
        return self._ask("POST", "admin/prices", asked, content=price_list, timeout=_PATIENCE)

    def sql(self, sql: str, **options: Unpack[takes.Waiting]) -> Answer[answers.Rows]:
        """Run one SELECT over the public views."""
        return self._ask("POST", "sql", options, json={"sql": sql})

    def verify(self, **period: Unpack[takes.Period]) -> Answer[answers.Verified]:
        """Have the service start to recount from the raw rows, and to compare a period with its count."""
        return self._ask("POST", "admin/verify", period)

    def verify_progress(self) -> Answer[answers.Verified]:
        """How far the verification has come, and then what differs."""
        return self._ask("GET", "admin/verify", {})

    def forget(self, **selector: Unpack[takes.ForgetOptions]) -> Answer[answers.Forgotten]:
        """Have the service start to erase one service, run, trace, key or label value, for good."""
        return self._ask("POST", "admin/forget", selector, timeout=_PATIENCE)

    def forget_progress(self) -> Answer[answers.Erasing]:
        """How far erasing has come."""
        return self._ask("GET", "admin/forget", {})

    def backup(self, name: str | None = None) -> Answer[answers.Backup]:
        """Back the store up, into the service's folder of backups."""
        return self._ask("POST", "admin/backup", {"name": name}, timeout=_PATIENCE)

    def restore(self, name: str) -> Answer[answers.Backup]:
        """Add the data of a backup in that folder to the store."""
        return self._ask("POST", "admin/restore", {"name": name}, timeout=_PATIENCE)

    def _ask(self, method: str, route: str, keywords: Mapping[str, Any], **body: Any) -> Answer[Any]:
        response = self._connection.request(method, f"/api/v1/{route}", params=takes.encode(keywords), **body)
        match json_of(response):
            case {"query": {"sha256": _} as query, "data": data, "warnings": warnings} if response.is_success:
                return Answer(query, data, warnings)
        raise self._connection.failure(response)


def _segment(name: str, value: str) -> str:
    # Dots too, or ".." would name another route.
    return quote(text(name, value), safe="").replace(".", "%2E")
