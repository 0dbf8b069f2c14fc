"""Splits fresh records into rounds that stay within an allowance. Any part of them can be counted first."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Protocol, TypeVar

from truecount_queries.counting.change.filing import Filed, Fresh, Piece, hashed
from truecount_queries.counting.change.round import Change, Round
from truecount_queries.counting.change.workload import (
    GROUP_RECORDS,
    QUICK,
    SLOW,
    UNLIMITED,
    Allowance,
    Crowded,
)
from truecount_queries.rules.limits import TooMuch
from truecount_queries.rules.records import SetAside
from truecount_queries.rules.traces.trace import IsMath

FEWEST_RECORDS = 256  # a unit with this many or fewer is not split further

T = TypeVar("T")
Changes = Iterator[
    tuple[Change, bool]
]  # Each change comes with whether it is the last. Commit one before asking for the next


class Count(Filed, Protocol):
    """The count that quick rounds read and commit to."""

    def commit(self, change: Change, is_last: bool) -> None: ...

    def defer(self, fresh: Fresh) -> None: ...


@contextmanager
def uncollected() -> Iterator[None]:
    """Turns off garbage collection, which is wasted on a round: its millions of objects live to its end."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


def add_quickly(count: Count, is_math: IsMath, piece: Piece) -> None:
    with uncollected():
        for change, is_last in quick(count, is_math, piece.records(), count.defer):
            change.sought = set()  # only slow rounds need this, and it is large to send
            count.commit(change, is_last)


def quick(filed: Filed, is_math: IsMath, fresh: Fresh, defer: Callable[[Fresh], None]) -> Changes:
    """Yields the changes that fresh records make, and defers the records that would make a round slow."""
    portions = [fresh]
    while portions:
        portion = portions.pop()
        try:
            yield Round(filed, is_math, QUICK, portion).change(), not portions
        except Crowded as crowded:
            blamed, rest = _parted(portion, crowded.units)
            defer(blamed)
            portions.append(rest)
        except TooMuch:
            if len(portion) > 1:
                portions += _halves(portion)
            else:
                defer(portion)
                portions.append({})


def slow(filed: Filed, is_math: IsMath, fresh: Fresh) -> Changes:
    """Yields the changes that fresh records make, within a slow round's allowance.

    Sets aside the records that no round could hold, and reports them in the count.
    """
    portions = [fresh]
    while portions:
        portion = portions.pop()
        try:
            yield Round(filed, is_math, SLOW, portion).change(), not portions
        except Crowded as crowded:
            blamed, rest = _parted(portion, crowded.units)
            why = f"ids or keys join it to over {GROUP_RECORDS:,} other records"
            # A batch grader's whole trace may reach too many records though no part of it does.
            portions += [rest, *(_halves(blamed) if _can_split(blamed) else [_set_aside(blamed, why)])]
        except TooMuch:
            why = "its labels, or its nested grades, take too much memory to count"
            can_split = len(portion) > 1 or _can_split(portion)
            portions += _halves(portion) if can_split else [_set_aside(portion, why)]


def whatever_it_takes(units: list[str], attempt: Callable[[list[str], Allowance], T]) -> Iterator[T]:
    """Runs `attempt` on ever smaller portions until each fits, since an erasure may set nothing aside.

    Only a single unit is let past the limits.
    """
    portions = [units]
    while portions:
        portion = portions.pop()
        try:
            yield attempt(portion, SLOW if len(portion) > 1 else UNLIMITED)
        except (Crowded, TooMuch):
            portions += [portion[len(portion) // 2 :], portion[: len(portion) // 2]]


def _parted(fresh: Fresh, blamed: set[int]) -> tuple[Fresh, Fresh]:
    parts: tuple[Fresh, Fresh] = {}, {}
    for unit, records in fresh.items():
        parts[hashed(unit) not in blamed][unit] = records
    return parts if parts[0] else (fresh, {})


def _can_split(fresh: Fresh) -> bool:
    return any(len(records) > FEWEST_RECORDS for records in fresh.values())


def _halves(fresh: Fresh) -> list[Fresh]:
    units = list(fresh.items())
    if len(units) > 1:
        return [dict(units[len(units) // 2 :]), dict(units[: len(units) // 2])]
    [(unit, records)] = units
    return [{unit: records[len(records) // 2 :]}, {unit: records[: len(records) // 2]}]


def _set_aside(fresh: Fresh, why: str) -> Fresh:
    return {f"aside:{unit}": [SetAside(f"the latest records of trace {unit}", why)] for unit in fresh}
