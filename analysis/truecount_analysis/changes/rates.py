"""What each part of a model's usage is worth, so that more output is not mistaken for a higher price."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from truecount_analysis.changes.sums import Calls, Model, Prices, Slice

PER_CALL = "call"  # the part that every call has one of
# Where the costs fit many sets of rates, this faint pull picks the one nearest to a flat rate.
PULL = 1e-6


def of_models(slices: Sequence[Slice], prices: Prices) -> dict[Model, Mapping[str, float]]:
    """Only their proportions matter. The listed ones hold, or else those that best fit the stated costs."""
    seen: defaultdict[Model, list[Calls]] = defaultdict(list)
    for work in (work for its in slices for work in its):
        for model, calls in work.calls.items():
            seen[model].append(calls)
    return {
        model: prices.rates.get(model) or (_fitted(calls) if model.has_usage else {PER_CALL: 1})
        for model, calls in seen.items()
    }


def _fitted(seen: Sequence[Calls]) -> dict[str, float]:
    from scipy.optimize import nnls  # slow to import, and most services never need it

    names = sorted({name for calls in seen for name in calls.parts})
    counts = np.array([[calls.parts.get(name, 0) for name in names] for calls in seen], float)
    usd = np.array([calls.usd for calls in seen])
    if not (usd.sum() and counts.sum()):
        return {}
    pull = PULL * np.eye(len(names))
    # Scaled so that a flat rate is 1.
    rates, _ = nnls(
        np.vstack([counts / counts.sum(), pull]), np.concatenate([usd / usd.sum(), pull.diagonal()])
    )
    return dict(zip(names, rates.tolist(), strict=True))
