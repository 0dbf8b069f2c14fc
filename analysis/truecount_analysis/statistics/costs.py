"""Intervals and tests of costs. A cost is a ratio of sums, so its logarithm is used, as nearer to normal."""

from collections.abc import Mapping
from math import exp, log, sqrt
from typing import NamedTuple

from scipy.special import stdtr

from truecount_analysis.statistics import significance
from truecount_analysis.statistics.intervals import Interval, Rate, Z, t_for
from truecount_analysis.statistics.methods import worth
from truecount_analysis.statistics.samples import Pairs, Sample, Stratum

LEAST_PRICED_SHARE = 0.99  # of a sample's decisions, for its cost to be known
LEAST_CASES = 30  # costs are too skewed to test on fewer
# A sample that lacks its share of expensive cases looks both cheaper and steadier than the truth. So the
# upper end allows for this many more, each as expensive as the case that a random dollar went to.
UNSEEN_DEAR_CASES = 20
BEYOND_LUCK = 0.001  # a p-value so small that sides which lack prices alike are hardly ever told apart


class Change(NamedTuple):
    """A change in cost per correct: the candidate's minus the baseline's, and its ratio to the baseline's."""

    difference: float | None = None
    difference_ci: Interval | None = None
    ratio: float | None = None
    ratio_ci: Interval | None = None


def known_cost(sample: Sample) -> float | None:
    return sample.cost_per_decision if sample.costs.n >= LEAST_PRICED_SHARE * sample.decisions else None


def is_less_priced(baseline: Sample, candidate: Sample) -> bool:
    """Whether the candidate's cost is unknown for want of prices that the baseline does not lack."""
    before, after = (Rate(its.costs.n / its.decisions, its.clusters.cases) for its in (baseline, candidate))
    if known_cost(candidate) is not None or after.value >= before.value:
        return False
    return before.value - after.value > 0.5 or significance.of_rates(before, after) < BEYOND_LUCK


def at_common_mix(side: Mapping[Stratum, Sample], other: Mapping[Stratum, Sample]) -> Sample:
    """Adds up a side's strata, weighting the costs of those that both have as Mantel and Haenszel do.

    So harder work does not seem dearer. A stratum that only this side has counts as it is.
    """
    shared = {key: worth(its.decisions, other[key].decisions) for key, its in side.items() if key in other}
    scale = sum(side[key].decisions for key in shared) / (sum(shared.values()) or 1)
    weights = {key: scale * share / side[key].decisions for key, share in shared.items()}
    return Sample.of_all(
        Sample(its.clusters, its.costs.weighted(weights.get(key, 1))) for key, its in side.items()
    )


def interval(sample: Sample) -> Interval | None:
    """Returns the 95% interval of the cost per correct."""
    cost, cases = sample.cost_per_correct, _priced_cases(sample)
    if cost is None or cases < 2:
        return None
    if not cost:
        return 0.0, 0.0
    factor = exp(t_for(cases) * _log_error(sample))
    unseen = UNSEEN_DEAR_CASES * max(_spread(sample), 0) / sample.clusters.cases
    # The ends are rounded, since the last digits of a sum of floats depend on the order of the rows.
    return float(f"{cost / factor:.6g}"), float(f"{cost * (factor + unseen):.6g}")


def change(baseline: Sample, candidate: Sample, pairs: Pairs | None) -> Change:
    """Compares two costs per correct. The sides' intervals are combined by Newcombe's method."""
    a, b = baseline.cost_per_correct, candidate.cost_per_correct
    if a is None or b is None:
        return Change()
    is_known = None not in (known_cost(baseline), known_cost(candidate))
    ratio = b / a if a and is_known else None
    if not ((of_a := interval(baseline)) and (of_b := interval(candidate))):
        return Change(b - a, None, ratio)
    correlation = 0.0
    if pairs and a and b:
        correlation = (
            _joint_scatter(baseline, candidate, pairs) / _log_error(baseline) / _log_error(candidate)
        )

    def reach(one: float, other: float) -> float:
        return sqrt(max(one**2 + other**2 - 2 * correlation * one * other, 0))

    difference_ci = b - a - reach(b - of_b[0], of_a[1] - a), b - a + reach(of_b[1] - b, a - of_a[0])
    if not ratio:
        return Change(b - a, difference_ci, ratio, None if ratio is None else (0.0, 0.0))
    below, above = reach(log(b / of_b[0]), log(of_a[1] / a)), reach(log(of_b[1] / b), log(a / of_a[0]))
    return Change(b - a, difference_ci, ratio, (ratio * exp(-below), ratio * exp(above)))


def ratio_on_these_cases(baseline: Sample, candidate: Sample, pairs: Pairs) -> Interval | None:
    """Bounds the ratio of costs on a fixed set of cases, so it makes no allowance for unseen ones."""
    ratio, cases = change(baseline, candidate, pairs).ratio, pairs.shared
    if not ratio or cases < 2:
        return None
    scatter = _scatter(baseline) + _scatter(candidate) - 2 * _joint_scatter(baseline, candidate, pairs)
    factor = exp(t_for(cases) * sqrt(scatter * cases / (cases - 1))) if scatter > 1e-12 else 1
    return round(ratio / factor, 9), round(ratio * factor, 9)


def per_decision_p_value(before: Sample, after: Sample) -> float | None:
    a, b = before.cost_per_decision, after.cost_per_decision
    sizes = before.clusters.cases, after.clusters.cases
    if a is None or b is None or min(*sizes, before.costs.n, after.costs.n) < LEAST_CASES:
        return None
    if not (a and b):
        return 1.0 if a == b else _from_nothing(before if a else after, min(sizes))
    # A small sample of skewed costs hides its spread, so the wider of the two serves for both.
    spread = max(_spread(before), _spread(after), 1e-12)
    t = abs(log(b / a)) / sqrt(spread * (1 / sizes[0] + 1 / sizes[1]))
    return float(2 * stdtr(min(sizes) - 1, -t))


def _from_nothing(paid: Sample, cases: int) -> float:
    return float(2 * stdtr(cases - 1, -sqrt(cases / max(_spread(paid), 1e-12))))


def _spread(sample: Sample) -> float:
    """The variance of a case's cost, relative to the mean's square."""
    c = sample.costs
    return (c.xx / c.x**2 - 2 * c.xn / c.x / c.n + c.nn / c.n**2) * sample.clusters.cases


def _priced_cases(sample: Sample) -> int:
    return min(sample.clusters.cases, round(sample.costs.n))


def _scatter(sample: Sample) -> float:
    """The variance of the logarithm of the cost per correct."""
    c = sample.costs
    return max(c.xx / c.x**2 - 2 * c.xy / c.x / c.y + c.yy / c.y**2, 0) if c.x else 0


def _joint_scatter(baseline: Sample, candidate: Sample, pairs: Pairs) -> float:
    a, b = baseline.costs, candidate.costs
    return pairs.xx / a.x / b.x - pairs.xy / a.x / b.y - pairs.yx / a.y / b.x + pairs.yy / a.y / b.y


def _log_error(sample: Sample) -> float:
    cases = _priced_cases(sample)
    # The second term allows for failures where none was seen, as Wilson's interval does.
    return sqrt(_scatter(sample) * cases / (cases - 1) + (Z / cases) ** 2)
