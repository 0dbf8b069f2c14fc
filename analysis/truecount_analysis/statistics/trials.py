"""Repeated trials of cases."""

from collections.abc import Mapping
from math import comb, sqrt

from truecount_analysis.statistics.intervals import Rate, Z, t_for

# Maps a number of trials, and of passes among them, to how many cases had that result.
Tally = Mapping[tuple[int, int], int]


def pass_at(k: int, tally: Tally) -> float | None:
    """The chance that at least one of k trials passes."""
    none = pass_hat(k, {(trials, trials - passes): cases for (trials, passes), cases in tally.items()})
    return None if none is None else 1 - none


def pass_hat(k: int, tally: Tally) -> float | None:
    """The chance that all of k trials pass. None if any case has fewer: leaving it out could flatter."""
    if not tally or k > min(trials for trials, _ in tally):
        return None
    chances = (cases * (comb(passes, k) / comb(trials, k)) for (trials, passes), cases in tally.items())
    return sum(chances) / sum(tally.values())


def standard_error(tally: Tally) -> float | None:
    """The standard error of the mean of the cases' rates. None if all have the same rate."""
    mean, count = pass_hat(1, tally), sum(tally.values())
    if mean is None or len({passes / trials for trials, passes in tally}) < 2:
        return None
    scatter = sum(cases * (passes / trials - mean) ** 2 for (trials, passes), cases in tally.items())
    return sqrt(scatter / (count - 1) / count)


def rate(tally: Tally) -> Rate | None:
    """The mean of the cases' rates, sized as in `intervals.effective_size` but with equal weights."""
    mean, error, cases = pass_hat(1, tally), standard_error(tally), sum(tally.values())
    if mean is None:
        return None
    all_trials = sum(trials * count for (trials, _), count in tally.items())
    if all_trials == cases:
        return Rate(mean, cases)
    size = 0.0
    if error:
        few = (Z / t_for(cases)) ** 2
        size = min(mean * (1 - mean) / error**2, all_trials) * few
    return Rate(mean, max(size, cases), "wilson_clustered_by_case")
