"""What a grade says, as far as its own attributes tell (R6, R7)."""

import re
import sys
from collections.abc import Mapping, Sequence

from truecount_queries.config import SOURCES, Void
from truecount_queries.periods import nanoseconds
from truecount_queries.rules.inputs import dialects
from truecount_queries.rules.inputs.usage import number
from truecount_queries.rules.records import Finding, Numbering

_OPINION_TYPES = {"llm_judge": "ai_judge", "llm": "ai_judge", "human": "human"}
_TRUTH_AS_SCORE = {"true": "1", "false": "0"}


def read_finding(fields: Mapping[str, str], revision: str, time: int, voids: Sequence[Void]) -> Finding:
    """Reads what a grade says. `revision` is the grader's revision that the resource states."""
    get = fields.get
    evaluation, revision = fields["evaluation"], get("grader_revision") or revision
    voided = voids and any(_voids(void, evaluation, revision, time) for void in voids)
    source, evaluator = get("source", "").lower(), get("evaluator_type", "").lower()
    label, value = get("label", ""), get("value", "")
    return Finding(
        evaluation,
        source if source in SOURCES else _OPINION_TYPES.get(evaluator, ""),
        evaluator in dialects.CHECKER_TYPES,
        get("grader", ""),
        revision,
        label,
        # A label that is a number is a score: the 1 of five stars is no pass.
        _score(value) if value else None if label.isalpha() else _score(label),
        get("passed", ""),
        "void" if voided else "error" if "error" in fields else "",
        "direction" in fields and fields["direction"].lower() in dialects.LOWER_IS_BETTER,
    )


def read_numbering(fields: Mapping[str, str]) -> Numbering | None:
    if not re.fullmatch("[0-9]{1,19}", fields["sequence"]):
        return None
    return Numbering(int(fields["sequence"]), "withdrawn" if "retired" in fields else fields.get("state", ""))


def _score(value: str) -> float | None:
    score = number(_TRUTH_AS_SCORE.get(value.lower(), value))
    if score is None:
        return None
    # Rounding to a float must not turn another score into 1 or 0, which give a verdict, or into infinity.
    rounded = max(min(float(score), sys.float_info.max), -sys.float_info.max)
    return (
        rounded
        if rounded not in (0, 1) or score == rounded
        else rounded + (1e-15 if score > rounded else -1e-15)
    )


def _voids(void: Void, evaluation: str, revision: str, time: int) -> bool:
    return (
        void.evaluation in (None, evaluation)
        and void.grader_revision in (None, revision)
        and (void.start is None or nanoseconds(void.start) <= time)
        and (void.end is None or time < nanoseconds(void.end))
    )
