"""Whether a candidate is better than a baseline, worse, or no worse; or how much more it takes to tell."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import ceil
from statistics import NormalDist
from typing import Literal

from truecount_analysis import significance
from truecount_analysis.differences import Difference, Paired, Unpaired
from truecount_analysis.intervals import ALPHA, Interval, z_for
from truecount_analysis.samples import Pairs, Sample, Side
from truecount_analysis.shortfall import shortfall_of

Verdict = Literal["better", "worse", "no_worse", "inconclusive"]

POWER = 0.8
WIDEST_GAP = 0.1  # a larger one in a small sample is mostly luck, and planning for it would ask too little
NARROWEST_GAP = 0.01
MIX_MOVED = 0.1


@dataclass(frozen=True)
class Comparison:
    verdict: Verdict
    reason: str
    difference: Difference | None = None
    interval: Interval | None = None
    samples_needed: int | None = None  # more cases on each side; a decision with no case is one
    mix_differs: bool = False
    shortfall: float = 0  # the share of the candidate's work that is graded less than the baseline's
    samples_to_pass: int | None = None  # the same, for `no_worse` alone


def compare(
    baseline: Side, candidate: Side, pairs: Pairs | None, margin: float, alpha: float = ALPHA
) -> Comparison:
    before, after = _strata(baseline, candidate)
    mix_differs = _mix_differs(before, after)
    untried = sum(sample.decisions for key, sample in before.items() if key not in after) * mix_differs
    shortfall, cause = max(
        shortfall_of(baseline, candidate, pairs),
        (
            untried / baseline.sample.decisions,
            "it has no verdict on a type or difficulty that the baseline has",
        ),
    )
    difference = plain_difference(baseline.sample, candidate.sample, pairs)
    # Pairing holds the mix fixed only where each case is of one kind.
    of_one_kind = sum(s.clusters.cases for s in before.values()) == baseline.sample.clusters.cases
    if mix_differs and not (isinstance(difference, Paired) and of_one_kind):
        if not (shared := sorted(before.keys() & after.keys())):
            reason = "The two sides have no kind of decision in common."
            return Comparison("inconclusive", reason, mix_differs=True, shortfall=shortfall)
        difference = Unpaired([(before[key].rate, after[key].rate) for key in shared])

    smaller = min(baseline.sample, candidate.sample, key=lambda sample: sample.rate.size)
    worth = 1 if isinstance(difference, Paired) else smaller.rate.size / smaller.clusters.cases
    to_pass = difference.estimate + margin
    needed: int | None = _samples_needed(difference, max(-difference.estimate, to_pass), alpha, worth)
    needed_to_pass: int | None = _samples_needed(difference, to_pass, alpha, worth)
    if min(baseline.sample.clusters.cases, candidate.sample.clusters.cases) < 2:
        reason = "One sample shows nothing of how results vary."
        return Comparison(
            "inconclusive", reason, difference, None, needed, mix_differs, shortfall, needed_to_pass
        )

    low, high = interval = difference.interval(z_for(alpha))
    significant = difference.p_value is not None and difference.p_value < alpha
    # As if all that is missing had been wrong.
    at_worst = low - shortfall * candidate.sample.rate.value
    verdict: Verdict = "inconclusive"
    if at_worst > 0 and significant:
        verdict, reason = "better", "The whole interval is above zero."
    elif at_worst > -margin:
        verdict, reason = "no_worse", "The interval rules out a fall as large as the margin."
    elif high < 0 and low <= -margin and significant:
        verdict, reason = "worse", "The whole interval is below zero, and it reaches past the margin."
    elif low > -margin or shortfall * candidate.sample.rate.value > difference.estimate + margin > 0:
        reason, needed, needed_to_pass = f"The candidate may only look good because {cause}.", None, None
    else:
        reason = "The interval holds both a fall as large as the margin, and no fall."
    needed = needed if verdict == "inconclusive" else None
    return Comparison(verdict, reason, difference, interval, needed, mix_differs, shortfall, needed_to_pass)


def plain_difference(baseline: Sample, candidate: Sample, pairs: Pairs | None) -> Difference:
    if pairs and pairs.complete:
        once = baseline.decisions == candidate.decisions == pairs.shared
        return Paired(pairs.differences, one_trial_each=once)
    return Unpaired([(baseline.rate, candidate.rate)])


def _samples_needed(difference: Difference, gap: float, alpha: float, worth: float) -> int:
    """To show, with our power, that the truth is `gap` away from what a verdict must rule out."""
    gap = min(max(gap, NARROWEST_GAP), WIDEST_GAP)
    reach = z_for(alpha) + NormalDist().inv_cdf(POWER)
    # A fall needs flips, however few were seen; and the last term is for the tests' continuity.
    total = reach**2 * max(difference.variance, gap) / gap**2 + 2 / gap
    return max(ceil((total - difference.size) / worth), ceil(difference.size / worth / 10))


def _strata(*sides: Side) -> Iterator[Mapping[tuple[str, str], Sample]]:
    """A difficulty that only one side states is no difference in their work."""
    by_difficulty = all(any(difficulty for _, difficulty in side.strata) for side in sides)
    for side in sides:
        kinds = {kind for kind, _ in side.strata}
        yield (
            side.strata
            if by_difficulty
            else {
                (kind, ""): Sample.of_all(sample for key, sample in side.strata.items() if key[0] == kind)
                for kind in kinds
            }
        )


def _mix_differs(*sides: Mapping[tuple[str, str], Sample]) -> bool:
    moved, p_value = significance.of_mixes(*({key: s.decisions for key, s in side.items()} for side in sides))
    return moved >= MIX_MOVED or p_value < ALPHA
