"""What each part of a model's usage is worth, so that more output is not mistaken for a higher price."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from truecount_analysis.changes.sums import Calls, Model, Prices, Slice

PER_CALL = "call"  # the part that every call has one of
# Where the costs fit many sets of rates, this faint pull picks the one nearest to a flat rate.
PULL = 1e-6
FIRMLY = 1e5  # the weight of a condition that a fit must meet
EXACTLY = 1e-5


def of_models(slices: Sequence[Slice], prices: Prices) -> dict[Model, Mapping[str, float]]:
    """Only their proportions matter. The listed ones hold, or else those that best fit the stated costs."""
    seen: defaultdict[Model, list[list[Calls]]] = defaultdict(list)
    for its in slices:
        for model in {*its.before.calls, *its.after.calls}:
            seen[model].append([work.calls.get(model, Calls(0, 0, {})) for work in its])
    return {
        model: prices.rates.get(model) or (_fitted(calls) if model.has_usage else {PER_CALL: 1})
        for model, calls in seen.items()
    }


def _fitted(seen: Sequence[Sequence[Calls]]) -> dict[str, float]:
    """`seen` has one model's calls, by slice and then by period."""
    from scipy.optimize import nnls  # slow to import, and most services never need it

    names = sorted({name for its in seen for calls in its for name in calls.parts})
    counts = np.array(
        [[[calls.parts.get(name, 0) for name in names] for calls in its] for its in seen], float
    )
    usd = np.array([[calls.usd for calls in its] for its in seen], float)
    if not (usd.sum() and counts.sum()):
        return {}
    # Scaled so that a flat rate is 1.
    counts, usd, pull = counts / counts.sum(), usd / usd.sum(), PULL * np.eye(len(names))
    usage, costs = np.vstack([*counts, pull]), np.concatenate([*usd, pull.diagonal()])
    rates, _ = nnls(usage, costs)

    # Slices may pay at different levels. Rates under which each slice's level stayed put explain more.
    in_both = usd.all(axis=1)
    before, after = (counts[in_both] / usd[in_both, :, None]).swapaxes(0, 1)
    steady, _ = nnls(np.vstack([usage, FIRMLY * (after - before)]), np.append(costs, np.zeros(len(after))))
    if (abs((after - before) @ steady) < EXACTLY * before @ steady).all():
        rates = steady
    return dict(zip(names, rates.tolist(), strict=True))
