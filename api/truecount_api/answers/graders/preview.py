"""Shows what a grader would grade, and stores nothing."""

import time
from collections import Counter
from dataclasses import replace
from datetime import timedelta

from pydantic import BaseModel, ConfigDict, Field
from typing_extensions import TypedDict

from truecount_api.answers.envelope import Answer, answer, coded, not_sql
from truecount_api.answers.parameters import Period
from truecount_api.answers.shapes import CodedWarning
from truecount_api.server.service import Service
from truecount_ingest.files.grade_fields import NUMBER_ATTRIBUTES, TEXT_ATTRIBUTES
from truecount_ingest.files.text import choices
from truecount_ingest.graders.choice import Expiry, Result
from truecount_ingest.graders.grading import Grading
from truecount_queries import periods
from truecount_queries.config import SqlGrader
from truecount_queries.errors import NotFound
from truecount_queries.graders import arrivals
from truecount_queries.intake.raw import RawLog

EXAMPLES_OF_EACH = 3
MAX_SECONDS = 60


class Tested(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(
        max_length=200, description="A configured grader's name, or any name if `sql` is given."
    )
    sql: str | None = Field(None, description="A query to try in place of the configured one.")


class GradeExample(TypedDict):
    result: Result
    subject: str
    label: str | None
    value: float | None
    reason: str | None


class GraderTest(TypedDict):
    """Each count is of the subjects, such as keys or runs, that the query's rows name."""

    name: str
    until: str
    correct: int
    incorrect: int
    unscored: int
    no_grade: int
    unmatched: int
    expired: int
    examples: list[GradeExample]


def preview(service: Service, body: Tested, asked: Period) -> Answer[GraderTest]:
    grading = service.graders.grading(_grader(service, body))
    since, until = asked.period()
    found = _tried(service, grading, since, min(until, time.time_ns()))
    bound = {"name": body.name, "revision": grading.grader.revision}
    return answer(service, not_sql("graders_test", *bound), bound, 0, lambda: found)


def _grader(service: Service, body: Tested) -> SqlGrader:
    known = {grader.name: grader for grader in service.store.count.config.graders}
    if body.sql is not None:
        unnamed = SqlGrader(body.name, body.name, "reality", "", timedelta())
        return replace(known.get(body.name, unnamed), sql=body.sql)
    if body.name not in known:
        cure = choices(body.name, known) if known else "the config file has no [[grader]]"
        raise NotFound(f"There is no grader {body.name!r}; {cure}.")
    return known[body.name]


def _tried(
    service: Service, grading: Grading, since: int, until: int
) -> tuple[GraderTest, list[CodedWarning]]:
    expired = arrivals.expired_through(service.store.engine, grading.query)
    # A subject may have rows in several stretches of the period, and is counted by the one that would stand.
    standing: dict[int, tuple[Result, bool]] = {}
    examples: dict[int, GradeExample] = {}
    shown, nameless, ignored = Counter[Result](), 0, set[str]()
    deadline, reached = time.monotonic() + MAX_SECONDS, since
    for judged in grading.over(since, until, Expiry(expired, lambda: expired)):
        for chosen, log in judged.rows:
            if not standing.get(topic := hash(chosen.topic), ("", False))[1]:
                standing[topic] = (result := chosen.result), chosen.state == "final"
                if replaced := examples.pop(topic, None):
                    shown[replaced["result"]] -= 1
                if shown[result] < EXAMPLES_OF_EACH:
                    shown[result] += 1
                    examples[topic] = _example(result, log)
        nameless, ignored, reached = (
            nameless + judged.nameless,
            ignored | {*judged.ignored_columns},
            judged.until,
        )
        if time.monotonic() > deadline:
            break
    counts = Counter(result for result, _ in standing.values())
    data: GraderTest = {
        "name": grading.grader.name,
        "until": periods.rfc3339(reached),
        "correct": counts["correct"],
        "incorrect": counts["incorrect"],
        "unscored": counts["unscored"],
        "no_grade": counts["no_grade"],
        "unmatched": counts["unmatched"] + nameless,
        "expired": counts["expired"],
        "examples": sorted(examples.values(), key=lambda its: (its["result"], its["subject"])),
    }
    warnings = []
    if reached < until:
        warnings.append(
            coded("truncated", f"The test stopped after {MAX_SECONDS} seconds; `from` starts it later.")
        )
    if ignored:
        warnings.append(
            coded(
                "ignored_columns", f"Columns that were not read: {', '.join(sorted(ignored))}.", len(ignored)
            )
        )
    if grading.query.reads_all_history:
        warnings.append(
            coded("reads_all_history", "The query has no {since}, so every run of it reads all history.")
        )
    return data, warnings


def _example(result: Result, log: RawLog) -> GradeExample:
    stated = {field: log["attributes_string"].get(name) for field, name in TEXT_ATTRIBUTES.items()}
    span = "/".join(filter(None, (log["trace_id"], log["span_id"])))
    return {
        "result": result,
        "subject": stated["response_id"] or stated["key"] or stated["conversation"] or span,
        "label": stated["label"],
        "value": log["attributes_number"].get(NUMBER_ATTRIBUTES["value"]),
        "reason": stated["reason"] if result != "no_grade" else None,
    }
