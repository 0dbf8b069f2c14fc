"""How often the intervals of the cascades that were picked hold the truth."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pytest

from tests.support.paths import ROOT
from truecount_analysis.advice import cascades, common_cases

DOC = ROOT / "docs/internals/statistics.md"
WORLDS, POPULATION = 1000, 200_000


class Setting(NamedTuple):
    cases: int
    skills: tuple[float, ...]  # each model's, in standard deviations of the cases' difficulty
    prices: tuple[float, ...]
    tail: str = "lognormal"
    trials: int = 1
    false_pass_rate: float = 0


LADDER = (0.3, 0.5, 0.7, 0.9, 1.2, 1.8), (1, 2, 4, 8, 16, 32)
SETTINGS = {
    "6 models, 20 cases": Setting(20, *LADDER),
    "6 models, 500 cases": Setting(500, *LADDER),
    "6 models, 100 cases, Pareto costs": Setting(100, *LADDER, "pareto"),
    "6 models, 50 cases x 3 trials, 10% false passes": Setting(50, *LADDER, "lognormal", 3, 0.1),
    "10 equal models, 100 cases": Setting(100, (0.5,) * 10, (1,) * 10),
    "2 models, 50 cases": Setting(50, (0.3, 1.5), (1, 10)),
    "2 models, 500 cases, Pareto costs": Setting(500, (0.3, 1.5), (1, 10), "pareto"),
    "2 models, 100 cases, 3% escalated at 100 times the price": Setting(100, (2.1, 3), (1, 100)),
}


def population(setting, draw):
    """Each case's chance and mean cost for each model. Hard cases are hard for all, and cost more."""
    difficulty = draw.normal(size=(POPULATION, 1))
    ease = np.array(setting.skills) - difficulty + 0.4 * draw.normal(size=(POPULATION, len(setting.skills)))
    size = (
        1 + draw.pareto(2.2, ease.shape) if setting.tail == "pareto" else draw.lognormal(0, 1.1, ease.shape)
    )
    return 1 / (1 + np.exp(-6 * ease)), np.array(setting.prices) * size * np.exp(0.5 * difficulty)


def coverage(setting):
    """Of the worlds that give a cascade, the share in which every one's interval covers: on rate; on cost."""
    draw = np.random.default_rng(1)
    chances, costs = population(setting, draw)

    @cache
    def truth(order):
        gets, correct, spend = np.ones(POPULATION), 0, 0
        for model in order:
            correct, spend = correct + gets @ chances[:, model], spend + gets @ costs[:, model]
            gets = gets * (1 - chances[:, model]) * (1 - setting.false_pass_rate)
        return correct / POPULATION, spend / correct

    covered = []
    for _ in range(WORLDS):
        cases = draw.integers(POPULATION, size=setting.cases)
        passed = draw.binomial(setting.trials, chances[cases]) / setting.trials
        results = cascades.Results(passed, 0 * passed, costs[cases], 0 * passed)
        if picked := cascades.search(results, setting.false_pass_rate).cascades:
            ends = np.array([(its.rate_interval, its.cost_per_correct_interval) for its in picked])
            true = np.array([truth(its.order) for its in picked])
            covered.append(((ends[..., 0] <= true) & (true <= ends[..., 1])).all(axis=0))
    return np.mean(covered, axis=0)


@pytest.mark.heavy
@pytest.mark.parametrize("name", SETTINGS)
def test_the_intervals_cover_after_selection_as_documented(name):
    rate, cost = coverage(SETTINGS[name])
    assert f"| {name} | {rate:.1%} | {cost:.1%} |" in DOC.read_text()
    assert min(rate, cost) >= 0.93


def test_free_models_and_models_that_pass_nothing():
    passed = np.tile([[1.0, 0, 0], [0, 1, 0]], (15, 1))
    found = cascades.search(cascades.Results(passed, 0 * passed, 0 * passed, 0 * passed))
    assert [(its.order, its.correct, its.cost_per_correct_interval) for its in found.cascades] == [
        ((0, 1), 30, (0, 0))
    ]
    assert (found.alone[2].rate_interval[0], found.alone[2].cost_per_correct_interval) == (0, None)


def test_many_small_losses_of_cases_stop_at_half():
    tried = np.ones((10, 100), bool)
    for model in range(2, 10):
        tried[model, model * 10 : model * 10 + 10] = False
    assert common_cases.choose(tried) == list(range(7))
    assert common_cases.choose(tried, 20) == list(range(10))
    assert common_cases.choose(tried[:1]) == common_cases.choose(np.eye(3, dtype=bool)) == []
