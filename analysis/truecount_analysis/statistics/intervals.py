"""95% intervals for a rate."""

from math import sqrt
from statistics import NormalDist
from typing import Literal, NamedTuple

from scipy.special import stdtrit

ALPHA = 0.05
Z = NormalDist().inv_cdf(1 - ALPHA / 2)

Interval = tuple[float, float]


class Clusters(NamedTuple):
    """Sums over cases. A case's size is its number of decisions, and `correct` counts the right ones."""

    cases: int
    decisions: int
    correct: int
    size_squares: int
    correct_squares: int
    products: int  # the sum of each case's size times its correct decisions


class Rate(NamedTuple):
    """An observed rate, and how many independent observations it is worth."""

    value: float
    size: float
    method: Literal["wilson", "wilson_clustered_by_case"] = "wilson"

    @classmethod
    def of(cls, clusters: Clusters) -> "Rate":
        value = clusters.correct / clusters.decisions
        if clusters.cases < clusters.decisions:
            return cls(value, effective_size(clusters), "wilson_clustered_by_case")
        return cls(value, clusters.decisions)

    def interval(self, z: float = Z) -> Interval:
        return wilson(self.value, self.size, z)


def z_for(alpha: float) -> float:
    """Returns the z of a two-sided interval that misses with the probability `alpha`."""
    return NormalDist().inv_cdf(1 - alpha / 2)


def t_for(cases: int) -> float:
    """Returns Student's t, which replaces `Z` where a spread is estimated from this many cases."""
    return float(stdtrit(cases - 1, 1 - ALPHA / 2))


def wilson(rate: float, size: float, z: float = Z) -> Interval:
    shrink = z * z / size
    centre = (rate + shrink / 2) / (1 + shrink)
    reach = sqrt(shrink * rate * (1 - rate) + shrink * shrink / 4) / (1 + shrink)
    return (centre - reach if rate > 0 else 0.0, centre + reach if rate < 1 else 1.0)


def effective_size(clusters: Clusters) -> float:
    """How many independent decisions would say as much as these, whose cases repeat.

    This is Korn and Graubard's: the size at which a binomial has the variance seen between cases,
    lowered for how few cases that variance was seen in. It is never taken below the size at which
    every repeat is a mere copy, which is also all that can be said when no outcome differs.
    """
    cases, decisions, correct, size_squares, correct_squares, products = clusters
    if_copies = decisions**2 / size_squares
    if cases < 2 or correct in (0, decisions):
        return if_copies
    # In whole numbers, so that nothing cancels.
    scatter = correct_squares * decisions**2 - 2 * correct * products * decisions + correct**2 * size_squares
    variance = scatter / decisions**4 * cases / (cases - 1)
    binomial = correct * (decisions - correct) / decisions**2
    size = min(binomial / variance, decisions) if variance else decisions
    return max(if_copies, size * (Z / t_for(cases)) ** 2)
