"""How the graders are doing, and what that means for other answers."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from truecount_api.answers.envelope import Row, coded, run
from truecount_api.answers.shapes import CodedWarning
from truecount_api.server.service import Service
from truecount_queries.schema.sources import stated_as

_MAX_GROUPS = 100_000


def failing(service: Service) -> list[str]:
    return [its.grader.name for its in service.graders.standings() if its.progress.failure]


def caught_up(service: Service, seconds: float) -> list[CodedWarning]:
    """Gives new and changed graders a moment, and warns of those whose grades an answer will lack."""
    service.graders.wait(seconds)
    return list(_warnings(service))


def _warnings(service: Service) -> Iterator[CodedWarning]:
    if names := failing(service):
        message = f"SQL graders that fail, whose grades are missing or out of date: {', '.join(names)}."
        yield coded("grader_failing", message, len(names))
    reading = [its.grader.name for its in service.graders.standings() if its.is_reading_history]
    if service.graders.is_retiring:
        yield coded(
            "grading", "The SQL graders have changed, and the old ones' grades may still count in this."
        )
    elif reading:
        message = f"SQL graders that have not yet graded all history: {', '.join(reading)}."
        yield coded("grading", message, len(reading))


def doubts(service: Service, bound: dict[str, Any], rows: Sequence[Row] | None = None) -> list[CodedWarning]:
    """Warns of verdicts that may mean nothing. `rows` are the selection's figures, if they are at hand."""
    if not service.store.count.config.graders:
        return []
    rows = run(service, "headline", bound) if rows is None else rows
    decisions = sum(row["decisions"] for row in rows)
    has_no_pass = decisions and not any(row["correct"] for row in rows)
    graders = failing_only(service, bound).get((), []) if has_no_pass else []
    return only_failures(graders, decisions) + never_failing(service, bound["source"])


def never_failing(service: Service, source: str) -> list[CodedWarning]:
    """A query that looks for the wrong event finds none, and so passes everything."""
    names = [
        its.grader.name
        for its in service.graders.standings()
        if its.never_fails and its.grader.source in stated_as(source)
    ]
    message = (
        f"SQL graders that have passed every decision, as a mistake in a query would: {', '.join(names)}."
    )
    return [coded("grader_never_fails", message, len(names))] if names else []


def failing_only(service: Service, bound: dict[str, Any], *by: str) -> dict[tuple[str, ...], list[str]]:
    """Finds the groups whose every verdict is a failure from an SQL grader, and gives each one's graders."""
    if not (names := {its.name for its in service.store.count.config.graders}):
        return {}
    groups: defaultdict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in run(service, "breakdown", bound | {"by": [*by, "grader"], "limit": _MAX_GROUPS}):
        if row["decisions"]:
            groups[tuple(row[f"by_{key}"] for key in by)].append(row)
    return {
        group: [row["by_grader"] for row in rows]
        for group, rows in groups.items()
        if all(row["by_grader"] in names and not row["correct"] for row in rows)
    }


def only_failures(graders: Collection[str], decisions: int, where: str = "here") -> list[CodedWarning]:
    message = (
        f"Every verdict {where} is a failure from {', '.join(sorted(graders))}. A check that only finds"
        " faults grades no other decision, so this is no correct rate. Add outcomes, or a grader that can"
        " pass a decision."
    )
    return [coded("only_failures", message, decisions)] if graders else []


def findings(service: Service, *, with_content: bool) -> dict[str, tuple[int, list[str]]]:
    """For /quality: each check's count and examples."""
    standings = service.graders.standings()
    failures = [
        f"{its.grader.name}: {its.error if with_content and its.error else its.progress.failure}"
        for its in standings
        if its.progress.failure
    ]
    results = {its.grader.name: its.progress.results for its in standings if its.progress.is_caught_up}
    found = {
        "grader_failing": failures,
        "grader_matches_nothing": [name for name, its in results.items() if its == {"unmatched"}],
        "grader_never_fails": [its.grader.name for its in standings if its.never_fails],
    }
    return {check: (len(examples), examples) for check, examples in found.items()}
