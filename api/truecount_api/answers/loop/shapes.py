"""The shapes of the loop's answers: candidates, reviews, the suite's health and the loop's own measures."""

from typing import Literal

from typing_extensions import TypedDict

from truecount_api.answers.advice.shapes import Interval, Method

Queue = Literal["failure", "negative_feedback", "rare_path", "cost_outlier", "drift"]
Status = Literal["open", "promoted", "fixed", "reopened", "dismissed"]


class Factors(TypedDict):
    impact: float
    likelihood: float
    reproducibility: float
    coverage_gap: float
    cost: float


class Trend(TypedDict):
    """Shares of the decisions that could have joined it. `p_value` allows for the number of clusters."""

    earlier_rate: float | None
    recent_rate: float | None
    direction: Literal["rising", "falling", "steady"] | None
    p_value: float | None


class ToolPath(TypedDict):
    path: str
    size: int


class Example(TypedDict):
    decision_id: str
    time: str
    model: str | None
    cost_usd: float | None
    tool_path: str | None
    reason: str | None


class Candidate(TypedDict):
    """A cluster. With no `evaluation`, nothing failed, and `reason` says what is unusual."""

    id: str
    rank: int
    score: float
    status: Status
    decision_type: str | None
    evaluation: str | None
    reason: str | None
    sources: list[str]
    queues: list[Queue]
    size: int
    rate: float
    spend_usd: float
    unpriced: int
    cost_outliers: int
    on_rare_paths: int
    first_seen: str
    last_seen: str
    trend: Trend
    factors: Factors
    overridden: list[str]
    path_count: int
    tool_paths: list[ToolPath]
    examples: list[Example]
    merged: list[str]
    cases: list[str]


class Candidates(TypedDict):
    """`decisions` are all under the filters. Those after `recent_from` are recent."""

    rows: list[Candidate]
    next: str | None
    decisions: int
    recent_from: str | None


class Review(TypedDict):
    time: str
    candidate: str
    action: Literal["promote", "refuse", "dismiss", "merge", "override", "fixed", "reopen"]
    reviewer: str | None
    note: str | None
    detail: dict[str, object]


class Reviews(TypedDict):
    rows: list[Review]


class Mode(TypedDict):
    mode: Literal["replay", "environment", "simulated_user", "trials", "invariant", "online", "judge"]
    why: str


class Draft(TypedDict):
    """`text` is the case file, with the user's `turns`. Unless it `runs`, `lacked` says what to turn on."""

    case: str
    fingerprint: str
    decision_id: str
    runs: bool
    turns: int
    lacked: list[str]
    modes: list[Mode]
    text: str


class Promotion(TypedDict):
    """`duplicates` are the examples that were passed over, as a case has them already."""

    candidate: str
    dry_run: bool
    duplicates: int
    rows: list[Draft]


class Registered(TypedDict):
    registered: int


class CaseHealth(TypedDict):
    case: str
    candidate: str | None
    runs: int
    last_run: str
    last_caught: str | None
    duplicates: list[str]
    last_review: str | None
    compatible: bool
    flakiness: float | None
    cost_per_trial_usd: float | None
    advice: Literal["keep", "prune", "repair", "stabilise", "review"]
    why: str


class CaseResult(TypedDict):
    """A case's trials in one layer of a run. Those that ended in an error are not `scored`."""

    case: str
    run: str
    layer: str
    time: str
    scored: int
    passed: int


class SuiteHealth(TypedDict):
    """`latest` has the results of each case's last run."""

    rows: list[CaseHealth]
    latest: list[CaseResult]


class OnlineRate(TypedDict):
    """The cluster's `failures`, among the `decisions` that could have joined it."""

    failures: int
    decisions: int
    rate: float | None


class Fix(TypedDict):
    """The difference is in the share that is free of this failure, so `better` is a fall in its rate."""

    candidate: str
    status: Status
    decision_type: str | None
    evaluation: str | None
    reason: str | None
    cases: int
    fixed_at: str | None
    before: OnlineRate
    after: OnlineRate | None
    verdict: Literal["better", "worse", "no_worse", "inconclusive"] | None
    why: str
    difference: float | None
    difference_ci: Interval | None
    p_value: float | None
    method: Method


class Differences(TypedDict):
    """How often a case's pass rate changed from one run to the next, by what else changed."""

    agent: int
    grader: int
    environment: int
    several: int
    nothing: int


class Loop(TypedDict):
    """The times are medians over the promoted clusters, from each one's first failure."""

    seconds_to_candidate: int | None
    seconds_to_case: int | None
    cases: int
    duplicate_rate: float | None
    refused_duplicates: int
    manual_steps: int
    manual_steps_per_case: float | None
    interactive_failures: int
    passed_in_replay: int
    never_replayed: int
    differences: Differences
    failure_modes: int
    slices: int
    suite_cost_usd: float | None
    failure_modes_per_usd: float | None
    slices_per_usd: float | None
    rows: list[Fix]
