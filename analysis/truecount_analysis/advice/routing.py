"""The cheapest model that is good enough for one type of decision."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from truecount_analysis.advice.comparison import Comparison, strata
from truecount_analysis.statistics.costs import known_cost
from truecount_analysis.statistics.intervals import ALPHA
from truecount_analysis.statistics.samples import Coverage, Side

FEWEST_CASES = 10  # a model with fewer is never switched to, so it does not count among the rivals

Compared = Callable[[str, float], Comparison]  # compares a model with the current one, at an error rate


class Proposal(NamedTuple):
    model: str
    cost_share: float  # its cost as a share of the current model's, on the current model's work
    comparison: Comparison


class Advice(NamedTuple):
    verdict: Literal["switch", "promising", "keep"]
    reason: str
    proposal: Proposal | None = None
    next_to_try: Proposal | None = None


def most_used(models: Mapping[str, Side], lately: Mapping[str, float]) -> str:
    """Returns the model with the most recent work, graded or not.

    A tie goes to the most expensive, where advice helps most. `lately` is the recent share of each model's
    work.
    """

    def rank(name: str) -> tuple[int, float, float, str]:
        sample, graded = models[name].sample, Coverage.of_all(models[name].coverage.values()).graded
        in_all = sample.decisions / (graded.value if graded and graded.value else 1)
        return round(in_all * lately.get(name, 0)), round(in_all), known_cost(sample) or 0, name

    return max(models, key=rank)


def advise(models: Mapping[str, Side], current: str, margin: float, compared: Compared) -> Advice:
    if known_cost(models[current].sample) is None:
        return Advice("keep", "The current model's cost is not known, so none is known to be cheaper.")
    shares = {name: _cost_share(models[current], side) for name, side in models.items() if name != current}
    cheaper = sorted((share, name) for name, share in shares.items() if share is not None and share < 1)
    rivals = {name for _, name in cheaper if models[name].sample.clusters.cases >= FEWEST_CASES}
    alpha = ALPHA / max(len(rivals), 1)  # the best of several rivals may just be lucky
    promising: list[Proposal] = []
    for share, name in cheaper:
        alone = compared(name, ALPHA)
        if alone.verdict == "worse" or (alone.difference and round(-alone.difference.estimate, 9) > margin):
            continue
        found = alone if alpha == ALPHA else compared(name, alpha)
        if found.passes and name in rivals:
            reason = "It is cheaper, and established to be within the margin."
            return Advice("switch", reason, Proposal(name, share, found), _best(promising, rivals))
        promising.append(Proposal(name, share, found))
    if not (best := _best(promising, rivals)):
        return Advice(
            "keep", "No cheaper model is within the margin." if cheaper else "No priced model is cheaper."
        )
    is_open = best.comparison.plan or best.comparison.passes
    reason = "It is cheaper, and within the margin so far." if is_open else best.comparison.reason
    return Advice("promising", reason, best, best)


def _best(promising: list[Proposal], rivals: set[str]) -> Proposal | None:
    """Picks the cheapest proposal, but prefers any model with enough cases to one with a lucky few."""
    return min(promising, key=lambda its: (its.model not in rivals, its.cost_share), default=None)


def _cost_share(current: Side, other: Side) -> float | None:
    """Returns the other model's relative cost at the current one's mix, since harder work costs more."""
    now, then = known_cost(current.sample), known_cost(other.sample)
    if not now or then is None:
        return None
    ours, theirs = strata(current, other)
    shared = [
        (sample.costs, cost)
        for key, sample in ours.items()
        if key in theirs and (cost := theirs[key].cost_per_decision) is not None
    ]
    spent = sum(costs.x for costs, _ in shared)
    return round(sum(costs.n * cost for costs, cost in shared) / spent if spent else then / now, 12)
