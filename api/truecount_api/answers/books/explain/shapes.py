"""The shape of an explanation."""

from typing import Any, Literal

from typing_extensions import TypedDict

from truecount_api.answers.shapes import Headline


class Effects(TypedDict):
    """Dollars of a change in cost per correct. They add up to it."""

    mix: float
    calls: float
    tokens: float
    price: float
    other_costs: float
    correctness: float


class PriceParts(TypedDict):
    """They add up to the effect of price."""

    model: float
    caching: float
    rates: float


class SliceFigures(TypedDict):
    """A slice in one period. `share` is of the decisions of known cost."""

    decisions: int
    correct: int
    unpriced: int
    share: float
    spend_usd: float
    cost_per_correct_usd: float | None


class SliceChange(TypedDict):
    """What a slice adds to the whole change, which is not the change in its own cost per correct."""

    change_usd: float
    presence: Literal["both", "new", "gone"]
    effects: Effects
    price_parts: PriceParts
    baseline: SliceFigures
    candidate: SliceFigures


class PeriodNames(TypedDict):
    baseline: str
    candidate: str


class Explanation(TypedDict):
    """Each row has the keys in `by` and the fields of `rest`, which sums the rows beyond `limit`.

    If a period has no cost per correct, the figures of the change are null and `reason` says why.
    """

    sentence: str
    reason: str | None
    change_usd: float | None
    change_ci: tuple[float, float] | None
    within_noise: bool | None
    method: Literal["shapley"]
    effects: Effects | None
    price_parts: PriceParts | None
    periods: PeriodNames
    baseline: Headline
    candidate: Headline
    by: list[str]
    by_basis: Literal["asked", "explains_most", "none_stands_out"]
    rows: list[dict[str, Any]]
    rest: SliceChange | None
