"""Which key's slices explain most of a change. It takes only the decisions' sums, and not their calls."""

from collections.abc import Mapping, Sequence
from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from truecount_analysis.changes.split import Array, Effects, Leverage, split
from truecount_analysis.changes.sums import Prices, Slice, totals
from truecount_analysis.statistics.intervals import ALPHA, z_for

LEAST_SHARED = 0.5  # of either period's decisions, that must be in slices that both periods have
FEW_SLICES = 10  # a key with more needs `LEAST_SIZE` decisions in its average slice
LEAST_SIZE = 4
MOST_MIX_OF_A_SETTING = 0.1  # of all the effects
EXACTLY = 1e-6


class Key(NamedTuple):
    slices: Sequence[Slice]
    # A model or a revision says how work is done, and not what work comes in. A switch of it is no mix.
    is_setting: bool = False


class Choice(NamedTuple):
    name: str | None
    stands_out: bool  # if not, no key explains more than chance would


def choose(keys: Mapping[str, Key], usual: str, repeats: float = 1) -> Choice:
    """Falls back on the `usual` key. `repeats` is how many decisions count as one independent draw."""
    # The usual key is no id, so most of its values may come and go.
    fit = {
        name: key for name, key in keys.items() if _recurs(key.slices, 0 if name == usual else LEAST_SHARED)
    }
    if not (fit and all(work.correct for key in fit.values() for work in totals(key.slices))):
        return Choice(None, False)
    # Of keys that explain as much, the one with the fewest slices is the simplest.
    names = sorted(fit, key=lambda name: (len(fit[name].slices), name != usual, name))
    effects = {name: split(fit[name].slices, Prices({}, {})) for name in names}
    whole = {name: Effects.of_all(effects[name]) for name in names}
    names = [
        name
        for name in names
        if not (fit[name].is_setting and abs(whole[name].mix) > MOST_MIX_OF_A_SETTING * whole[name].gross)
    ]
    scores = {
        name: _explained(fit[name].slices, effects[name], ALPHA / len(names), repeats) for name in names
    }
    if best := max(scores.values(), default=0):
        return Choice(next(name for name in names if scores[name] >= best * (1 - EXACTLY)), True)

    # With too few decisions for a test, it still counts if nothing else at all has changed.
    for name in names:
        if abs(whole[name].mix) > (1 - EXACTLY) * whole[name].gross > 0:
            return Choice(name, True)
    if changed := {
        name: share for name in names if 0 < (share := _changed(fit[name].slices, effects[name])) < 1
    }:
        return Choice(min(changed, key=changed.__getitem__), True)
    return Choice(usual if usual in names else None, False)


def _recurs(slices: Sequence[Slice], least_shared: float) -> bool:
    """An id, or a label that was renamed, would call any change a change of mix."""
    shared = [its for its in slices if its.before.decisions and its.after.decisions]
    most = max(FEW_SLICES, sum(work.decisions for work in totals(slices)) / LEAST_SIZE)
    if not (shared and 1 < len(slices) <= most):
        return False
    return any(
        part.decisions >= least_shared * whole.decisions
        for part, whole in zip(totals(shared), totals(slices), strict=True)
    )


def _changed(slices: Sequence[Slice], effects: Sequence[Effects]) -> float:
    """The share of decisions in slices whose costs changed, or 1 if anything but costs has changed."""
    least = EXACTLY * sum(its.gross for its in effects)
    if any(abs(its.mix) + abs(its.correctness) > least for its in effects):
        return 1
    changed = sum(its.before.decisions for its, own in zip(slices, effects, strict=True) if own.gross > least)
    return changed / totals(slices)[0].decisions


def _explained(slices: Sequence[Slice], effects: Sequence[Effects], alpha: float, repeats: float) -> float:
    """The dollars that are due to the mix, or to slices that changed unlike the rest, beyond chance."""
    decisions, correct, usd, squares = (
        np.array([[getattr(work, name) for work in its] for its in slices], float).T
        for name in ("decisions", "correct", "usd", "usd_squares")
    )
    leverage, sizes = Leverage.of(slices), decisions.sum(axis=1, keepdims=True)
    share, in_both = (decisions / sizes).mean(axis=0), decisions.all(axis=0)

    # What a slice adds to the cost per correct for each point of share that it gains.
    pull = (leverage.cost * usd + leverage.rate * correct).sum(axis=0) / np.maximum(decisions.sum(axis=0), 1)
    mix_error = sqrt(repeats * (share * (pull - share @ pull) ** 2).sum() * (1 / sizes).sum())
    found = max(abs(sum(its.mix for its in effects)) - z_for(alpha / 3) * mix_error, 0)

    freedom = np.maximum(decisions[:, in_both].sum(axis=0) - 2, 1)
    t = -stdtrit(freedom, alpha / 3 / in_both.sum() / 2) * sqrt(repeats)
    for sums, of_squares, weight in ((usd, squares, leverage.cost), (correct, correct, -leverage.rate)):
        unlike = _unlike_the_rest(decisions[:, in_both], sums[:, in_both], of_squares[:, in_both], t)
        # Halved, since what one slice has above the rest, the rest have below it.
        found += weight * float(share[in_both] @ unlike) / 2
    return found if found > EXACTLY * max(work.usd / work.correct for work in totals(slices)) else 0


def _unlike_the_rest(decisions: Array, sums: Array, squares: Array, t: Array) -> Array:
    """How far each slice's mean is from where the common growth would have put it, less `t` errors."""
    mean = sums / decisions
    scatter = np.maximum(squares - sums * mean, 0)
    # A small slice may hide its spread, so it is taken to have at least the usual one.
    freedom = (decisions - 1).sum(axis=1, keepdims=True)
    if not freedom.all():
        return np.zeros(decisions.shape[1])
    variance = np.maximum(
        scatter / np.maximum(decisions - 1, 1), scatter.sum(axis=1, keepdims=True) / freedom
    )
    levels = mean @ decisions.sum(axis=0)
    scale = (2 * levels[::-1] / (levels.sum() or 1))[:, None]  # it brings both periods to one level
    error = np.sqrt((variance / decisions * scale**2).sum(axis=0))
    before, after = mean * scale
    return np.asarray(np.maximum(abs(after - before) - t * error, 0))
