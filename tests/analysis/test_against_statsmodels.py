"""Seeded counts give the same intervals and tests as a second library, or as a formula written apart."""

import random
from math import sqrt

import pytest
from scipy.stats import chi2_contingency, fisher_exact
from statsmodels.stats import proportion
from statsmodels.stats.contingency_tables import StratifiedTable, mcnemar
from statsmodels.stats.inter_rater import cohens_kappa
from statsmodels.stats.multitest import multipletests

from truecount_analysis.advice import judges
from truecount_analysis.statistics import significance
from truecount_analysis.statistics.differences import Paired, Unpaired
from truecount_analysis.statistics.intervals import Rate, Z
from truecount_analysis.statistics.methods import Method

CHANCE = random.Random(1)
COUNTS = [(20, 20, 19, 20), (0, 5, 5, 5)] + [
    (CHANCE.randint(0, m), m, CHANCE.randint(1, n - 1), n)
    for m, n in ((CHANCE.randint(2, 300), CHANCE.randint(2, 300)) for _ in range(25))
]


@pytest.mark.parametrize(("x", "m", "y", "n"), COUNTS)
def test_two_rates(x, m, y, n):
    a, b = Rate(x / m, m), Rate(y / n, n)
    assert a.interval() == pytest.approx(proportion.proportion_confint(x, m, method="wilson"), abs=1e-12)
    found = Unpaired([(a, b)])
    assert found.interval() == pytest.approx(
        proportion.confint_proportions_2indep(y, n, x, m, method="newcomb")
    )
    assert found.p_value(Method.FIXED_SAMPLE) == pytest.approx(
        proportion.proportions_ztest([y, x], [n, m])[1]
    )
    table = [[x, m - x], [y, n - y]]
    if min(m, n) < 200:
        one_sided = min(fisher_exact(table, alternative=way).pvalue for way in ("less", "greater"))
        assert significance.of_rates(a, b) == pytest.approx(min(2 * one_sided, 1))
    assert judges.kappa(x, m - x, y, n - y) == pytest.approx(cohens_kappa(table, return_results=False))


@pytest.mark.parametrize(
    ("gained", "lost", "same"), [(0, 0, 20), (1, 0, 19), (2, 12, 36), (0, 9, 0), (40, 25, 900)]
)
def test_pairs(gained, lost, same):
    size = gained + lost + same
    found = Paired({d: n for d, n in ((1, gained), (-1, lost), (0, same)) if n}, one_trial_each=True)
    assert found.p_value(Method.FIXED_SAMPLE) == pytest.approx(
        mcnemar([[same, gained], [lost, 0]], exact=True).pvalue
    )
    for end in (end for end in found.interval() if abs(end) < 1):
        # Tango's statistic, in its closed form.
        b = -gained - lost + (2 * size - gained + lost) * end
        q = (sqrt(b * b + 8 * size * lost * end * (1 - end)) - b) / (4 * size)
        assert abs(gained - lost - size * end) / sqrt(size * (2 * q + end * (1 - end))) == pytest.approx(Z)
    assert found.interval()[0] <= found.estimate < found.interval()[1]


def test_strata():
    counts = [(450, 500, 85, 100), (40, 100, 170, 500)]
    found = Unpaired([(Rate(x / m, m), Rate(y / n, n)) for x, m, y, n in counts])
    pooled = StratifiedTable([[[x, m - x], [y, n - y]] for x, m, y, n in counts])
    assert found.estimate == pytest.approx(-0.055)
    assert found.p_value(Method.FIXED_SAMPLE) == pytest.approx(pooled.test_null_odds().pvalue, rel=0.02)


def test_holm_and_mixes():
    p_values = [CHANCE.random() ** 4 for _ in range(30)]
    assert significance.holm(p_values) == pytest.approx(list(multipletests(p_values, method="holm")[1]))
    moved, p_value = significance.of_mixes({"a": 50, "b": 30, "c": 20}, {"a": 70, "b": 90, "c": 40})
    assert (moved, p_value) == pytest.approx((0.15, chi2_contingency([[50, 30, 20], [70, 90, 40]]).pvalue))


def test_a_judges_errors_are_taken_out():
    estimate, (low, high) = judges.corrected(Rate(0.72, 1000), Rate(0.9, 200), Rate(0.3, 100))
    assert (estimate, low < 0.7 < high) == (pytest.approx(0.7), True)
    assert judges.corrected(Rate(0.72, 1000), Rate(0.8, 20), Rate(0.75, 20)) is None
    assert judges.kappa(20, 0, 0, 0) is None


@pytest.mark.parametrize(
    ("one", "other", "alike"),
    [
        ("gpt-4o", "openai/o3-mini", True),
        ("qwen/qwen-2.5-72b", "Qwen3-8B", True),
        ("claude-haiku", "gpt-4o", False),
    ],
)
def test_families(one, other, alike):
    assert (judges.family(one) == judges.family(other)) is alike
