"""How many stored records a round may read, and which fresh ones are to blame if it needs more."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from truecount_queries.rules.limits import TooMuch

GROUP_RECORDS = 300_000


class Allowance(NamedTuple):
    """A group may read `base` stored records, and `per_fresh` more for each fresh one, up to `ceiling`."""

    base: float
    per_fresh: float
    ceiling: float
    in_all: float  # the limit on fresh and stored records together, over all groups
    budget: float  # see `Budget`


QUICK = Allowance(1000, 20, 20_000, 120_000, 1_500_000)
SLOW = Allowance(GROUP_RECORDS, 0, GROUP_RECORDS, 350_000, 6_000_000)
UNLIMITED = Allowance(*[float("inf")] * 5)


class Crowded(Exception):
    def __init__(self, units: set[int]) -> None:
        self.units = units  # the fresh units that lead to too many stored records


class Workload:
    """Adds up each group's records. Groups are kept by union-find, and each is known by its leader."""

    def __init__(self, fresh: Mapping[int, int], allowance: Allowance) -> None:
        self._allowance = allowance
        self._fresh_units = fresh
        self._fresh = dict(fresh)
        self._stored: dict[int, int] = {}
        self._leaders: dict[int, int] = {}
        self._in_all = sum(fresh.values())
        self._grown: set[int] = set()

    def join(self, unit: int, others: list[int]) -> None:
        if len(others) > self._allowance.ceiling:  # the group is too large whatever these units hold
            self.add({unit: len(others)})
            return
        leader = self._leader(unit)
        for other in others:
            if (theirs := self._leader(other)) != leader:
                self._leaders[theirs] = leader
                self._fresh[leader] = self._fresh.get(leader, 0) + self._fresh.pop(theirs, 0)
                self._stored[leader] = self._stored.get(leader, 0) + self._stored.pop(theirs, 0)
        self._grown.add(leader)

    def add(self, weights: Mapping[int, int]) -> None:
        for unit, weight in weights.items():
            leader = self._leader(unit)
            self._stored[leader] = self._stored.get(leader, 0) + weight
            self._grown.add(leader)
            self._in_all += weight

    def check(self) -> None:
        crowded = set(filter(self._is_crowded, self._leaders_of(self._grown)))
        self._grown = set()
        if crowded:
            raise Crowded({unit for unit in self._fresh_units if self._leader(unit) in crowded})
        if self._in_all > self._allowance.in_all:
            raise TooMuch

    def _is_crowded(self, leader: int) -> bool:
        base, per_fresh, ceiling, *_ = self._allowance
        stored = self._stored.get(leader, 0)
        return stored > base and stored > min(base + per_fresh * self._fresh.get(leader, 0), ceiling)

    def _leaders_of(self, units: Iterable[int]) -> set[int]:
        return {self._leader(unit) for unit in units}

    def _leader(self, unit: int) -> int:
        leader = unit
        while leader in self._leaders:
            leader = self._leaders[leader]
        while unit != leader:
            self._leaders[unit], unit = leader, self._leaders[unit]
        return leader
