"""The configured graders, and those that come ready-made."""

from typing import Literal

from typing_extensions import TypedDict

from truecount_api.answers.envelope import Answer, answer, not_sql
from truecount_api.answers.parameters import Parameters
from truecount_api.server.service import Service
from truecount_ingest.graders.schedule import Standing
from truecount_queries import periods
from truecount_queries.graders.ready_made import READY_MADE


class Grader(TypedDict):
    name: str
    revision: str
    evaluation: str
    source: str
    every_seconds: int
    state: Literal["ok", "reading_history", "failing"]
    ran_at: str | None
    graded_until: str | None
    ungraded_through: str | None
    error: str | None


class ReadyGrader(TypedDict):
    name: str
    summary: str
    evaluation: str
    source: str
    sql: str


class Graders(TypedDict):
    rows: list[Grader]
    ready: list[ReadyGrader]


def graders(service: Service, asked: Parameters, *, with_content: bool) -> Answer[Graders]:
    ready: list[ReadyGrader] = [
        {
            "name": its.name,
            "summary": its.summary,
            "evaluation": its.evaluation,
            "source": its.source,
            "sql": its.sql(),
        }
        for its in READY_MADE
    ]

    def read() -> Graders:
        return {"rows": [_shown(its, with_content) for its in service.graders.standings()], "ready": ready}

    return answer(service, not_sql("graders"), {}, asked.wait, lambda: (read(), []))


def _shown(standing: Standing, with_content: bool) -> Grader:
    grader, progress, error = standing
    return {
        "name": grader.name,
        "revision": grader.revision,
        "evaluation": grader.evaluation,
        "source": grader.source,
        "every_seconds": int(grader.every.total_seconds()),
        "state": "failing" if progress.failure else "ok" if progress.is_caught_up else "reading_history",
        "ran_at": _time(progress.ran_at),
        "graded_until": _time(progress.graded_until),
        "ungraded_through": _time(progress.expired_through),
        "error": (error if with_content else None) or progress.failure or None,
    }


def _time(time: int | None) -> str | None:
    return periods.rfc3339(time - time % periods.SECOND) if time else None
