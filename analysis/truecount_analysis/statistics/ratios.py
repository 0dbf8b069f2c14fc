"""How additions to a ratio's two sums have moved it."""

from collections.abc import Sequence
from typing import NamedTuple


class Ratio(NamedTuple):
    spend: float
    correct: int


def parts_of_change(before: Ratio, additions: Sequence[Ratio]) -> list[float] | None:
    """Each addition's part of the change. The parts add up exactly, and do not depend on their order.

    An addition raises the ratio by what it spent beyond the midway price of the correct decisions that it
    brought. None if the ratio is undefined at either end.
    """
    after = Ratio(*map(sum, zip(before, *additions, strict=True)))
    if not (before.correct and after.correct):
        return None
    price = (before.spend / before.correct + after.spend / after.correct) / 2
    correct = (before.correct + after.correct) / 2
    return [(its.spend - price * its.correct) / correct for its in additions]
