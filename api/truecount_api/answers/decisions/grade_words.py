"""A grade's own words. The administrator gets them as they were sent, and a reader gets no content."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

from truecount_analysis.redaction.stand_ins import Redactor
from truecount_api.answers.envelope import Row
from truecount_api.server.service import Service
from truecount_queries import periods
from truecount_queries.reports import grade_texts
from truecount_queries.reports.grade_texts import Place, Sent


def fill_in(service: Service, decision_id: str, grades: Sequence[Row], *, with_content: bool) -> None:
    """Sets the `explanation` and the `reason` of a decision's grades."""
    if not with_content:
        redact_reasons(service, grades)
        for grade in grades:
            grade["explanation"] = None
        return
    places = [_place(grade) for grade in grades]
    found = grade_texts.at(service.store.engine, places, decision_id)
    for grade, place in zip(grades, places, strict=True):
        if sent := max(found[place], key=lambda sent: _likeness(grade, sent), default=None):
            grade |= {"reason": sent.reason or None, "explanation": sent.explanation or None}
            if len(found[place]) > 1:  # so that grades which are otherwise alike each get their own
                found[place].remove(sent)


def redact_reasons(service: Service, rows: Sequence[Row]) -> None:
    reasons = list(dict.fromkeys(row["reason"] for row in rows))
    shown = dict(zip(reasons, Redactor(service.store.count.config.redactions)(reasons), strict=True))
    for row in rows:
        row["reason"] = shown[row["reason"]]


def _place(grade: Row) -> Place:
    time = periods.parse("time", grade["time"], ZoneInfo("UTC"), 0)
    return Place(grade["carrier"], grade["trace_id"] or "", grade["span_id"] or "", time, grade["evaluation"])


def _likeness(grade: Row, sent: Sent) -> int:
    fields = ("source", "grader", "label", "value", "reason")
    return sum((grade[field] or "") == getattr(sent, field) for field in fields)
