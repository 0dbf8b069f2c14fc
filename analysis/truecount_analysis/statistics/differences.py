"""A candidate's correct rate less a baseline's, paired by case or not."""

from collections.abc import Callable, Mapping, Sequence
from math import copysign, hypot, sqrt

from truecount_analysis.statistics import significance
from truecount_analysis.statistics.intervals import Interval, Rate, Z
from truecount_analysis.statistics.methods import Method, worth

_EDGE = 1 - 1e-9


class Unpaired:
    """Newcombe's interval and the pooled z-test. Several strata are weighted as Mantel and Haenszel do."""

    def __init__(self, strata: Sequence[tuple[Rate, Rate]]) -> None:
        self.size = sum(worth(a.size, b.size) for a, b in strata)
        self._strata = [(worth(a.size, b.size) / self.size, a, b) for a, b in strata]
        self.rates = (
            sum(weight * a.value for weight, a, _ in self._strata),
            sum(weight * b.value for weight, _, b in self._strata),
        )
        self.estimate = sum(weight * (b.value - a.value) for weight, a, b in self._strata)
        self.method = "newcombe" + "_stratified" * (len(strata) > 1)
        if any(rate.method != "wilson" for stratum in strata for rate in stratum):
            self.method += "_clustered_by_case"

    def interval(self, z: float = Z) -> Interval:
        below, above = [], []
        for weight, a, b in self._strata:
            (a_low, a_high), (b_low, b_high) = a.interval(z), b.interval(z)
            below += [weight * (b.value - b_low), weight * (a_high - a.value)]
            above += [weight * (b_high - b.value), weight * (a.value - a_low)]
        return self.estimate - hypot(*below), self.estimate + hypot(*above)

    def p_value(self, method: Method) -> float | None:
        variance = 0.0
        for weight, a, b in self._strata:
            pooled = (a.value * a.size + b.value * b.size) / (a.size + b.size)
            variance += weight**2 * pooled * (1 - pooled) * (1 / a.size + 1 / b.size)
        if variance < 1e-18:
            return None
        return method.p_value(significance.of_z(self.estimate / sqrt(variance)), self.size)

    @property
    def standard_error(self) -> float:
        return sqrt(
            sum(
                weight**2 * r.value * (1 - r.value) / r.size for weight, *rates in self._strata for r in rates
            )
        )

    def grown(self, baseline: float, candidate: float) -> "Unpaired":
        """Returns the same rates, with each side's size multiplied by its factor."""
        return Unpaired(
            [
                (Rate(a.value, a.size * baseline), Rate(b.value, b.size * candidate))
                for _, a, b in self._strata
            ]
        )


class Paired:
    """Tango's score interval, extended to cases with several trials, whose differences are fractions.

    A difference is tested against the likeliest distribution of cases that has it as its mean. That may
    include flips from pass to fail, or back, that were never seen, so cases that all agree give no false
    certainty.
    """

    def __init__(self, differences: Mapping[float, float], *, one_trial_each: bool) -> None:
        self._differences = differences
        self._one_trial_each = one_trial_each
        self.size = float(sum(differences.values()))
        self.estimate = sum(value * count for value, count in differences.items()) / self.size
        self.method = "tango" if one_trial_each else "tango_over_case_means"

    def interval(self, z: float = Z) -> Interval:
        def end(edge: float) -> float:
            if abs(self._score(edge)) <= z or abs(edge - self.estimate) < 1e-6:
                return copysign(1, edge)
            inner = max(min(self.estimate, _EDGE), -_EDGE)
            return _root(lambda mean: abs(self._score(mean)) - z, inner, edge)

        return end(-_EDGE), end(_EDGE)

    def p_value(self, method: Method) -> float | None:
        if self._one_trial_each and method is Method.FIXED_SAMPLE:
            return significance.mcnemar(*(round(self._differences.get(flip, 0)) for flip in (1, -1)))
        return method.p_value(significance.of_z(self._score(0)), self.size)

    @property
    def standard_error(self) -> float:
        return sqrt(sum(n * (d - self.estimate) ** 2 for d, n in self._differences.items())) / self.size

    def grown(self, baseline: float, candidate: float) -> "Paired":
        """Returns the same differences over more cases.

        The sides share cases, so the smaller factor holds.
        """
        counts = {value: count * min(baseline, candidate) for value, count in self._differences.items()}
        return Paired(counts, one_trial_each=self._one_trial_each)

    def _score(self, mean: float) -> float:
        def slope(tilt: float) -> float:
            return sum(n * (d - mean) / (1 + tilt * (d - mean)) for d, n in self._differences.items())

        gap = self.estimate - mean
        if abs(gap) < 1e-12:
            return 0
        # The tilt can go no further than this. Unseen flips then make up the rest of the gap.
        limit = _EDGE / (1 + mean) if gap > 0 else -_EDGE / (1 - mean)
        tilt = limit if slope(limit) * gap >= 0 else _root(slope, 0, limit)
        return copysign(sqrt(self.size * tilt * gap), gap)


Difference = Paired | Unpaired


def _root(function: Callable[[float], float], start: float, end: float) -> float:
    from scipy.optimize import brentq  # slow to import, and most services never need it

    return float(brentq(function, start, end))
