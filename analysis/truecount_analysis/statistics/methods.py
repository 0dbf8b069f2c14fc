"""How much evidence a verdict takes: when it is asked for once, or again and again as data comes."""

from collections.abc import Collection
from enum import StrEnum
from math import exp, log, sqrt

from scipy.special import ndtri

from truecount_analysis.statistics.intervals import ALPHA, z_for

# The sequence is tightest at about eight times this many cases a side, and widens slowly beyond.
PRIOR_CASES = 50


class Method(StrEnum):
    """How a verdict is tested. The confidence sequence is Robbins's normal mixture.

    `size` is the number of independent cases that each side's evidence is worth.
    """

    FIXED_SAMPLE = "fixed_sample"
    CONFIDENCE_SEQUENCE = "confidence_sequence"

    @classmethod
    def for_layers(cls, layers: Collection[str]) -> "Method":
        """Picks the sequence for online data, which keeps growing, and a fixed sample for runs."""
        return cls.CONFIDENCE_SEQUENCE if "online" in layers else cls.FIXED_SAMPLE

    def z(self, size: float, alpha: float = ALPHA) -> float:
        """How many standard errors an interval reaches to each side."""
        if self is Method.FIXED_SAMPLE:
            return z_for(alpha)
        weight = size / PRIOR_CASES
        return sqrt((1 + 1 / weight) * (log(1 + weight) - 2 * log(alpha)))

    def p_value(self, at_one_look: float, size: float) -> float:
        if self is Method.FIXED_SAMPLE:
            return at_one_look
        z, weight = float(ndtri(at_one_look / 2)), size / PRIOR_CASES
        return min(sqrt(1 + weight) * exp(-z * z * weight / (1 + weight) / 2), 1)


def worth(one: float, other: float) -> float:
    """The size of two equal sides that tell as much of a difference as these two."""
    return 2 * one * other / (one + other)
