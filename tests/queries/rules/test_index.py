import numpy as np
import pytest

from truecount_queries.counting import index


@pytest.mark.parametrize("seed", range(5))
def test_it_finds_exactly_the_entries_that_have_a_hash(seed, monkeypatch):
    monkeypatch.setattr(index, "LONGEST_RUN", 64)
    monkeypatch.setattr(index, "MAPPED_FROM", 32)
    draw = np.random.default_rng(seed)
    # Many differ only in their low bits, by which the runs are not sorted.
    high = np.array([0, 2**22, 2**63, 2**64 - 2**22], np.uint64)
    hashes = (high[:, None] | np.array([0, 1, 2, 77, 2**22 - 1], np.uint64)).ravel()
    built, entries = index.Index(), []
    for _ in range(20):
        sizes = draw.choice([0, 1, 9, 150], 2)
        blocks = [
            np.column_stack([draw.choice(hashes[1:], n), draw.integers(0, 9, n, np.uint64)]) for n in sizes
        ]
        built.add(blocks)
        entries += np.concatenate(blocks).tolist()
        wanted = set(draw.choice(hashes, 4).tolist())
        assert sorted(built.find(wanted)) == sorted(entry for entry in entries if entry[0] in wanted)
