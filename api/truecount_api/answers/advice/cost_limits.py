"""What a gate holds a candidate's cost to: a budget, a stated rise, or else twice the baseline's cost."""

from typing import NamedTuple

from truecount.words import money
from truecount_analysis.advice.comparison import strata
from truecount_analysis.statistics import costs
from truecount_analysis.statistics.intervals import Interval
from truecount_analysis.statistics.samples import Sample
from truecount_api.answers.advice.comparison import Compared
from truecount_api.answers.advice.parameters import GateParameters
from truecount_api.answers.advice.shapes import Comparison, GateOutcome
from truecount_api.answers.shapes import Headline

DEFAULT_RATIO = 2


class Ruling(NamedTuple):
    outcome: GateOutcome
    reason: str


class _Rise(NamedTuple):
    """The candidate's cost per correct as a multiple of the baseline's, and the samples that give it."""

    before: Sample | None
    after: Sample | None
    ratio: float | None
    interval: Interval | None
    is_at_common_mix: bool = False

    def in_words(self) -> str:
        words = f"A correct decision costs {self.ratio:.2f} times the baseline's"
        words += " at a common mix of work" * self.is_at_common_mix
        if self.interval:
            words += f" (95% CI {self.interval[0]:.2f} to {self.interval[1]:.2f})"
        return words


def ruling(compared: Compared, asked: GateParameters, on_cases: bool) -> Ruling | None:
    """Returns None if the cost is within the limits. A `pass` says why it could not be held to any."""
    comparison, rise = compared.data, _rise(compared, on_cases)
    candidate = comparison["candidate"]
    is_free = candidate["cost_per_correct_usd"] == 0 and not candidate["unpriced"]
    objections = []
    if asked.budget is not None:
        objections.append(_on_budget(candidate, asked.budget))
    if asked.max_cost_rise is not None and not is_free:
        objections.append(_on_rise(comparison, rise, 1 + asked.max_cost_rise))
    if not asked.has_cost_limit and (candidate["spend_usd"] or candidate["unpriced"]):
        objections.append(_by_default(rise))
    return min(filter(None, objections), key=lambda its: its.outcome != "over_budget", default=None)


def _rise(compared: Compared, on_cases: bool) -> _Rise:
    comparison, pairs = compared.data, compared.pairs
    if comparison["mix_adjusted"]:
        one, other = strata(*(side for arm in compared.arms if (side := arm.side())))
        samples = costs.at_common_mix(one, other), costs.at_common_mix(other, one)
        change = costs.change(*samples, None)
        return _Rise(*samples, change.ratio, change.ratio_ci, is_at_common_mix=True)
    before, after = (arm.sample for arm in compared.arms)
    interval = comparison["cost_per_correct_ratio_ci"]
    if on_cases and before and after and pairs and pairs.complete:
        interval = costs.ratio_on_these_cases(before, after, pairs) or interval
    return _Rise(before, after, comparison["cost_per_correct_ratio"], interval)


def _on_budget(candidate: Headline, budget: float) -> Ruling | None:
    if candidate["unpriced"]:
        reason = f"The budget cannot be checked. Decisions with no price: {candidate['unpriced']:,}."
        return Ruling("not_enough_data", reason)
    if not candidate["correct"]:
        return Ruling("over_budget", "No decision is correct.")
    if not (interval := candidate["cost_per_correct_ci"]):
        return Ruling("not_enough_data", "One case shows nothing of how costs vary.")
    reason = (
        f"A correct decision costs {money(candidate['cost_per_correct_usd'])} (95% CI {money(interval[0])} to"
        f" {money(interval[1])}), and the budget is {money(budget)}."
    )
    return _against(interval, budget, reason)


def _on_rise(comparison: Comparison, rise: _Rise, limit: float) -> Ruling | None:
    if not rise.interval or comparison["baseline"]["unpriced"] or comparison["candidate"]["unpriced"]:
        reason = "The rise in cost cannot be checked: a cost per correct is unknown, or the baseline is free."
        return Ruling("not_enough_data", reason)
    return _against(rise.interval, limit, f"{rise.in_words()}, and `max_cost_rise` allows {limit:g} times.")


def _by_default(rise: _Rise) -> Ruling | None:
    """Nobody asked for this limit, so it closes the gate on evidence of a rise, and never on noise."""
    if rise.ratio is None:
        return _on_unknown_rise(rise.before, rise.after)
    if rise.ratio <= DEFAULT_RATIO:
        return None
    reason = f"{rise.in_words()}, and the default limit is {DEFAULT_RATIO} times."
    if rise.interval and rise.interval[0] > DEFAULT_RATIO:
        return Ruling("over_budget", f"{reason} To allow more, give `max_cost_rise`, `budget` or `any_cost`.")
    return Ruling("pass", f"{reason} Luck may explain that. To be strict, give `max_cost_rise`.")


def _on_unknown_rise(baseline: Sample | None, candidate: Sample | None) -> Ruling:
    if not (baseline and candidate) or baseline.cost_per_correct is None:
        return Ruling("pass", "Its cost is not checked, as the baseline has no priced, correct decision.")
    if costs.is_less_priced(baseline, candidate):
        reason = "Its cost is unknown, as more of its decisions lack a price. Add prices, or give `any_cost`."
        return Ruling("not_enough_data", reason)
    before, after = baseline.cost_per_correct, candidate.cost_per_correct
    of_before, of_after = costs.interval(baseline), costs.interval(candidate)
    if of_before and of_after and of_after[0] > DEFAULT_RATIO * of_before[1]:
        reason = (
            f"Where it has a price, a correct decision costs {money(after)}, against the baseline's"
            f" {money(before)}. To allow that, give {'`any_cost`' if before else '`budget` or `any_cost`'}."
        )
        return Ruling("not_enough_data", reason)
    return Ruling("pass", "It passes, but the rise in its cost is not known.")


def _against(interval: Interval, limit: float, reason: str) -> Ruling | None:
    if interval[1] <= limit:
        return None
    return Ruling("over_budget" if interval[0] > limit else "not_enough_data", reason)
