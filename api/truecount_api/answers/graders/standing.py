"""How the graders are doing, and what that means for other answers."""

from collections.abc import Iterator, Sequence
from typing import Any

from truecount_api.answers.envelope import Row, coded, run
from truecount_api.answers.shapes import CodedWarning
from truecount_api.server.service import Service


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


def never_failing(service: Service, source: str) -> list[CodedWarning]:
    """A query that looks for the wrong event finds none, and so passes everything."""
    sources = ("math", "reality") if source == "provable" else (source,)
    names = [
        its.grader.name
        for its in service.graders.standings()
        if its.never_fails and its.grader.source in sources
    ]
    message = (
        f"SQL graders that have passed every decision, as a mistake in a query would: {', '.join(names)}."
    )
    return [coded("grader_never_fails", message, len(names))] if names else []


def only_failures(service: Service, bound: dict[str, Any], rows: Sequence[Row]) -> list[CodedWarning]:
    """Warns if every verdict behind some figures is a failure, and comes from an SQL grader."""
    decisions, names = (
        sum(row["decisions"] for row in rows),
        {its.name for its in service.store.count.config.graders},
    )
    if not (names and decisions) or any(row["correct"] for row in rows):
        return []
    by_grader = run(service, "breakdown", bound | {"by": ["grader"], "limit": 2 * len(names) + 2})
    graders = sorted(row["by_grader"] for row in by_grader if row["decisions"])
    if not names.issuperset(graders) or any(row["correct"] for row in by_grader):
        return []
    message = (
        f"Every verdict here is a failure from {', '.join(graders)}. A check that only finds faults grades no"
        " other decision, so this is no correct rate. Add outcomes, or a grader that can pass a decision."
    )
    return [coded("only_failures", message, decisions)]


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
