"""The gate for a suite that is too small to judge a rate by: no case that passed may now fail."""

from collections.abc import Mapping
from math import sqrt
from typing import NamedTuple

from truecount_analysis.statistics import significance
from truecount_analysis.statistics.differences import Unpaired
from truecount_analysis.statistics.intervals import ALPHA, Rate, wilson, z_for

LARGE_FALL = 0.5  # in one case's pass rate; a case that fell must show that it fell by less
TRIALS_TO_SETTLE = 20  # with so many, a case that passes nine times in ten is nearly always seen to be flaky


class Tried(NamedTuple):
    """One case's scored trials in one run."""

    trials: int = 0
    passes: int = 0

    @property
    def rate(self) -> Rate:
        return Rate(self.passes / self.trials, self.trials)

    @property
    def is_mixed(self) -> bool:
        return 0 < self.passes < self.trials


class Regressions(NamedTuple):
    broken: list[str]
    unsettled: list[str]  # they passed less often, in too few trials to tell broken from flaky
    flaky: list[str]  # they passed a little less often, and luck explains it
    missing: list[str]  # they passed, and now have no scored trial
    fell_together: bool  # the cases together fell by more than luck explains
    passing: int
    trials_needed: int | None  # how many trials of each case to run next, if any is unsettled


def is_too_small(cases: int, margin: float) -> bool:
    """Whether so many cases could not rule out a fall of the margin, even if none changed."""
    return wilson(0, cases)[1] >= margin


def regressions(cases: Mapping[str, tuple[Tried, Tried]]) -> Regressions:
    """Finds the cases that got worse. Each case has the baseline's trials, and then the candidate's."""
    both = {case: (a, b) for case, (a, b) in sorted(cases.items()) if a.trials and b.trials}
    fallen = {case: (a, b) for case, (a, b) in both.items() if b.passes * a.trials < a.passes * b.trials}
    is_steady = sum(_chance_of_flip(a, b) for a, b in both.values()) <= ALPHA / 2
    broken, unsettled, flaky = [], [], []
    for case, (a, b) in fallen.items():
        has_flipped = a.passes == a.trials and not b.passes
        if (has_flipped and is_steady) or significance.of_rates(a.rate, b.rate) < ALPHA / len(both):
            broken.append(case)
        elif _is_flaky(a, b):
            flaky.append(case)
        else:
            unsettled.append(case)
    # A case that went from always failing to always passing must not make up for the others.
    unmended = [(a, b) for a, b in both.values() if a.passes or b.passes < b.trials]
    return Regressions(
        broken=broken,
        unsettled=unsettled,
        flaky=flaky,
        missing=sorted(case for case, (a, b) in cases.items() if a.passes and not b.trials),
        fell_together=_have_fallen(unmended),
        passing=sum(bool(b.passes) for _, b in cases.values()),
        trials_needed=max((_next_trials(*fallen[case]) for case in unsettled), default=None),
    )


def _chance_of_flip(before: Tried, after: Tried) -> float:
    """For a case seen to be flaky, the chance that it passes all of one run and then fails all of another."""
    if not (before.is_mixed or after.is_mixed):
        return 0
    rate = (before.passes + after.passes) / (before.trials + after.trials)
    return rate**before.trials * (1 - rate) ** after.trials


def _is_flaky(before: Tried, after: Tried) -> bool:
    """It was flaky already and has lost at most one pass, or its trials rule out a large fall."""
    if before.is_mixed and after.passes * before.trials >= (before.passes - 1) * after.trials:
        return True
    return Unpaired([(before.rate, after.rate)]).interval()[0] > -LARGE_FALL


def _next_trials(before: Tried, after: Tried) -> int:
    """Doubling soon settles any case, as its fall becomes either significant or surely small."""
    return max(2 * min(before.trials, after.trials), before.trials, after.trials, TRIALS_TO_SETTLE)


def _have_fallen(cases: list[tuple[Tried, Tried]]) -> bool:
    """Says whether the cases fell together, by Mantel and Haenszel's test, in which only trials vary."""
    lost = variance = 0.0
    for a, b in cases:
        trials, passes = a.trials + b.trials, a.passes + b.passes
        lost += passes * b.trials / trials - b.passes
        variance += a.trials * b.trials * passes * (trials - passes) / trials**2 / (trials - 1)
    # Half the error rate is left for the cases one by one, and for running them again.
    return lost - 0.5 > z_for(ALPHA / 2) * sqrt(variance)
