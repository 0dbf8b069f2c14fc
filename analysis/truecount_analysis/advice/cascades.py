"""Cascades: try a model, and pass what the checker rejects on to the next.

Everything is worked out case by case, since the cases that one model fails are those that others fail.
"""

from collections.abc import Sequence
from itertools import permutations
from math import exp, perm, sqrt
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, stdtrit

from truecount_analysis.statistics.intervals import ALPHA, Interval

LEAST_CASES = 20  # costs are too skewed to give an interval from fewer cases

Floats = NDArray[np.float64]
Order = tuple[int, ...]  # models, by their columns


class Results(NamedTuple):
    """Means over each model's trials of each case: a row for a case, and a column for a model."""

    passed: Floats
    crashed: Floats
    cost: Floats
    check_cost: Floats


class Policy(NamedTuple):
    """A cascade, or a model alone. Sums are what one try of each case is expected to give."""

    order: Order
    correct: float
    spend: float
    checker_spend: float  # the part of `spend` that goes on checks
    reached: list[float]  # the share of the cases that each model gets
    rate_interval: Interval
    cost_per_correct_interval: Interval | None
    beaten_by: Order | None  # a longer cascade that beats this one, if any does


class Found(NamedTuple):
    cascades: list[Policy]  # cheapest per correct first
    alone: list[Policy]
    weighed: int


def search(results: Results, false_pass_rate: float = 0, longest: int = 3) -> Found:
    """Finds the cascades that no order as short beats on both the rate and the cost per correct."""
    # A crash leaves no answer that the checker could wrongly pass.
    wrong = np.maximum(1 - results.passed - results.crashed, 0)
    onward = results.crashed + wrong * (1 - false_pass_rate)
    models = onward.shape[1]
    weighed = sum(perm(models, length) for length in range(1, longest + 1))

    def policy(order: Order, beaten_by: Order | None = None) -> Policy:
        # The best of many orders may just be lucky, so the intervals are widened to hold for all at once.
        return _followed(results, onward, order, beaten_by, ALPHA / weighed)

    best = _unbeaten(*_totals(results, onward, longest))
    cascades = [policy(order, beaten_by) for order, beaten_by in best.items() if len(order) > 1]
    return Found(cascades, [policy((model,)) for model in range(models)], weighed)


def _totals(results: Results, onward: Floats, longest: int) -> tuple[list[Order], Floats, Floats]:
    """Every order, shortest first, with its correct answers and its spend."""
    models = range(onward.shape[1])

    def by_length(of_each: Floats, to_go_on: Floats) -> list[Floats]:
        one = of_each.sum(axis=0)
        two = (one + to_go_on.sum(axis=0))[:, None] + _products(onward, of_each)
        if longest == 2:
            return [one, two]
        third = np.array([_products(onward * onward[:, [first]], of_each) for first in models])
        return [one, two, (two + _products(onward, to_go_on))[:, :, None] + third]

    orders = [list(permutations(models, length)) for length in range(1, longest + 1)]

    def listed(tables: list[Floats]) -> Floats:
        pairs = zip(tables, orders, strict=True)
        return np.concatenate([table[tuple(np.transpose(its))] for table, its in pairs if its])

    return (
        [order for its in orders for order in its],
        listed(by_length(results.passed, np.zeros_like(onward))),
        listed(by_length(results.cost, results.check_cost)),
    )


def _products(left: Floats, right: Floats) -> Floats:
    """`left.T @ right`, on one thread. BLAS's threads make it ten times slower on a busy machine."""
    return np.asarray(np.einsum("ca,cb->ab", left, right))


def _unbeaten(orders: Sequence[Order], correct: Floats, spend: Floats) -> dict[Order, Order | None]:
    """Keeps the orders that none as short beats, cheapest per correct first. The first wins a tie.

    Each maps to the cheapest longer order that beats it, if any does.
    """
    costs = np.divide(spend, correct, out=np.full_like(spend, np.inf), where=correct > 0)
    # Sums that were added up in another order must still tie.
    costs, correct = _rounded(costs), _rounded(correct)
    ranked = np.lexsort((-correct, costs))
    lengths, correct = np.array([len(order) for order in orders])[ranked], correct[ranked]
    kept = np.zeros(len(ranked), bool)
    for length in set(lengths.tolist()):
        most_so_far = np.maximum.accumulate(np.where(lengths <= length, correct, 0))
        kept |= (lengths == length) & (correct > np.append(0, most_so_far[:-1]))
    best = [(orders[ranked[at]], correct[at]) for at in np.flatnonzero(kept)]
    return {
        order: next((other for other, others in best[:at] if others >= its), None)
        for at, (order, its) in enumerate(best)
    }


def _rounded(values: Floats) -> Floats:
    """Rounds to about ten significant digits."""
    fraction, exponent = np.frexp(values)
    return np.asarray(np.ldexp(np.round(fraction * 2**34) / 2**34, exponent))


def _followed(
    results: Results, onward: Floats, order: Order, beaten_by: Order | None, alpha: float
) -> Policy:
    cases = len(onward)
    gets, correct, spend, checks = np.ones(cases), np.zeros(cases), np.zeros(cases), np.zeros(cases)
    reached, whole_way = [], 0.0
    for model in order:
        # The last model's answer is not checked, since there is no model to pass the case on to.
        check = results.check_cost[:, model] * (model != order[-1])
        cost = results.cost[:, model] + check
        reached.append(float(gets.mean()))
        whole_way += float(cost.mean())
        correct += gets * results.passed[:, model]
        spend += gets * cost
        checks += gets * check
        gets = gets * onward[:, model]
    right = min(float(correct.sum()), cases)
    return Policy(
        order,
        right,
        float(spend.sum()),
        float(checks.sum()),
        reached,
        _rate_interval(right, cases, alpha),
        _cost_interval(correct, spend, whole_way, alpha),
        beaten_by,
    )


def _rate_interval(correct: float, cases: int, alpha: float) -> Interval:
    """Clopper and Pearson's interval. Wilson's is too short at such a small `alpha` for rates near 1."""
    wrong = cases - correct
    return (
        float(betaincinv(correct, wrong + 1, alpha / 2)) if correct > 0 else 0.0,
        float(betaincinv(correct + 1, wrong, 1 - alpha / 2)) if wrong > 0 else 1.0,
    )


def _cost_interval(correct: Floats, spend: Floats, whole_way: float, alpha: float) -> Interval | None:
    """Bounds the cost per correct, by the delta method on its logarithm.

    `whole_way` is the mean cost of asking every model. `costs.interval` will not do: it is made for 95% only,
    and it sizes unseen expensive cases by those seen, so it misses an expensive model that no case has
    reached.
    """
    cases, right, total = len(spend), float(correct.sum()), float(spend.sum())
    if cases < LEAST_CASES or not right:
        return None
    cost = total / right
    scatter = float(np.square(spend - cost * correct).sum()) * cases / (cases - 1)
    t = -float(stdtrit(cases - 1, alpha / 2))
    # A sample that lacks the rare expensive cases looks both cheap and steady. So, as in Fay and Feuer's
    # interval, the upper end allows for one more: the dearest case seen, or a mean case that asks every
    # model.
    unseen = max(float(spend.max()), whole_way)
    low = cost * exp(-t * sqrt(scatter + cost**2) / total) if total else 0.0
    high = (total + unseen) / right * exp(t * sqrt(scatter + unseen**2) / (total + unseen)) if unseen else 0.0
    return low, high
