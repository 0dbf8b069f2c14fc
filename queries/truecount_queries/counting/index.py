"""Finds entries by a 64-bit hash, in a few sorted arrays. That is much quicker than asking the engine."""

from collections.abc import Collection
from tempfile import TemporaryFile
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

LONGEST_RUN = 4_000_000  # longer ones would take much memory to merge
MAPPED_FROM = 250_000  # entries. The system may then keep a run on disk

Column = NDArray[np.uint64]


class _Run(NamedTuple):
    hashes: Column
    values: Column  # a row for each


class Index:
    """One thread may add to it while others read."""

    def __init__(self) -> None:
        self._runs: list[_Run] = []

    def add(self, entries: Column) -> None:
        """Each row is a hash and its values."""
        if not len(entries):
            return
        runs, merging, size = [*self._runs], [_Run(entries[:, 0], entries[:, 1:])], len(entries)
        while runs and (last := len(runs[-1].hashes)) < 3 * size and last + size <= LONGEST_RUN:
            merging.insert(0, runs.pop())
            size += last
        hashes = np.concatenate([run.hashes for run in merging])
        order = hashes.argsort(kind="stable" if len(merging) > 1 else "quicksort")
        values = np.concatenate([run.values for run in merging]).take(order, axis=0)
        self._runs = [*runs, _Run(_kept(hashes[order]), _kept(values))]

    def find(self, hashes: Collection[int]) -> list[list[int]]:
        """The entries that have any of them."""
        wanted = np.sort(np.fromiter(hashes, np.uint64, len(hashes)))
        found: list[list[int]] = []
        for run in self._runs if len(wanted) else ():
            first = run.hashes.searchsorted(wanted)
            hit = run.hashes.take(first, mode="clip") == wanted
            if hit.any():
                first, counts = first[hit], run.hashes.searchsorted(wanted[hit], "right") - first[hit]
                places = np.repeat(first - (counts.cumsum() - counts), counts) + np.arange(counts.sum())
                found += np.column_stack([run.hashes[places], run.values[places]]).tolist()
        return found


def _kept(array: Column) -> Column:
    if len(array) < MAPPED_FROM:
        return array
    with TemporaryFile() as file:
        file.write(array.data)
        file.flush()
        return np.asarray(np.memmap(file, array.dtype, "r", shape=array.shape))
