import json
import time

import pytest

from tests.advice.traffic import answered, asking, picked
from tests.analysis.draws import passing
from tests.api.cases import problem
from tests.rules.records import SECOND, Case

pytestmark = pytest.mark.slow


def test_each_verdict(service, tmp_path):
    case = Case("routes", time.time_ns() - 3600 * SECOND)
    for kind, cheap in (
        ("switch", passing(900, 1000)),
        ("promising", passing(18, 20)),
        ("keep", passing(16, 20)),
    ):
        answered(case, passing(910, 1010) + [None] * 390, decision_type=kind, model="dear")
        answered(case, cheap, decision_type=kind, model="cheap", cost=0.25)
        answered(case, [1] * 20, decision_type=kind, model="unpriced", cost=None)
    rows = {row["decision_type"]: row for row in asking(service, case)("routing")["rows"]}
    assert {
        kind: picked(row, "current", "proposed", "verdict", "cost_ratio") for kind, row in rows.items()
    } == {
        "switch": ("dear", "cheap", "switch", 4),
        "promising": ("dear", "cheap", "promising", 4),
        "keep": ("dear", "dear", "keep", 1),
    }
    assert picked(rows["switch"], "saving_usd", "monthly_saving_usd") == pytest.approx((1050, 4500))
    assert (rows["switch"]["samples_needed"], rows["promising"]["samples_needed"] > 300) == (None, True)

    assert service.cli("routing", "--service", "routes", "--export", tmp_path / "routes.json").returncode == 0
    assert json.loads((tmp_path / "routes.json").read_text())["routes"] == {
        "keep": "dear",
        "promising": "dear",
        "switch": "cheap",
    }
    from_unpriced = service.data("routing", service="routes", baseline="unpriced")["rows"]
    assert {picked(row, "verdict", "cost_ratio") for row in from_unpriced} == {("keep", None)}
    unknown = service.http.get("/api/v1/routing?service=routes&baseline=daer")
    assert (problem(unknown), "cheap, dear, unpriced" in unknown.json()["detail"]) == (
        (422, "unknown_value"),
        True,
    )


def test_a_model_that_had_only_the_easy_work_is_no_switch(service, case):
    answered(case, passing(490, 500), difficulty="easy", model="dear")
    answered(case, passing(300, 500), difficulty="hard", model="dear")
    answered(case, passing(490, 500), difficulty="easy", model="cheap", cost=0.1)
    [row] = asking(service, case)("routing")["rows"]
    assert (row["verdict"], "no verdict on" in row["reason"]) == ("promising", True)


def test_the_same_cases_establish_it_sooner(service, case):
    answered(case, passing(80, 100), cased=True, model="dear")
    answered(case, passing(80, 100), cased=True, model="cheap", cost=0.1)
    [row] = asking(service, case)("routing")["rows"]
    assert picked(row, "current", "verdict", "interval_method") == ("dear", "switch", "tango")


def test_the_most_used_model_need_not_be_the_most_graded(service, case):
    answered(case, passing(16, 20) + [None] * 200, decision_type="sampled", model="busy")
    answered(case, [None] * 200, decision_type="unseen", model="busy")
    for kind in ("sampled", "unseen"):
        answered(case, [1] * 40, decision_type=kind, model="dear", cost=2.0)
    data = asking(service, case)("routing")
    assert (data["table"], "baseline_absent" in data["warnings"]) == ({"sampled": "busy"}, True)
