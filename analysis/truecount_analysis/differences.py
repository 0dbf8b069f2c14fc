"""A candidate's correct rate less a baseline's, paired by case or not."""

from collections.abc import Callable, Mapping, Sequence
from math import copysign, hypot, sqrt

from truecount_analysis import significance
from truecount_analysis.intervals import Interval, Rate, Z

_EDGE = 1 - 1e-9


class Unpaired:
    """Newcombe's interval and the pooled z-test. Several strata are weighted as Mantel and Haenszel do."""

    def __init__(self, strata: Sequence[tuple[Rate, Rate]]) -> None:
        weights = [a.size * b.size / (a.size + b.size) for a, b in strata]
        self._strata = [(weight / sum(weights), a, b) for weight, (a, b) in zip(weights, strata, strict=True)]
        self.estimate = sum(weight * (b.value - a.value) for weight, a, b in self._strata)
        # As if both sides were as small as the smaller.
        self.size = sum(min(a.size, b.size) for a, b in strata)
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

    @property
    def p_value(self) -> float | None:
        variance = 0.0
        for weight, a, b in self._strata:
            pooled = (a.value * a.size + b.value * b.size) / (a.size + b.size)
            variance += weight**2 * pooled * (1 - pooled) * (1 / a.size + 1 / b.size)
        return significance.of_z(self.estimate / sqrt(variance)) if variance > 1e-18 else None

    @property
    def variance(self) -> float:
        """Of one observation from each side. The rates are drawn towards a half, so that it errs high."""
        return sum(
            weight * (eased := (rate.value * rate.size + 2) / (rate.size + 4)) * (1 - eased)
            for weight, *rates in self._strata
            for rate in rates
        )


class Paired:
    """Tango's score interval, widened to cases with several trials, whose differences are fractions.

    A difference is tested against the likeliest spread of the cases that would have it as its mean. That
    spread may hold whole flips that were never seen, so cases that all agree give no false certainty.
    """

    def __init__(self, differences: Mapping[float, int], *, one_trial_each: bool) -> None:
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

    @property
    def p_value(self) -> float | None:
        if self._one_trial_each:
            return significance.mcnemar(self._differences.get(1, 0), self._differences.get(-1, 0))
        return significance.of_z(self._score(0))

    @property
    def variance(self) -> float:
        """Of one case, with a flip each way added so that it errs high."""
        squares = sum(value**2 * count for value, count in self._differences.items())
        return (squares + 2) / (self.size + 2)

    def _score(self, mean: float) -> float:
        def slope(tilt: float) -> float:
            return sum(n * (d - mean) / (1 + tilt * (d - mean)) for d, n in self._differences.items())

        gap = self.estimate - mean
        if abs(gap) < 1e-12:
            return 0
        # At this tilt, the rest of the way is made by unseen flips.
        limit = _EDGE / (1 + mean) if gap > 0 else -_EDGE / (1 - mean)
        tilt = limit if slope(limit) * gap >= 0 else _root(slope, 0, limit)
        return copysign(sqrt(self.size * tilt * gap), gap)


Difference = Paired | Unpaired


def _root(function: Callable[[float], float], start: float, end: float) -> float:
    from scipy.optimize import brentq  # slow to import, and most services never need it

    return float(brentq(function, start, end))
