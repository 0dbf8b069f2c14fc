"""What a row holds of grades: its own in full, and who has scored the episodes and steps related to it."""

from msgspec.structs import replace

from truecount_queries.rules.decisions.causes import masked
from truecount_queries.rules.decisions.meanings import STATED
from truecount_queries.rules.decisions.subjects import Subject
from truecount_queries.rules.limits import Budget
from truecount_queries.rules.records import UNREADABLE, Finding, Pointer
from truecount_queries.rules.rows import GradeItem, Mark


class Relatives:
    def __init__(self, budget: Budget) -> None:
        self._budget = budget
        self._findings: dict[Subject, frozenset[Finding]] = {}
        self._marked: dict[tuple[str, frozenset[Finding]], list[Mark]] = {}

    def marks(self, place: str, relatives: list[Subject]) -> list[Mark]:
        self._budget.spend(len(relatives) // 8)
        findings = frozenset().union(*map(self.findings_of, relatives))
        # A mark takes far more memory in the last stage than in a draft.
        self._budget.spend(4 * len(findings))
        if (place, findings) not in self._marked:  # an episode's steps all share the same marks
            self._marked[place, findings] = [Mark(place, finding) for finding in sorted(findings, key=repr)]
        return self._marked[place, findings]

    def findings_of(self, subject: Subject) -> frozenset[Finding]:
        """Returns just enough of a subject's findings to tell who has scored it, under any configuration."""
        if subject not in self._findings:
            findings = (pointer.grade.finding for pointer, _ in subject.grades)
            self._findings[subject] = frozenset(
                _blurred(finding) for finding in findings if not finding.fault
            )
        return self._findings[subject]


def own_marks(subject: Subject) -> list[Mark]:
    turns: dict[int, int] = {}
    grades = [pointer.grade for pointer, _ in subject.grades]
    marks = [
        Mark("own", grade.finding, turns.setdefault(grade.time * (not grade.untimed), len(turns)))
        for grade in grades
    ]
    return _with_stated_meanings(marks) if len(marks) > 1 else marks


def _with_stated_meanings(marks: list[Mark]) -> list[Mark]:
    """Gives a grade the meaning that a later copy of it states, so that it is no longer reported as unscored.

    That happens when a file is imported again with its words' meanings. The later grade stands either way.
    """
    stating = {replace(mark.finding, passed=""): mark for mark in marks if mark.finding.passed in STATED}
    return [
        replace(mark, finding=later.finding)
        if (later := stating.get(mark.finding)) and later.turn > mark.turn
        else mark
        for mark in marks
    ]


def grade_item(pointer: Pointer, tool_error: str) -> GradeItem:
    grade = pointer.grade
    why = grade.reason or (tool_error and f"tool error: {tool_error}")
    return GradeItem(
        grade.name,
        grade.unit,
        grade.carrier,
        grade.span_id if grade.carrier == "log" else "",
        grade.time,
        grade.value,
        grade.error,
        grade.reason,
        grade.explanation,
        why and masked(why),
        grade.response_id or grade.stated_id,
        grade.key,
        grade.scope,
        grade.usage.stated_cost if grade.usage and grade.usage.stated_cost != UNREADABLE else None,
        None if pointer.calls_traced else grade.grader_cost,
    )


def _blurred(finding: Finding) -> Finding:
    """Reduces a finding to what tells whether it gives a verdict, so that like findings become equal.

    Of a score, all that matters for this is whether it is 1 or 0, or any other number.
    """
    score = None if finding.score is None else 1.0 if finding.score in (0, 1) else 0.5
    names = finding.evaluation, finding.source, finding.by_checker, finding.grader
    return Finding(*names, "", finding.label, score, finding.passed, "", finding.lower_is_better)
