"""Two-sided tests, and the correction for making many."""

from collections.abc import Hashable, Mapping, Sequence
from math import sqrt
from typing import TypeVar

from scipy.special import bdtr, chdtrc, ndtr

from truecount_analysis.statistics.intervals import Rate

K = TypeVar("K", bound=Hashable)
LARGE_COUNT = 100  # from this count on, the normal curve holds far into its tails


def of_z(z: float) -> float:
    return float(2 * ndtr(-abs(z)))


def mcnemar(gained: int, lost: int) -> float:
    """Returns the p-value of McNemar's exact test."""
    return min(2 * float(bdtr(min(gained, lost), gained + lost, 0.5)), 1) if gained + lost else 1.0


def of_rates(a: Rate, b: Rate) -> float:
    """Fisher's exact test, or for large counts the z-test that it tends to."""
    sizes = round(a.size), round(b.size)
    counts = round(a.value * sizes[0]), round(b.value * sizes[1])
    if not min(sizes) or sum(counts) in (0, sum(sizes)):
        return 1.0
    pooled = sum(counts) / sum(sizes)
    if min(pooled, 1 - pooled) * min(sizes) >= LARGE_COUNT:
        return of_z((b.value - a.value) / sqrt(pooled * (1 - pooled) * (1 / a.size + 1 / b.size)))
    from scipy.stats import hypergeom  # slow to import, and most services never need it

    shape = sum(sizes), sum(counts), sizes[0]
    return min(2 * float(min(hypergeom.cdf(counts[0], *shape), hypergeom.sf(counts[0] - 1, *shape))), 1)


def of_mixes(a: Mapping[K, float], b: Mapping[K, float]) -> tuple[float, float]:
    """The share of one mix that would have to move to give the other, and a chi-squared test of that."""
    total_a, total_b = sum(a.values()), sum(b.values())
    cells = [(a.get(key, 0), b.get(key, 0)) for key in a.keys() | b.keys()]
    moved = sum(abs(x / total_a - y / total_b) for x, y in cells) / 2
    # The test is unreliable for rare kinds, so they are pooled.
    least = 5 * (total_a + total_b) / min(total_a, total_b)
    rare = [cell for cell in cells if sum(cell) < least]
    tested = [cell for cell in cells if sum(cell) >= least]
    if sum(map(sum, rare)) >= least:
        tested.append((sum(x for x, _ in rare), sum(y for _, y in rare)))
    statistic = sum((x * total_b - y * total_a) ** 2 / (x + y) for x, y in tested) / (total_a * total_b)
    return moved, float(chdtrc(len(tested) - 1, statistic)) if len(tested) > 1 else 1.0


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusts p-values by Holm's method, so that the chance of any false alarm is that of one test."""
    adjusted, highest = [0.0] * len(p_values), 0.0
    for rank, index in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[index] = highest = max(highest, min((len(p_values) - rank) * p_values[index], 1))
    return adjusted
