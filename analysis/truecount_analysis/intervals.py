"""95% intervals for a rate."""

from math import sqrt
from statistics import NormalDist
from typing import NamedTuple

from scipy.special import stdtrit

Z = NormalDist().inv_cdf(0.975)


class Clusters(NamedTuple):
    """Sums over cases, each with `size` decisions of which `correct` are."""

    cases: int
    decisions: int
    correct: int
    size_squares: int
    correct_squares: int
    products: int  # of size and correct


def wilson(rate: float, size: float) -> tuple[float, float]:
    shrink = Z * Z / size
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
    return max(if_copies, size * (Z / float(stdtrit(cases - 1, 0.975))) ** 2)
