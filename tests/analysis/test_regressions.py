import pytest

from truecount_analysis.advice.regressions import Tried, regressions

STEADY = {f"steady {number}": (Tried(3, 3), Tried(3, 3)) for number in range(9)}


def found(before, after, others=STEADY):
    cases = regressions(others | {"it": (Tried(*before), Tried(*after))})
    return [name for name in ("broken", "unsettled", "flaky") if "it" in getattr(cases, name)]


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ((3, 3), (3, 2), "unsettled"),
        ((3, 3), (3, 0), "broken"),
        ((3, 2), (3, 1), "flaky"),
        ((3, 2), (1, 0), "unsettled"),
        ((1, 1), (20, 19), "flaky"),
        ((10, 9), (10, 5), "unsettled"),
        ((20, 20), (20, 17), "flaky"),
        ((20, 20), (20, 10), "broken"),
    ],
)
def test_a_case_that_fell(before, after, expected):
    assert found(before, after) == [expected]


def test_among_many_flaky_cases_one_may_flip_by_luck():
    flaky = (Tried(3, 2), Tried(3, 1))
    assert found((3, 3), (3, 0), {"other": flaky}) == ["broken"]
    assert found((3, 3), (3, 0), dict.fromkeys("abcd", flaky)) == ["unsettled"]


def test_eighty_trials_settle_any_case():
    falls = [(before, after) for before in range(0, 81, 8) for after in range(0, before, 2)]
    assert [fall for fall in falls if found((80, fall[0]), (80, fall[1])) == ["unsettled"]] == []
