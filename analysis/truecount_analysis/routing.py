"""The cheapest model that is good enough for one type of decision."""

from collections.abc import Callable, Mapping
from typing import Literal, NamedTuple

from truecount_analysis.comparison import Comparison, compare
from truecount_analysis.intervals import ALPHA
from truecount_analysis.samples import Coverage, Pairs, Sample, Side

PRICED = 0.99  # of a model's decisions, for its cost to be known


class Advice(NamedTuple):
    proposed: str
    verdict: Literal["switch", "promising", "keep"]
    reason: str
    cost_ratio: float | None = None
    comparison: Comparison | None = None
    samples_needed: int | None = None


def known_cost(sample: Sample) -> float | None:
    return sample.cost_per_decision if sample.costs.n >= PRICED * sample.decisions else None


def most_used(models: Mapping[str, Side]) -> str:
    """Graded or not. Of those that are used alike, the dearest, since advice is of most use there."""

    def rank(name: str) -> tuple[int, float, str]:
        sample, graded = models[name].sample, Coverage.of_all(models[name].coverage.values()).graded
        share = graded.value if graded and graded.value else 1
        return round(sample.decisions / share), known_cost(sample) or 0, name

    return max(models, key=rank)


def advise(
    models: Mapping[str, Side], current: str, margin: float, pairs_with: Callable[[str], Pairs | None]
) -> Advice:
    now = models[current].sample
    cost = known_cost(now)
    if cost is None:
        return Advice(
            current, "keep", "The current model's cost is not known, so none is known to be cheaper."
        )
    costs = {name: known_cost(side.sample) for name, side in models.items()}
    cheaper = {name: its for name, its in costs.items() if its is not None and its < cost}
    good = [name for name in cheaper if round(now.rate.value - models[name].sample.rate.value, 9) <= margin]
    for name in sorted(good, key=lambda name: (cheaper[name], name)):
        # Any of the cheaper ones might have been the lucky one.
        found = compare(models[current], models[name], pairs_with(name), margin, ALPHA / len(cheaper))
        ratio = cost / cheaper[name] if cheaper[name] else None
        if found.verdict in ("better", "no_worse"):
            return Advice(
                name, "switch", "It is cheaper, and established to be within the margin.", ratio, found
            )
        if found.difference and found.mix_differs and round(-found.difference.estimate, 9) > margin:
            continue  # it only had easier decisions
        reason = "It is cheaper, and within the margin so far." if found.samples_to_pass else found.reason
        return Advice(name, "promising", reason, ratio, found, found.samples_to_pass)
    reason = "No cheaper model is within the margin." if cheaper else "No priced model is cheaper."
    return Advice(current, "keep", reason, 1.0)
