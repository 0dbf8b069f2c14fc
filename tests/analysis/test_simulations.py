from pathlib import Path

import pytest

from tests.analysis.simulations import SIMULATIONS, row, shares

DOC = Path(__file__).parents[2] / "docs/statistics.md"


@pytest.mark.heavy
@pytest.mark.parametrize("name", SIMULATIONS)
def test_each_error_rate_is_within_its_bound_and_is_the_documented_one(name):
    (low, high), found = SIMULATIONS[name][0], shares(name)
    assert {setting: share for setting, share in found.items() if not low <= share <= high} == {}
    assert row(name, found) in DOC.read_text()
