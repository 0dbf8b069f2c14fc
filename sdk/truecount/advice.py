# Generated from the OpenAPI document by `make generate`. Do not edit.
"""The shapes of the answers that weigh evidence. Rates are fractions, and intervals are 95%."""

from typing import Literal, TypedDict

from truecount.answers import (
    Headline,
)


class SomeCases(TypedDict):
    count: int
    examples: list[str]


class Trials(TypedDict):
    """`trials` are those that passed or failed, `crashes` among them. `errors` and `ungraded` are apart."""

    source: str
    cases: int
    trials: int
    passes: int
    crashes: int
    errors: int
    ungraded: int
    pass_at_k: dict[str, float | None]
    pass_hat_k: dict[str, float | None]
    standard_error: float | None
    pass_rate_ci: tuple[float, float] | None
    interval_method: str | None
    always: SomeCases
    sometimes: SomeCases
    never: SomeCases


class Flip(TypedDict):
    case: str
    baseline_rate: float
    candidate_rate: float


class Flips(TypedDict):
    count: int
    examples: list[Flip]


class MovedSlice(TypedDict):
    """`p_value` is adjusted for the number of slices."""

    key: str
    value: str | None
    baseline_rate: float
    candidate_rate: float
    difference: float
    p_value: float | None
    moved: bool


class Boundary(TypedDict):
    key: str
    baseline: list[str | None]
    candidate: list[str | None]


class Comparison(TypedDict):
    """Differences are the candidate's less the baseline's. `samples_needed` are further cases a side."""

    by: str
    verdict: Literal["better", "worse", "no_worse", "inconclusive"]
    reason: str
    margin: float
    samples_needed: int | None
    paired: bool
    mix_adjusted: bool
    difference: float | None
    difference_ci: tuple[float, float] | None
    interval_method: str | None
    p_value: float | None
    cost_per_correct_difference_usd: float | None
    cost_per_correct_difference_ci: tuple[float, float] | None
    baseline: Headline
    candidate: Headline
    improved: Flips
    regressed: Flips
    slices: list[MovedSlice]
    boundaries: list[Boundary]
    method: Literal["fixed_sample", "confidence_sequence"]
    cost_per_correct_ratio: float | None
    cost_per_correct_ratio_ci: tuple[float, float] | None


class Gate(TypedDict):
    """The lists of cases are null unless the `kind` is `cases`. `trials_needed` is for `unsettled` ones."""

    outcome: Literal["pass", "regression", "over_budget", "not_enough_data"]
    reason: str
    budget_usd: float | None
    comparison: Comparison | None
    kind: Literal["rate", "cases"] | None
    max_cost_rise: float | None
    broken: SomeCases | None
    flaky: SomeCases | None
    missing: SomeCases | None
    unsettled: SomeCases | None
    trials_needed: int | None


class ModelFigures(TypedDict):
    source: str
    decisions: int
    correct: int
    correct_rate: float | None
    correct_rate_ci: tuple[float, float] | None
    interval_method: Literal["wilson", "wilson_clustered_by_case"] | None
    spend_usd: float
    unpriced: int
    cost_per_correct_usd: float | None
    cost_per_correct_ci: tuple[float, float] | None
    model: str
    cost_per_decision_usd: float | None


class Route(TypedDict):
    """Under `keep`, `proposed` is `current`. `next_to_try` is a cheaper model that is only promising."""

    decision_type: str | None
    current: str
    proposed: str
    verdict: Literal["switch", "promising", "keep"]
    reason: str
    samples_needed: int | None
    cost_ratio: float | None
    saving_usd: float | None
    monthly_saving_usd: float | None
    difference: float | None
    difference_ci: tuple[float, float] | None
    interval_method: str | None
    models: list[ModelFigures]
    next_to_try: str | None
    next_to_try_samples_needed: int | None
    method: Literal["fixed_sample", "confidence_sequence"]
    volume_days: float


class Routing(TypedDict):
    """`table` is for a router: each type's model, changed only where the verdict is `switch`."""

    rows: list[Route]
    table: dict[str, str]


class Cascade(TypedDict):
    """`reached` is each model's share of the cases. Only a longer cascade can be `beaten_by`."""

    decision_type: str | None
    models: list[str]
    cases: int
    correct: float
    correct_rate: float
    correct_rate_ci: tuple[float, float]
    spend_usd: float
    cost_per_case_usd: float
    cost_per_correct_usd: float | None
    cost_per_correct_ci: tuple[float, float] | None
    checker_usd: float
    reached: list[float]
    beaten_by: list[str] | None


class Policy(TypedDict):
    """`correct` and `spend_usd` are what one try of each of the `cases` is expected to give."""

    decision_type: str | None
    models: list[str]
    cases: int
    correct: float
    correct_rate: float
    correct_rate_ci: tuple[float, float]
    spend_usd: float
    cost_per_case_usd: float
    cost_per_correct_usd: float | None
    cost_per_correct_ci: tuple[float, float] | None


class LeftOut(TypedDict):
    model: str
    cases: int
    why: Literal["unpriced", "few_shared_cases"]


class Search(TypedDict):
    """One type of decision. `reason` says why it has no cascade, if it has none."""

    decision_type: str | None
    cases: int
    cases_left_out: int
    weighed: int
    reason: str | None
    alone: list[Policy]
    left_out: list[LeftOut]


class Cascades(TypedDict):
    """The intervals allow for the choice among all the orders that were weighed."""

    rows: list[Cascade]
    searches: list[Search]
    false_pass_rate: float
    checker_cost_usd: float | None
    interval_method: str


class JudgedModel(TypedDict):
    checked: int
    wrong: int
    false_passes: int
    false_pass_rate: float | None
    false_pass_rate_ci: tuple[float, float] | None
    false_fails: int
    false_fail_rate: float | None
    false_fail_rate_ci: tuple[float, float] | None
    interval_method: str | None
    leniency: float | None
    model: str | None
    own_family: bool


class Judge(TypedDict):
    """One judge on one question. The estimate is of the `unchecked` decisions, and is in no headline.

    `apportioned_usd` is the part of `cost_usd` that is a share of what the judge's questions cost together.
    """

    checked: int
    wrong: int
    false_passes: int
    false_pass_rate: float | None
    false_pass_rate_ci: tuple[float, float] | None
    false_fails: int
    false_fail_rate: float | None
    false_fail_rate_ci: tuple[float, float] | None
    interval_method: str | None
    leniency: float | None
    grader: str | None
    grader_revision: str | None
    evaluation: str
    asks_correctness: Literal["named", "assumed"] | None
    judged: int
    kappa: float | None
    cost_usd: float | None
    apportioned_usd: float
    favours_own_family: bool | None
    unchecked: int
    unchecked_passed: int
    estimated_correct_rate: float | None
    estimated_correct_rate_ci: tuple[float, float] | None
    estimate_note: str
    models: list[JudgedModel]


class Judges(TypedDict):
    rows: list[Judge]


class ToAudit(TypedDict):
    """As CSV this is an outcome file, once a person has answered `evaluation` in `label`."""

    decision_id: str
    decided_at: str
    judged_model: str | None
    decision_type: str | None
    service: str | None
    response_id: str | None
    key: str | None
    trace_id: str | None
    span_id: str | None
    scope: str | None
    source: Literal["human"]
    evaluation: str
    label: None


class AuditSample(TypedDict):
    rows: list[ToAudit]


class Lateness(TypedDict):
    """Decisions from `due_before` on are left out, as their grades may yet come."""

    median_seconds: int | None
    p95_seconds: int | None
    p99_seconds: int | None
    due_before: str
    overdue_calls: int


class Change(TypedDict):
    """`p_value` is adjusted for the number of tests. A mix is told by the kind that moved most."""

    measure: str
    slice: dict[str, str | None]
    reference: float
    recent: float
    p_value: float
    drifted: bool


class Untested(TypedDict):
    """A slice whose rate is untested has an untested cost too. `decisions` are those of both windows."""

    measure: str
    slice: dict[str, str | None]
    reason: Literal["new", "gone", "too_few", "unpriced"]
    decisions: int


class Drift(TypedDict):
    drifted: bool | None
    reference_decisions: int
    recent_decisions: int
    lateness: Lateness
    rows: list[Change]
    method: Literal["fixed_sample", "confidence_sequence"]
    untested: list[Untested]
