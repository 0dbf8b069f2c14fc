"""Finds entries by a 64-bit hash, in a few sorted arrays. That is much quicker than asking the engine."""

from collections.abc import Collection, Iterable
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

LONGEST_RUN = 2**22  # a run is one sorted array; a longer one would take too much memory to merge
MAPPED_FROM = 250_000  # a run with this many entries is mapped from a file, so it need not stay in memory

# A run is sorted by its hashes' high bits only. During the sort, the low bits hold each entry's position,
# since sorting plain numbers is five times as fast as sorting numbers together with their positions.
_LOW_BITS = np.uint64(LONGEST_RUN - 1)

Column = NDArray[np.uint64]


class _Run(NamedTuple):
    hashes: Column
    values: Column  # one row for each hash


class Index:
    """Maps hashes to rows of numbers. One thread may add to it while others read."""

    def __init__(self) -> None:
        self._runs: list[_Run] = []

    def add(self, blocks: Iterable[Column]) -> None:
        """Each row of a block is a hash and its values."""
        waiting: list[_Run] = []
        for block in blocks:
            for start in range(0, len(block), LONGEST_RUN):
                part = block[start : start + LONGEST_RUN]
                if _size(waiting) + len(part) > LONGEST_RUN:
                    self._merge(waiting)
                    waiting = []
                waiting.append(_Run(part[:, 0], part[:, 1:]))
        if waiting:
            self._merge(waiting)

    def find(self, hashes: Collection[int]) -> list[list[int]]:
        """Returns the entries that have any of these hashes."""
        wanted = np.sort(np.fromiter(hashes, np.uint64, len(hashes)))
        least, greatest = wanted & ~_LOW_BITS, wanted | _LOW_BITS
        found: list[list[int]] = []
        for run in self._runs if len(wanted) else ():
            first = run.hashes.searchsorted(least)
            near = (run.hashes.take(first, mode="clip") | _LOW_BITS) == greatest
            if near.any():
                first, counts = first[near], run.hashes.searchsorted(greatest[near], "right") - first[near]
                places = np.repeat(first - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
                places = places[run.hashes[places] == np.repeat(wanted[near], counts)]
                found += np.column_stack([run.hashes[places], run.values[places]]).tolist()
        return found

    def _merge(self, merging: list[_Run]) -> None:
        """Merges these runs into one, together with the latest runs that are not much longer."""
        runs, size = [*self._runs], _size(merging)
        while runs and (last := len(runs[-1].hashes)) < 3 * size and last + size <= LONGEST_RUN:
            merging, size = [runs.pop(), *merging], size + last
        hashes = np.concatenate([run.hashes for run in merging])
        order = hashes & ~_LOW_BITS
        order |= np.arange(size, dtype=np.uint64)
        order.sort()
        order &= _LOW_BITS
        places = order.view(np.int64)
        values = np.concatenate([run.values for run in merging]).take(places, axis=0)
        self._runs = [*runs, _Run(_kept(hashes.take(places)), _kept(values))]


def _size(runs: list[_Run]) -> int:
    return sum(len(run.hashes) for run in runs)


def _kept(array: Column) -> Column:
    if len(array) < MAPPED_FROM:
        return array
    with TemporaryFile() as file:
        file.write(array.data)
        file.flush()
        return np.asarray(np.memmap(file, array.dtype, "r", shape=array.shape))
