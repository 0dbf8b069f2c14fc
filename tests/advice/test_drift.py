import time

import pytest

from tests.advice.traffic import answered, asking, picked
from tests.analysis.draws import passing
from tests.api.cases import FAIL, PASS, problem
from tests.rules.records import SECOND, Case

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
    assert drifted(data) == ({("graded_share", None, "zz")} if stops else set())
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
    assert drifted(asking(service, case)("drift")) == {("graded_share",), ("model_mix", "zz-new")}
