"""Which models to weigh together, where each has tried cases of its own.

All are measured on the same cases, so each further model narrows those to the ones that it has tried.
"""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

KEPT_BY_EACH = 0.8  # a model is added only if it has tried this share of the common cases
KEPT_BY_ALL = 0.5  # and if this share of the first two models' common cases is left


def choose(tried: NDArray[np.bool_], least: int | None = None) -> list[int]:
    """Chooses two or more models, or none. `tried` has a row for each model and a column for each case.

    It starts from the two that share the most cases, and then adds whichever model keeps the most. With
    `least`, any model is added that keeps that many. Ties go to the earlier row.
    """
    rows = np.packbits(tried, axis=1)

    def size(cases: NDArray[np.uint8]) -> int:
        return int(np.count_nonzero(np.unpackbits(cases)))

    shared = {pair: size(rows[pair[0]] & rows[pair[1]]) for pair in combinations(range(len(rows)), 2)}
    widest = max(shared.values(), default=0)
    if widest < (least or 1):
        return []
    chosen = list(max(shared, key=shared.__getitem__))
    common = rows[chosen[0]] & rows[chosen[1]]
    while kept := {model: size(common & rows[model]) for model in range(len(rows)) if model not in chosen}:
        model = max(kept, key=kept.__getitem__)
        if kept[model] < (least or max(KEPT_BY_EACH * size(common), KEPT_BY_ALL * widest)):
            break
        chosen.append(model)
        common &= rows[model]
    return sorted(chosen)
