"""Differences in cost. A cost is a ratio of sums, whose logarithm is nearer to normal than itself."""

from math import exp, log, sqrt

from scipy.special import stdtr

from truecount_analysis.intervals import Interval, Z, t_for
from truecount_analysis.samples import Pairs, Sample

LEAST_CASES = 30  # costs are too skewed to test on fewer


def per_correct(
    baseline: Sample, candidate: Sample, pairs: Pairs | None
) -> tuple[float | None, Interval | None]:
    """The candidate's less the baseline's. Each side's interval is recovered into one, as Newcombe does."""
    a, b = baseline.cost_per_correct, candidate.cost_per_correct
    if a is None or b is None:
        return None, None
    cases = min(baseline.clusters.cases, candidate.clusters.cases)
    if cases < 2:
        return b - a, None
    error_a, error_b, correlation = _log_error(baseline), _log_error(candidate), 0.0
    if pairs and a and b:
        x, y = baseline.costs, candidate.costs
        joint = pairs.xx / x.x / y.x - pairs.xy / x.x / y.y - pairs.yx / x.y / y.x + pairs.yy / x.y / y.y
        correlation = joint / error_a / error_b
    t = t_for(cases)

    def reach(one: float, other: float) -> float:
        return sqrt(max(one**2 + other**2 - 2 * correlation * one * other, 0))

    below = reach(b * (1 - exp(-t * error_b)), a * (exp(t * error_a) - 1))
    above = reach(b * (exp(t * error_b) - 1), a * (1 - exp(-t * error_a)))
    return b - a, (b - a - below, b - a + above)


def per_decision_p_value(before: Sample, after: Sample) -> float | None:
    a, b = before.cost_per_decision, after.cost_per_decision
    sizes = before.clusters.cases, after.clusters.cases
    if a is None or b is None or min(*sizes, before.costs.n, after.costs.n) < LEAST_CASES:
        return None
    if not (a and b):
        return None if a == b else _from_nothing(before if a else after, min(sizes))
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


def _log_error(sample: Sample) -> float:
    c, cases = sample.costs, sample.clusters.cases
    scatter = c.xx / c.x**2 - 2 * c.xy / c.x / c.y + c.yy / c.y**2 if c.x else 0
    # The second term is what Wilson's interval allows for failures where none was seen.
    return sqrt(max(scatter, 0) * cases / (cases - 1) + (Z / cases) ** 2)
