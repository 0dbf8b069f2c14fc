"""R7: what a grade's label or value means. The last stage does the same in SQL, with these words."""

from collections.abc import Collection
from typing import Literal, TypeAlias

from truecount_queries.config import Config
from truecount_queries.rules.decisions.scales import source_of
from truecount_queries.rules.inputs.findings import read_finding
from truecount_queries.rules.inputs.usage import number
from truecount_queries.rules.records import Finding

Meaning: TypeAlias = Literal["correct", "incorrect"]

RIGHT = (
    "correct",
    "pass",
    "passed",
    "factual",
    "faithful",
    "grounded",
    "relevant",
    "non-toxic",
    "non_toxic",
    "safe",
)
WRONG = (
    "incorrect",
    "fail",
    "failed",
    "hallucinated",
    "unfaithful",
    "ungrounded",
    "irrelevant",
    "unrelated",
    "toxic",
    "unsafe",
)
YES, NO = ("true", "yes", "y"), ("false", "no", "n")
STATED = ("correct", "incorrect")  # what a finding's `passed` holds if the grade states its own outcome


def meaning(config: Config, evaluation: str, label: str = "", value: str = "") -> Meaning | None:
    """Says what a label or value means under a configuration, in an evaluation that has only 1 and 0."""
    fields = {"evaluation": evaluation, "label": label, "value": value}
    return meaning_of(read_finding(fields, "", 0, ()), config, ())


def meaning_of(finding: Finding, config: Config, scales: Collection[str]) -> Meaning | None:
    """Returns None for a grade that decides nothing. `scales` are as `scales.scales` gives them."""
    is_right = None if finding.fault else _is_right(finding, config, scales)
    return None if is_right is None else "correct" if is_right else "incorrect"


def _is_right(finding: Finding, config: Config, scales: Collection[str]) -> bool | None:
    word, score, evaluation = finding.label.lower(), finding.score, finding.evaluation
    if finding.passed in STATED:
        return finding.passed == "correct"
    if word in config.labels:
        return config.labels[word]
    if word in RIGHT + WRONG:
        return word in RIGHT
    if word in YES + NO:
        return (word in YES) != finding.lower_is_better
    limit = config.ceilings.get(evaluation, config.thresholds.get(evaluation))
    if score is not None and limit is not None:
        return score <= limit if finding.lower_is_better or evaluation in config.ceilings else score >= limit
    if finding.passed.lower() in YES + NO:
        return finding.passed.lower() in YES
    source = source_of(evaluation, finding.source, finding.by_checker, config.sources)
    if score in (0, 1) and (not word or number(word) is not None) and f"{source}:{evaluation}" not in scales:
        return (score == 1) != finding.lower_is_better
    return None
