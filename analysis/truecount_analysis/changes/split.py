"""Shapley's split of a change in cost per correct. docs/internals/statistics.md explains the method.

Every array of factors has the two periods on its first axis.
"""

from collections.abc import Iterable, Sequence
from math import fsum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from truecount_analysis.changes import rates
from truecount_analysis.changes.sums import Calls, Prices, Slice, totals

Array = NDArray[np.float64]

ROUNDING = 1e-13  # of the cost per correct. A smaller effect is an error of floating point
NEARLY_FREE = 1e-30  # stands for a rate of 0, so that a cost can still be shared among the parts
MOST_OFFSET = 10  # how many times a cell's cost its rates may imply, before a flat rate is used instead


class Effects(NamedTuple):
    """Dollars of the change in cost per correct. The effect of price is in three parts."""

    mix: float = 0
    calls: float = 0
    tokens: float = 0
    model: float = 0
    caching: float = 0
    rates: float = 0
    other_costs: float = 0
    correctness: float = 0

    @property
    def price(self) -> float:
        return self.model + self.caching + self.rates

    @property
    def change(self) -> float:
        return fsum(self)

    @property
    def gross(self) -> float:
        """Their sum if none offset another."""
        return fsum(map(abs, self))

    @classmethod
    def of_all(cls, parts: Iterable["Effects"]) -> "Effects":
        return cls(*map(fsum, zip(*parts, strict=True)))


class Leverage(NamedTuple):
    """Shapley's split of a quotient: the change in cost per correct is `cost * Δcost + rate * Δrate`."""

    cost: float
    rate: float

    @classmethod
    def of(cls, slices: Sequence[Slice]) -> "Leverage":
        before, after = totals(slices)
        mean_cost = (before.usd / before.decisions + after.usd / after.decisions) / 2
        one, other = before.decisions / before.correct, after.decisions / after.correct
        return cls((one + other) / 2, -mean_cost * one * other)


def split(slices: Sequence[Slice], prices: Prices) -> list[Effects]:
    """Each slice's effects. All of them add up to the change. Each period must have a correct decision."""

    def measure(name: str) -> Array:
        return np.array([[getattr(work, name) for work in its] for its in slices], float).T

    decisions, leverage = measure("decisions"), Leverage.of(slices)
    share = decisions / decisions.sum(axis=1, keepdims=True)
    of_calls = _of_calls(slices, prices, share, decisions, measure("cache_hits"))
    mix_of_other, other = _shapley(share, _ratio(measure("other_usd"), decisions))
    mix_of_rate, rate = _shapley(share, _ratio(measure("correct"), decisions))

    found = {name: usd * leverage.cost for name, usd in of_calls.items()}
    found["mix"] += mix_of_other * leverage.cost + mix_of_rate * leverage.rate
    found |= {"other_costs": other * leverage.cost, "correctness": rate * leverage.rate}
    table = np.array([found[name] for name in Effects._fields]).T
    scale = max(work.usd / work.correct for work in totals(slices))
    table[abs(table) <= ROUNDING * scale * share.mean(axis=0)[:, None]] = 0
    return [Effects(*row) for row in table.tolist()]


def _of_calls(
    slices: Sequence[Slice], prices: Prices, share: Array, decisions: Array, hits: Array
) -> dict[str, Array]:
    """Splits the change in what calls cost a decision. A cell is one model in one slice."""
    cells = _Cells(slices, prices)

    def by_slice(values: Array) -> Array:
        summed = np.zeros((len(values), len(slices), *values.shape[2:]))
        np.add.at(summed.swapaxes(0, 1), cells.slices, values.swapaxes(0, 1))
        return summed

    def by_cell(values: Array) -> Array:
        return values.reshape(2, len(slices), -1)[:, cells.slices]

    calls, tokens = by_slice(cells.calls), by_slice(cells.tokens)
    per_call, model_share = _ratio(tokens, calls), _ratio(cells.calls, by_cell(calls))
    asked_for, paid_share = (
        _ratio(calls[..., 0] + hits, decisions),
        _ratio(calls[..., 0], calls[..., 0] + hits),
    )

    def effects_with(*lengths: Array) -> Array:
        factors = (
            *map(by_cell, (share, asked_for, paid_share)),
            model_share,
            _ratio(cells.worth, cells.tokens),
            _ratio(cells.usd, cells.worth.sum(axis=2, keepdims=True)),
        )
        return by_slice(_shapley(*factors, *lengths).sum(axis=2))

    # The models' shares move for two reasons, and each has its split. First, calls go to another model.
    mix, asked, paid, chosen, cached, rate, length, relative_length = effects_with(
        by_cell(per_call), _ratio(cells.tokens * by_cell(calls), by_cell(tokens) * cells.calls)
    )
    # A model's calls get longer than the others' either when prompts grow, or when its short calls go to
    # another model. So that effect is shared between the two causes, by how far each has moved.
    grown = _quotient(abs(per_call[1] - per_call[0]).sum(axis=1), per_call.sum(axis=(0, 2)))
    [moved] = by_slice(abs(model_share[1:] - model_share[:1])[..., 0]) / 2
    by_switch = relative_length * _quotient(moved, moved + grown)
    if_switched = [mix, asked, length + relative_length - by_switch, chosen + by_switch, paid + cached, rate]

    # Second, one model gets extra calls, or a response cache answers some of its own.
    mix, asked, paid, chosen, cached, rate, length = effects_with(_ratio(cells.tokens, cells.calls))
    by_cache = chosen * _quotient(abs(paid), abs(paid) + abs(asked))
    if_added = [mix, asked + chosen - by_cache, length, np.zeros_like(mix), paid + cached + by_cache, rate]

    # Calls have switched only as far as some models lost calls a decision and others gained them.
    before, after = _ratio(cells.calls, by_cell(decisions))[..., 0]
    switched = by_slice(np.maximum([after - before, before - after], 0)).min(axis=0)
    switched = _quotient(switched, by_slice(np.array([before, after])).min(axis=0))
    added = np.where(moved > ROUNDING, 1 - _quotient(switched, moved), 0)
    both = (1 - added) * np.array(if_switched) + added * np.array(if_added)
    return dict(zip(("mix", "calls", "tokens", "model", "caching", "rates"), both, strict=True))


class _Cells:
    """Arrays by period, cell and kind of token. Cached tokens are of the kind that they replace."""

    def __init__(self, slices: Sequence[Slice], prices: Prices) -> None:
        known, none = rates.of_models(slices, prices), Calls(0, 0, {})
        places = [
            (at, model)
            for at, its in enumerate(slices)
            for model in sorted({*its.before.calls, *its.after.calls})
        ]
        found = [slices[at][side].calls.get(model, none) for side in (0, 1) for at, model in places]
        parts = sorted({part for calls in found for part in calls.parts})

        def table(rows: list[list[float]], width: int) -> Array:
            return np.array(rows, float).reshape(2, len(places), width)

        self.slices = np.array([at for at, _ in places], int)
        self.calls = table([[calls.number] for calls in found], 1)
        self.usd = table([[calls.usd] for calls in found], 1)
        counts = table([[calls.parts.get(part, 0) for part in parts] for calls in found], len(parts))
        counts, parts = np.concatenate([counts, self.calls], axis=2), [*parts, rates.PER_CALL]
        listed = {model: [its.get(part) or NEARLY_FREE for part in parts] for model, its in known.items()}
        worth = counts * np.array([listed[model] for _, model in places]).reshape(len(places), len(parts))
        worth = np.where(_misfits(self.usd, counts, worth), counts, worth)

        kinds = [prices.uncached.get(part, part) for part in parts]
        into_kinds = np.array([[its == kind for kind in sorted(set(kinds))] for its in kinds], float)
        self.tokens: Array = counts @ into_kinds
        self.worth: Array = worth @ into_kinds  # at the model's rates, which are the same in both periods


def _misfits(usd: Array, counts: Array, worth: Array) -> NDArray[np.bool_]:
    """The cells that paid for what their rates call nearly free, which would give vast opposite effects."""
    tokens, listed = counts.sum(axis=2, keepdims=True), worth.sum(axis=2, keepdims=True)
    implied = _quotient(usd, listed).max(axis=0) * _quotient(listed, tokens).max(axis=0)
    return np.asarray(implied > MOST_OFFSET * _quotient(usd, tokens).max(axis=0))


def _shapley(*factors: Array) -> Array:
    """Each factor's effect on the product of all, averaged over every order in which they could change.

    For a product, that is the integral along the straight line between the periods (Owen, 1972). It is a
    polynomial, which Gauss and Legendre's quadrature gives exactly.
    """
    before, after = np.stack(np.broadcast_arrays(*factors), axis=1)
    nodes, weights = np.polynomial.legendre.leggauss((len(factors) + 1) // 2)
    others = np.zeros_like(before)
    for node, weight in zip(nodes, weights, strict=True):
        between = before + (after - before) * (node + 1) / 2
        for at in range(len(factors)):
            others[at] += weight / 2 * between[:at].prod(axis=0) * between[at + 1 :].prod(axis=0)
    return np.asarray((after - before) * others)


def _ratio(above: Array, below: Array) -> Array:
    """Where one period has no such ratio it takes the other's, so that the ratio has no effect."""
    known = _quotient(above, below)
    return np.where(below != 0, known, known[::-1])


def _quotient(above: Array, below: Array) -> Array:
    return above / np.where(below != 0, below, np.inf)
