"""How the graders are doing, and what that means for other answers."""

from collections.abc import Iterator

from truecount_api.answers.shapes import CodedWarning
from truecount_api.server.service import Service


def failing(service: Service) -> list[str]:
    return [its.grader.name for its in service.graders.standings() if its.progress.failure]


def warnings(service: Service) -> Iterator[CodedWarning]:
    standings = service.graders.standings()
    if names := failing(service):
        message = f"SQL graders that fail, so that their grades are missing or out of date: {', '.join(names)}."
        yield {"code": "grader_failing", "message": message, "count": len(names)}
    reading = [its.grader.name for its in standings if not (its.progress.has_covered_history or its.progress.failure)]
    if service.graders.is_retiring:
        message = "The SQL graders have changed, and the old ones' grades may still be counted in this."
        yield {"code": "grading", "message": message, "count": None}
    elif reading:
        message = f"SQL graders that have not yet graded all history: {', '.join(reading)}."
        yield {"code": "grading", "message": message, "count": len(reading)}


def findings(service: Service, *, with_content: bool) -> dict[str, tuple[int, list[str]]]:
    """For /quality: each check's count and examples."""
    standings = service.graders.standings()
    failures = [
        f"{its.grader.name}: {its.error if with_content and its.error else its.progress.failure}"
        for its in standings
        if its.progress.failure
    ]
    astray = [its.grader.name for its in standings if its.progress.has_missed and not its.progress.has_matched]
    return {"grader_failing": (len(failures), failures), "grader_matches_nothing": (len(astray), astray)}
