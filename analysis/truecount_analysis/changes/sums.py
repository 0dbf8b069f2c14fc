"""The input of the split: sums over each slice's decisions of known cost."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple


class Calls(NamedTuple):
    """One model's calls."""

    number: int
    usd: float
    parts: Mapping[str, int]  # of their usage, by name. They do not overlap

    @classmethod
    def of_all(cls, entries: Sequence["Calls"]) -> "Calls":
        if len(entries) == 1:
            return entries[0]
        parts: Counter[str] = Counter()
        for its in entries:
            parts.update(its.parts)
        return cls(sum(its.number for its in entries), max(sum(its.usd for its in entries), 0), +parts)


class Model(NamedTuple):
    """Calls that one row of a price list would price."""

    name: str
    price_name: str = ""  # empty where the calls state their own cost
    has_usage: bool = True


class Work(NamedTuple):
    """One slice in one period."""

    decisions: int = 0
    correct: int = 0
    usd: float = 0
    usd_squares: float = 0  # the sum of each decision's cost, squared
    cache_hits: int = 0  # calls that a response cache answered, which are not in `calls`
    calls: Mapping[Model, Calls] = {}

    @property
    def other_usd(self) -> float:
        return self.usd - sum(its.usd for its in self.calls.values())


class Slice(NamedTuple):
    before: Work
    after: Work


class Prices(NamedTuple):
    """What is known of how usage is priced."""

    uncached: Mapping[
        str, str
    ]  # for each part that a prompt cache reads or writes, the part that it replaces
    rates: Mapping[Model, Mapping[str, float]]  # dollars for one of each part, where a price list has them


def totals(slices: Iterable[Slice]) -> Sequence[Work]:
    """Each period's work, without its calls."""
    return [
        Work(
            sum(its.decisions for its in side), sum(its.correct for its in side), sum(its.usd for its in side)
        )
        for side in zip(*slices, strict=True)
    ]
