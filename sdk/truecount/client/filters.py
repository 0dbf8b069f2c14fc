"""The keywords that each route takes, and how they are written in a URL."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Literal, TypedDict

from truecount.answers import Verdict
from truecount.arguments import invalid

Values = str | Sequence[str] | None
Proof = Literal["math", "reality", "provable"]
AnySource = Literal["math", "reality", "provable", "ai_judge", "human", "unknown"]

_PREFIXES = {"labels": "label", "columns": "column", "defaults": "default"}


class Waiting(TypedDict, total=False):
    wait: float | None


class Versioned(Waiting, total=False):
    version: int | None


class Period(Waiting, total=False):
    from_: str | date | None
    to: str | date | None
    tz: str | None


class Described(Period, Versioned, total=False):
    service: Values
    deployment: Values
    model: Values
    lead_model: Values
    decision_type: Values
    difficulty: Values
    layer: Values
    run: Values
    case: Values
    trial: Values
    conversation: Values
    agent_revision: Values
    environment_revision: Values
    simulator_revision: Values
    evaluation: Values
    labels: Mapping[str, str | Sequence[str]] | None


class Scope(Described, total=False):
    grader: Values


class Verdicts(Scope, total=False):
    reason: Values
    grader_revision: Values


class Leveled(Verdicts, total=False):
    level: Literal["outermost", "step"] | None


class HeadlineFilters(Leveled, total=False):
    source: Proof | None


class BreakdownFilters(HeadlineFilters, total=False):
    by: Values


class AgreementFilters(Leveled, total=False):
    a: AnySource | None
    b: AnySource | None


class SpendFilters(Scope, total=False):
    by: Values
    source: AnySource | None


class DecisionsFilters(Verdicts, total=False):
    source: AnySource | None
    verdict: Verdict | None
    level: Literal["outermost", "step", "all"] | None
    limit: int | None
    cursor: str | None


class TrialsFilters(Verdicts, total=False):
    source: AnySource | None
    k: int | None


class CompareFilters(HeadlineFilters, total=False):
    margin: float | None
    method: Literal["fixed_sample", "confidence_sequence"] | None


class GateFilters(CompareFilters, total=False):
    budget: float | None
    max_cost_rise: float | None
    kind: Literal["rate", "cases"] | None


class CascadesFilters(Verdicts, total=False):
    source: Literal["math"] | None
    level: Literal["outermost"] | None
    false_pass_rate: float | None
    checker_cost: float | None
    max_models: Literal[2, 3] | None
    min_cases: int | None


class JudgesFilters(Scope, total=False):
    against: Literal["any", "math", "reality", "provable", "human"] | None
    correctness: Values


class SampleFilters(JudgesFilters, total=False):
    size: int | None
    seed: int | None


class DriftFilters(BreakdownFilters, total=False):
    reference_from: str | date | None
    reference_to: str | date | None


class CandidatesFilters(Described, total=False):
    queue: Values
    status: Values
    limit: int | None
    cursor: str | None


class Reviewing(Waiting, total=False):
    reviewer: str | None
    note: str | None


class PromoteOptions(Reviewing, total=False):
    cases: int | None
    example: str | None
    dry_run: bool | None


class ReviewOptions(Reviewing, total=False):
    into: str | None
    at: str | date | None
    agent_revision: str | None
    impact: float | None
    likelihood: float | None
    reproducibility: float | None
    coverage_gap: float | None
    cost: float | None


class ForgetOptions(Waiting, total=False):
    service: str | None
    run: str | None
    trace: str | None
    key: str | None
    labels: Mapping[str, str] | None
    dry_run: bool | None


class ImportOptions(Waiting, total=False):
    dry_run: bool | None
    columns: Mapping[str, str] | None
    defaults: Mapping[str, str] | None
    tz: str | None
    date_order: Literal["dmy", "mdy"] | None


def encode(keywords: Mapping[str, Any]) -> dict[str, list[str]]:
    """Unknown keywords are passed on, for the service to refuse with a suggestion."""
    parameters = {}
    for name, value in keywords.items():
        if value is None:
            continue
        if name not in _PREFIXES:
            parameters[name.removesuffix("_")] = _texts(name, value)
        elif isinstance(value, Mapping):
            parameters |= {
                f"{_PREFIXES[name]}.{key}": _texts(f"{name}[{key!r}]", value[key]) for key in value
            }
        else:
            raise invalid(f"{name} must be a mapping, not {value!r}.")
    return parameters


def _texts(name: str, value: Any) -> list[str]:
    several = hasattr(value, "__iter__") and not isinstance(value, str)
    if not (texts := [_text(each) for each in (value if several else [value])]):
        # It would vanish from the URL, and select everything.
        raise invalid(f"{name} is empty; give it a value, or leave it out to select everything.")
    return texts


def _text(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    # Not str(value), which gives "Kind.REFUND" for a member of a (str, Enum).
    return str.__str__(value) if isinstance(value, str) else str(value)
