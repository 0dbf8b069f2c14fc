"""The gate for a suite that is too small to judge a rate by: no case that passed may now fail."""

from collections.abc import Mapping
from math import sqrt
from typing import NamedTuple

from truecount_analysis.statistics import significance
from truecount_analysis.statistics.intervals import ALPHA, Rate, Z, wilson


class Tried(NamedTuple):
    """One case's scored trials in one run."""

    trials: int = 0
    passes: int = 0


class Regressions(NamedTuple):
    broken: list[str]
    flaky: list[str]  # they passed less often, but by no more than luck explains
    missing: list[str]  # they passed, and now have no scored trial
    fell_together: bool  # the cases together fell by more than luck explains
    passing: int


def is_too_small(cases: int, margin: float) -> bool:
    """Whether so many cases could not rule out a fall of the margin, even if none changed."""
    return wilson(0, cases)[1] >= margin


def regressions(cases: Mapping[str, tuple[Tried, Tried]]) -> Regressions:
    """Finds the cases that got worse. Each case has the baseline's trials, and then the candidate's."""
    both = {case: (a, b) for case, (a, b) in sorted(cases.items()) if a.trials and b.trials}
    fallen = [case for case, (a, b) in both.items() if b.passes * a.trials < a.passes * b.trials]
    broken = {case for case in fallen if _is_broken(*both[case], ALPHA / len(both))}
    # A case that went from always failing to always passing must not make up for the others.
    unmended = [(a, b) for a, b in both.values() if a.passes or b.passes < b.trials]
    return Regressions(
        sorted(broken),
        [case for case in fallen if case not in broken],
        sorted(case for case, (a, b) in cases.items() if a.passes and not b.trials),
        _have_fallen(unmended),
        sum(bool(b.passes) for _, b in cases.values()),
    )


def _is_broken(before: Tried, after: Tried, alpha: float) -> bool:
    if before.passes == before.trials and 2 * after.passes < after.trials:
        return True
    if 2 * before.passes > before.trials and not after.passes and after.trials >= 3:
        return True
    return (
        significance.of_rates(*(Rate(its.passes / its.trials, its.trials) for its in (before, after))) < alpha
    )


def _have_fallen(cases: list[tuple[Tried, Tried]]) -> bool:
    """Says whether the cases fell together, by Mantel and Haenszel's test, in which only trials vary."""
    lost = variance = 0.0
    for a, b in cases:
        trials, passes = a.trials + b.trials, a.passes + b.passes
        lost += passes * b.trials / trials - b.passes
        variance += a.trials * b.trials * passes * (trials - passes) / trials**2 / (trials - 1)
    return lost - 0.5 > Z * sqrt(variance)
