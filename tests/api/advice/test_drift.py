import time

import pytest

from tests.analysis.draws import passing
from tests.support.cases import FAIL, PASS, problem
from tests.support.outcomes import answered, asking, picked
from tests.support.records import SECOND, Case

pytestmark = pytest.mark.slow

DAY = 86_400


@pytest.fixture
def case(request):
    """Its times are counted from now."""
    return Case(request.node.name, time.time_ns() - 60 * SECOND)


def drifted(data):
    return {(row["measure"], *row["slice"].values()) for row in data["rows"] if row["drifted"]}


def test_each_kind_of_drift_is_found_where_it_is(service, case):
    for kind in ("steady", "wrong", "dear", "ungraded", "more"):
        answered(case, passing(180, 200), at=-20 * DAY, decision_type=kind)
    for kind, outcomes, cost in [
        ("steady", passing(88, 100), 1.0),
        ("wrong", passing(65, 100), 1.0),
        ("dear", passing(90, 100), 1.5),
        ("ungraded", passing(45, 50) + [None] * 50, 1.0),
        ("more", passing(360, 400), 1.0),
    ]:
        answered(case, outcomes, at=-2 * DAY, decision_type=kind, cost=cost)
    data = asking(service, case)("drift", by="decision_type")
    assert drifted(data) == {
        ("correct_rate", "wrong"),
        ("graded_share",),
        ("cost_per_decision",),
        ("cost_per_decision", "dear"),
        ("graded_share", "ungraded"),
        ("decision_type_mix", "more"),
    }
    assert picked(data, "drifted", "reference_decisions", "recent_decisions") == (True, 1000, 750)


@pytest.mark.parametrize("stops", [False, True], ids=["late", "overdue"])
def test_late_outcomes_are_no_drift_until_they_are_overdue(service, case, stops):
    """Failures are known within the hour, and successes after three days."""
    for day in range(1, 22):
        for number, name in enumerate(answered(case, [None] * 30, at=-day * DAY + DAY // 2)):
            grade, wait = (FAIL, 3600) if number < 6 else (PASS, 3 * DAY)
            if (at := -day * DAY + DAY // 2 + wait) < 0 and not (stops and day <= 7):
                case.log(name, at=at, **grade | {"source": "reality"})
    data = asking(service, case)("drift", source="reality")
    assert picked(data["lateness"], "median_seconds", "overdue_calls") == (3 * DAY, 120 * stops)
    assert drifted(data) == (
        {("graded_share", *where) for where in ((), (None,), (None, "zz"))} if stops else set()
    )
    assert ("outcomes_pending" in data["warnings"], "outcomes_overdue" in data["warnings"]) == (True, stops)


def test_nothing_to_compare_is_not_called_steady(service, case):
    answered(case, [1] * 5)
    data = asking(service, case)("drift")
    assert (data["drifted"], "too_few_decisions" in data["warnings"]) == (None, True)
    for query in ("by=day", "reference_to=1d", "from=1d&to=2d"):
        assert problem(service.http.get(f"/api/v1/drift?{query}")) == (422, "invalid_parameter")


def test_a_new_model_that_nothing_grades_is_drift(service, case):
    answered(case, passing(180, 200), at=-20 * DAY)
    answered(case, passing(90, 100), at=-2 * DAY)
    answered(case, [None] * 110, at=-2 * DAY, model="zz-new")
    assert drifted(asking(service, case)("drift")) == {
        ("graded_share",),
        ("graded_share", None),
        ("model_mix", "zz-new"),
    }


def test_a_fall_that_is_spread_over_many_models_is_found_in_its_type(service, case):
    for kind in ("falls", "b", "c", "d"):
        for model in "uvwxyz":
            answered(case, passing(36, 40), at=-20 * DAY, decision_type=kind, model=model)
            answered(
                case, passing(29 if kind == "falls" else 36, 40), at=-2 * DAY, decision_type=kind, model=model
            )
    assert drifted(asking(service, case)("drift")) == {("correct_rate", "falls")}


def test_a_type_that_moves_to_a_new_model_is_tested(service, case):
    answered(case, passing(90, 100), at=-20 * DAY, decision_type="t", model="old")
    answered(case, passing(50, 100), at=-2 * DAY, decision_type="t", model="new")
    data = asking(service, case)("drift")
    assert drifted(data) == {("correct_rate",), ("correct_rate", "t"), ("model_mix", "new")}
    assert [(its["slice"]["model"], its["reason"]) for its in data["untested"]] == [
        ("new", "new"),
        ("old", "gone"),
    ]
    assert ("untested" in data["warnings"], data["method"]) == (True, "confidence_sequence")


def test_more_hard_work_is_a_change_of_mix_alone(service, case):
    for at, hard in ((-20 * DAY, 200), (-2 * DAY, 500)):
        answered(
            case, passing(hard // 2, hard), at=at, decision_type="hard", **{"truecount.label.customer": "big"}
        )
        for customer in "ab":
            easy = (1000 - hard) // 2
            answered(
                case,
                passing(easy * 9 // 10, easy),
                at=at,
                decision_type="easy",
                **{"truecount.label.customer": customer},
            )
    data = asking(service, case)("drift", by="label.customer")
    assert drifted(data) == {("label.customer_mix", "big"), ("decision_type_mix", "hard")}
    assert picked(data["rows"][0], "reference", "recent") == pytest.approx((0.2, 0.5))


def test_a_type_that_is_renamed_is_tested_in_the_whole(service, case):
    for at, kind, correct in ((-20 * DAY, "old", 180), (-2 * DAY, "new", 100)):
        answered(case, passing(correct, 200), at=at, decision_type=kind)
        answered(case, [1], at=at, decision_type="rare")
    assert ("correct_rate",) in drifted(asking(service, case)("drift"))
