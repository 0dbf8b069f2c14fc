import random

import pytest
from scipy.stats import binomtest

from truecount_analysis.statistics.intervals import Clusters, effective_size, wilson
from truecount_analysis.triage.graders import Score, all_alike, scoring_zero


def clusters(cases):
    sizes, correct = zip(*cases, strict=True)
    squares = sum(n * n for n in sizes), sum(c * c for c in correct)
    return Clusters(len(cases), sum(sizes), sum(correct), *squares, sum(n * c for n, c in cases))


@pytest.mark.parametrize(("correct", "size"), [(8, 10), (0, 20), (20, 20), (1, 1), (268, 420)])
def test_wilson_agrees_with_scipy(correct, size):
    expected = binomtest(correct, size).proportion_ci(method="wilson")
    assert wilson(correct / size, size) == pytest.approx(tuple(expected))


def test_repeats_that_only_copy_add_nothing():
    assert effective_size(clusters([(5, 5)] * 10 + [(5, 0)] * 10)) == 20
    assert effective_size(clusters([(5, 5)] * 20)) == 20
    assert effective_size(clusters([(50, 25)])) == 1


def test_repeats_that_differ_add_something():
    assert 80 < effective_size(clusters([(5, 2), (5, 3)] * 10)) < 100


@pytest.mark.parametrize(("rate", "concentration"), [(0.5, 1), (0.5, 20), (0.8, 2), (0.95, 2)])
def test_the_clustered_interval_covers(rate, concentration):
    chance, covered, runs = random.Random(3), 0, 2000
    for _ in range(runs):
        skills = (chance.betavariate(rate * concentration, (1 - rate) * concentration) for _ in range(20))
        seen = clusters([(5, sum(chance.random() < skill for _ in range(5))) for skill in skills])
        low, high = wilson(seen.correct / seen.decisions, effective_size(seen))
        covered += low <= rate <= high
    assert covered / runs >= 0.93


def test_signs_of_a_broken_grader_need_enough_decisions():
    assert scoring_zero({"a": Score(0, 10), "b": Score(0, 9), "c": Score(1, 500)}) == ["a"]
    assert all_alike({"a": Score(50, 100), "b": Score(52, 100), "c": Score(0, 3)})
    assert not all_alike({"a": Score(50, 100), "b": Score(53, 100)})
    assert not all_alike({"a": Score(50, 100)})
