"""Tells a different rate from missing calls, where a bill has only dollars.

A rate scales every part and every day exactly alike, and is usually a round number. Missing calls do so only
by chance. So this weighs how unlikely that chance is, given the bill's rounding and how much the calls vary.
"""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from truecount_queries.books.reconciliation import parts
from truecount_queries.books.reconciliation.cells import Cell

# Calls often go untraced, and seldom unbilled. So a rate above the count needs more evidence than one below.
_UNLIKELY_ABOVE, _UNLIKELY_BELOW = 0.002, 0.02
_COARSE = 0.02  # a ratio that rounding leaves less sure than this shows nothing
_PERCENT = 0.01
_DEAREST = 2.5  # times the counted price. A rate above it is taken to be a whole multiple


class Ratio(NamedTuple):
    """Billed over counted, give or take the bill's rounding."""

    value: float
    error: float

    def equals(self, other: "Ratio") -> bool:
        return abs(self.value - other.value) <= self.error + other.error


class Proportions:
    def __init__(self, cell: Cell, price: parts.Pricing) -> None:
        """The cell must have counted dollars."""
        self.cell = cell
        self.whole = Ratio(
            float(cell.billed_usd / cell.counted_usd), float(cell.rounding_usd / cell.counted_usd)
        )
        self._billed = parts.billed_parts(cell)
        counted = parts.costs(cell.counted, price, self._billed) if self._billed else None
        self.by_part = {"": self.whole}
        # A charge for a part that no traced call has, or the reverse, is no matter of rates.
        self.has_strays = False
        if counted and not any(its.is_stated for its in cell.counted):
            self.by_part = {
                part: Ratio(float(its.usd / counted[part]), float(its.rounding_usd / counted[part]))
                for part, its in self._billed.items()
                if counted.get(part)
            }
            self.has_strays = any(
                its.usd > its.rounding_usd and not counted.get(part) for part, its in self._billed.items()
            ) or any(usd > cell.rounding_usd and part not in self._billed for part, usd in counted.items())

    @property
    def is_uniform(self) -> bool:
        return all(its.equals(self.whole) for its in self.by_part.values())

    def is_like(self, other: "Proportions") -> bool:
        shared = other.by_part.keys() & self.by_part.keys()
        return bool(shared) and all(other.by_part[part].equals(self.by_part[part]) for part in shared)

    def fits_a_rate(self) -> bool:
        """Whether some price that a seller might set gives this bill. That does not show that one did."""
        if self.has_strays:
            return False
        if self.whole.value > _DEAREST:
            return self.is_uniform and _is_round(*self.whole, step=1)
        if self.is_uniform and _is_round(*self.whole, step=_PERCENT / 2):
            return True
        rates = self._billed_rates().values()
        # Where rounding is coarse, some price of three digits fits any bill, so only the usual ones count.
        is_sharp = any(its.error < _magnitude(its) / 200 for its in rates)
        steps = 100 if is_sharp else 20
        return bool(rates) and all(_is_round(*its, step=_magnitude(its) / steps) for its in rates)

    def rate_evidence(self, other_days: Sequence["Proportions"], *, is_at_list: bool) -> str:
        """Says what shows a different rate, or nothing. With `is_at_list`, both sides use list prices."""
        if self.has_strays or self.whole.value <= 0:
            return ""
        sharp = [its for its in self.by_part.values() if its.error < _COARSE]
        is_uniform, is_below = self.is_uniform, self.whole.value < 1
        may_be_calls = not is_below and self.may_be_whole_calls()
        if may_be_calls and is_at_list:
            return ""
        on_days = self._chance_on_other_days(other_days)
        in_parts = 1.0
        if is_uniform and len(sharp) > 1 and not may_be_calls:
            in_parts = 0 if self.are_alike() else self._chance_in_parts(sharp)
        # Round counts of tokens give round quotients by themselves. Yet a bill below the count lacks no call.
        may_be_round = is_below or (not may_be_calls and all(its % 10 for its in self.cell.usage if its))
        of_ratio = _chance_of_round(self.whole, _PERCENT) if may_be_round and is_uniform else 1
        of_rates = self._chance_of_round_rates() if may_be_round else 1
        chance = on_days * min(in_parts * of_ratio, of_rates)
        if chance >= (_UNLIKELY_BELOW if is_below else _UNLIKELY_ABOVE):
            return ""
        if not is_uniform:
            return "Each kind of token is billed at a steady price that is not the one counted."
        where = [" for each kind of token"] * (len(sharp) > 1) + [" on other days too"] * (on_days < 1)
        return f"The bill is {self.whole.value:.1%} of what was counted{', and'.join(where)}."

    def may_be_whole_calls(self) -> bool:
        """If every call is alike, a whole number more of them scales the bill just as a rate does."""
        return self.are_alike() and _is_round(*self.whole, step=1 / self.cell.calls)

    def are_alike(self) -> bool:
        """Whether every call has the same tokens."""
        counted, (inputs, outputs) = self.cell.counted, self.cell.usage
        squares = sum(its.input_squares + its.output_squares for its in counted)
        return squares * self.cell.calls == inputs**2 + outputs**2

    def _missing_share(self) -> float:
        """With the calls' own spread, this gives the spread of the ratio that missing calls would make."""
        return math.sqrt(abs(self.whole.value - 1) * self.whole.value)

    def _chance_in_parts(self, sharp: Sequence[Ratio]) -> float:
        counted, (inputs, outputs) = self.cell.counted, self.cell.usage
        # Over the calls, the squares of each one's share of the input less its share of the output.
        squares = sum(
            its.input_squares * outputs**2
            - 2 * its.products * inputs * outputs
            + its.output_squares * inputs**2
            for its in counted
        )
        if not (squares and inputs and outputs):
            return 1
        spread = self._missing_share() * math.sqrt(squares) / (inputs * outputs)
        return min(sum(sorted(its.error for its in sharp)[:2]) / spread, 1)

    def _chance_on_other_days(self, others: Sequence["Proportions"]) -> float:
        """A day of the same traffic adds nothing. Among many days a few agree by chance, so most must."""
        others = [its for its in others if its.cell.counted_usd != self.cell.counted_usd]
        agreeing = list(filter(self.is_like, others))
        if len(agreeing) * 2 < len(others):
            return 1
        spread = self._missing_share() / math.sqrt(self.cell.calls)
        return math.prod(
            min((its.by_part[part].error + self.by_part[part].error) / spread, 1)
            for its in agreeing
            for part in its.by_part.keys() & self.by_part.keys()
        )

    def _chance_of_round_rates(self) -> float:
        chance = 1.0
        for part, rate in self._billed_rates().items():
            step = _magnitude(rate) / 20  # as 2.50 and 2.55 are apart
            if not _is_round(*rate, step):
                return 1
            # A part that is billed as it was counted is round already.
            if part in self.by_part and not self.by_part[part].equals(Ratio(1, 0)):
                chance *= _chance_of_round(rate, step)
        return chance

    def _billed_rates(self) -> dict[str, Ratio]:
        """Each part's billed dollars over its counted tokens."""
        tokens: Counter[str] = Counter()
        for calls in self.cell.counted:
            for part, count in calls.tokens.items():
                tokens[parts.billed_as(part, self._billed)] += count
        return {
            part: Ratio(float(charge.usd / tokens[part]), float(charge.rounding_usd / tokens[part]))
            for part, charge in self._billed.items()
            if tokens[part] and charge.usd > 0
        }


def _magnitude(rate: Ratio) -> float:
    return 10.0 ** math.floor(math.log10(rate.value))


def _is_round(value: float, error: float, step: float) -> bool:
    return abs(value - round(value / step) * step) <= error


def _chance_of_round(ratio: Ratio, step: float) -> float:
    return min(2 * ratio.error / step, 1) if _is_round(*ratio, step) else 1
