import pytest

from tests.analysis import looks, simulations
from tests.analysis.simulations import row, shares
from tests.support.paths import ROOT

DOC = ROOT / "docs/internals/statistics.md"


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("worlds", "name"), [(worlds, name) for worlds in (simulations, looks) for name in worlds.SIMULATIONS]
)
def test_each_error_rate_is_within_its_bound_and_is_the_documented_one(worlds, name):
    simulation = worlds.SIMULATIONS[name]
    (low, high), found = simulation[0], shares(simulation, worlds.RUNS)
    assert {setting: share for setting, share in found.items() if not low <= share <= high} == {}
    assert row(name, simulation, found) in DOC.read_text()


def test_the_cost_in_samples_is_the_documented_one():
    assert "\n".join(looks.cost_in_samples()) in DOC.read_text()
