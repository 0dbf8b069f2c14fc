"""Whether a candidate is better than a baseline, worse, or no worse; or how much more it takes to tell."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from truecount_analysis.advice.shortfall import shortfall_of
from truecount_analysis.statistics import significance
from truecount_analysis.statistics.differences import Difference, Paired, Unpaired
from truecount_analysis.statistics.intervals import ALPHA, Interval
from truecount_analysis.statistics.methods import Method
from truecount_analysis.statistics.planning import Plan
from truecount_analysis.statistics.samples import Pairs, Sample, Side, Stratum

Verdict = Literal["better", "worse", "no_worse", "inconclusive"]
Strata = Mapping[Stratum, Sample]

MIX_MOVED = 0.1


@dataclass(frozen=True)
class Comparison:
    verdict: Verdict
    reason: str
    method: Method
    difference: Difference | None = None
    interval: Interval | None = None
    p_value: float | None = None
    mix_differs: bool = False
    shortfall: float = 0  # the share of the candidate's work that is graded less than the baseline's
    plan: Plan | None = None  # set if more samples could settle the verdict

    @property
    def passes(self) -> bool:
        return self.verdict in ("better", "no_worse")

    @property
    def interval_method(self) -> str | None:
        if not (self.difference and self.interval):
            return None
        return self.difference.method + f"_{self.method}" * (self.method is Method.CONFIDENCE_SEQUENCE)


def of_failures_alone(method: Method) -> Comparison:
    """Under checks that only find faults, any two sides have a rate of 0, and so would seem alike."""
    reason = "Both have only failures, from checks that may grade nothing else, so there is no rate."
    return Comparison("inconclusive", reason, method)


def compare(
    baseline: Side, candidate: Side, pairs: Pairs | None, margin: float, method: Method, alpha: float = ALPHA
) -> Comparison:
    before, after = strata(baseline, candidate)
    mix_differs = _mix_differs(before, after)
    untried = sum(sample.decisions for key, sample in before.items() if key not in after) * mix_differs
    shortfall, cause = max(
        shortfall_of(baseline, candidate, pairs),
        (
            untried / baseline.sample.decisions,
            "it has no verdict on a type, difficulty or layer that the baseline has",
        ),
    )
    difference = plain_difference(baseline.sample, candidate.sample, pairs)
    # Pairing by case holds the mix fixed only if no case lies in more than one stratum.
    of_one_kind = sum(s.clusters.cases for s in before.values()) == baseline.sample.clusters.cases
    if mix_differs and not (isinstance(difference, Paired) and of_one_kind):
        if not (shared := sorted(before.keys() & after.keys())):
            reason = "The two sides have no kind of decision in common."
            return Comparison("inconclusive", reason, method, mix_differs=True, shortfall=shortfall)
        difference = Unpaired([(before[key].rate, after[key].rate) for key in shared])

    cases = baseline.sample.clusters.cases, candidate.sample.clusters.cases
    plan: Plan | None = Plan(difference, cases, margin, method, alpha)
    if min(cases) < 2:
        reason = "One sample shows nothing of how results vary."
        return Comparison(
            "inconclusive", reason, method, difference, None, None, mix_differs, shortfall, plan
        )

    low, high = interval = difference.interval(method.z(difference.size, alpha))
    p_value = difference.p_value(method)
    significant = p_value is not None and p_value < alpha
    # This is the lower end if all the candidate's ungraded work had been wrong.
    at_worst = low - shortfall * candidate.sample.rate.value
    verdict: Verdict = "inconclusive"
    if at_worst > 0 and significant:
        verdict, reason = "better", "The whole interval is above zero."
    elif at_worst > -margin:
        verdict, reason = "no_worse", "The interval rules out a fall as large as the margin."
    elif high < 0 and low <= -margin and significant:
        verdict, reason = "worse", "The whole interval is below zero, and it reaches past the margin."
    elif low > -margin or shortfall * candidate.sample.rate.value > difference.estimate + margin > 0:
        reason, plan = f"The candidate may only look good because {cause}.", None
    else:
        reason = "The interval holds both a fall as large as the margin, and no fall."
    plan = plan if verdict == "inconclusive" else None
    return Comparison(verdict, reason, method, difference, interval, p_value, mix_differs, shortfall, plan)


def plain_difference(baseline: Sample, candidate: Sample, pairs: Pairs | None) -> Difference:
    if pairs and pairs.complete:
        once = baseline.decisions == candidate.decisions == pairs.shared
        return Paired(pairs.differences, one_trial_each=once)
    return Unpaired([(baseline.rate, candidate.rate)])


def strata(*sides: Side) -> Iterator[Strata]:
    """Yields each side's samples by layer, decision type and difficulty.

    Difficulty is ignored unless every side states it, and layers are ignored if the sides share none.
    """
    by_difficulty = all(any(key.difficulty for key in side.strata) for side in sides)
    by_layer = bool(set.intersection(*({key.layer for key in side.strata} for side in sides)))
    for side in sides:
        merged: defaultdict[Stratum, list[Sample]] = defaultdict(list)
        for (layer, kind, difficulty), sample in side.strata.items():
            merged[Stratum(layer * by_layer, kind, difficulty * by_difficulty)].append(sample)
        yield {key: Sample.of_all(its) for key, its in merged.items()}


def _mix_differs(*sides: Strata) -> bool:
    moved, p_value = significance.of_mixes(*({key: s.decisions for key, s in side.items()} for side in sides))
    return moved >= MIX_MOVED or p_value < ALPHA
