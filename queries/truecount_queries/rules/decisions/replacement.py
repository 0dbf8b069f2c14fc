"""R8: an SQL grader's later grade of a subject replaces its earlier ones, as if they had never been made."""

from operator import itemgetter
from typing import TypeAlias

from truecount_queries.rules.decisions.targets import Aimed
from truecount_queries.rules.records import Grade

Topic: TypeAlias = tuple[str, ...]


def topic_of(grade: Grade) -> Topic:
    """Who says it, and how it names its subject. Only grades on one topic replace each other."""
    finding, key = grade.finding, ("", grade.key) if grade.names_conversation else (grade.key, "")
    subject = grade.trace_id, grade.span_id, grade.response_id, *key, grade.key_service, grade.scope
    return finding.grader, finding.revision, finding.source, finding.evaluation, *subject


def has_numbered(grades: list[Aimed]) -> bool:
    return any(pointer.grade.numbering for pointer, _ in grades)


def not_replaced(grades: list[Aimed]) -> list[Aimed]:
    """Of the grades with a sequence number, keeps only each topic's last, unless that is withdrawn."""
    kept, numbered = [], []
    for aimed in grades:
        if numbering := aimed[0].grade.numbering:
            numbered.append((numbering.sequence, aimed[0].grade.id, numbering.state, aimed))
        else:
            kept.append(aimed)
    numbered.sort(key=itemgetter(0, 1))
    last = {topic_of(aimed[0].grade): (state, aimed) for _, _, state, aimed in numbered}
    return kept + [aimed for state, aimed in last.values() if state != "withdrawn"]
