"""Finds the key to slice by, when none is given."""

from collections import defaultdict
from collections.abc import Sequence

from truecount_analysis.changes import choice
from truecount_analysis.changes.sums import Slice, Work
from truecount_api.answers.books.explain.sides import Side
from truecount_api.answers.envelope import run
from truecount_api.server.service import Service
from truecount_queries.schema.dimensions import REVISIONS

USUAL = "decision_type"
SETTINGS = ("lead_model", *REVISIONS)
MOST_VALUES = 2000  # of a key that is tried
SAMPLED = 200_000  # of a period that has twice as many decisions, or more

Sums = dict[str, dict[str, Work]]  # by key, and then by its value


def best(service: Service, sides: Sequence[Side]) -> choice.Choice:
    before, after = (_sums(service, side) for side in sides)
    keys = {}
    for key in (before.keys() | after.keys()) - {""}:
        one, other = _with_unstated(before, key), _with_unstated(after, key)
        if len(values := sorted(one.keys() | other.keys())) <= MOST_VALUES:
            slices = [Slice(one.get(value, Work()), other.get(value, Work())) for value in values]
            keys[key] = choice.Key(slices, key in SETTINGS)
    # A sample has fewer of each case's decisions together.
    repeats = max(1 + (side.repeats - 1) / _one_in(side) for side in sides)
    return choice.choose(keys, USUAL, repeats)


def _one_in(side: Side) -> int:
    return max(side.headline["decisions"] // SAMPLED, 1)


def _sums(service: Service, side: Side) -> Sums:
    limits = {"one_in": _one_in(side), "most_values": MOST_VALUES + 1}
    found: Sums = defaultdict(dict)
    for row in run(service, "keys", side.bound | limits):
        found[row["key"]][row["value"]] = Work(row["decisions"], row["correct"], row["spend"], row["squares"])
    return found


def _with_unstated(sums: Sums, key: str) -> dict[str, Work]:
    whole, stated = sums[""].get("", Work()), sums[key].values()
    rest = Work(
        whole.decisions - sum(its.decisions for its in stated),
        whole.correct - sum(its.correct for its in stated),
        max(whole.usd - sum(its.usd for its in stated), 0),
        whole.usd_squares - sum(its.usd_squares for its in stated),
    )
    return sums[key] | ({"": rest} if rest.decisions else {})
