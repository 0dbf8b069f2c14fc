"""How many more cases each side needs, if its results go on as they have been."""

from bisect import bisect_left
from dataclasses import dataclass
from math import ceil
from statistics import NormalDist

from truecount_analysis.statistics.differences import Difference
from truecount_analysis.statistics.methods import Method

POWER = 0.8
WIDEST_GAP = 0.1  # a larger gap in a small sample is mostly luck, and planning for it would ask too little
NARROWEST_GAP = 0.01

_BAD_LUCK = NormalDist().inv_cdf(POWER)  # in standard errors


@dataclass(frozen=True)
class Plan:
    difference: Difference
    cases: tuple[int, int]
    margin: float
    method: Method
    alpha: float

    @property
    def to_pass(self) -> int:
        return self._to_rule_out(self.difference.estimate + self.margin, end=0)

    @property
    def to_settle(self) -> int:
        """The further cases needed to reach whichever verdict is nearer, a pass or a fail."""
        fall = -self.difference.estimate
        return self._to_rule_out(fall, end=1) if fall > self.margin - fall else self.to_pass

    def _to_rule_out(self, gap: float, end: int) -> int:
        """Returns the further cases needed to rule out a value that lies `gap` from the estimate.

        `end` is 0 for a value below the estimate, and 1 for a value above.
        """
        gap = min(max(gap, NARROWEST_GAP), WIDEST_GAP)

        def suffices(more: int) -> bool:
            grown = self.difference.grown(*(1 + more / cases for cases in self.cases))
            bound = grown.interval(self.method.z(grown.size, self.alpha))[end]
            return abs(bound - grown.estimate) + _BAD_LUCK * grown.standard_error < gap

        least = enough = ceil(min(self.cases) / 10)
        while not suffices(enough):
            least, enough = enough + 1, enough * 4
        return bisect_left(range(enough), True, lo=least, key=suffices)
