"""The shape of the answer about cascades. Intervals are 95%, and allow for the choice among all."""

from typing import Literal

from typing_extensions import TypedDict

from truecount.advice import Interval


class Policy(TypedDict):
    """`correct` and `spend_usd` are what one try of each of the `cases` is expected to give."""

    decision_type: str | None
    models: list[str]
    cases: int
    correct: float
    correct_rate: float
    correct_rate_ci: Interval
    spend_usd: float
    cost_per_case_usd: float
    cost_per_correct_usd: float | None
    cost_per_correct_ci: Interval | None


class Cascade(Policy):
    """`reached` is each model's share of the cases. Only a longer cascade can be `beaten_by`."""

    checker_usd: float
    reached: list[float]
    beaten_by: list[str] | None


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
    rows: list[Cascade]
    searches: list[Search]
    false_pass_rate: float
    checker_cost_usd: float | None
    interval_method: str
