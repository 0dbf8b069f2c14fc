import json
import time

import pytest

from tests.analysis.draws import passing
from tests.api.advice import openhands
from tests.support.cases import problem
from tests.support.outcomes import answered, asking, picked
from tests.support.records import SECOND, Case

pytestmark = pytest.mark.slow

HOUR, DAY = 3600, 86_400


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
    assert picked(rows["switch"], "saving_usd", "monthly_saving_usd") == pytest.approx((1050, 31500))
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
    answered(case, passing(80, 100), cased=True, model="dear", layer="benchmark")
    answered(case, passing(80, 100), cased=True, model="cheap", cost=0.1, layer="benchmark")
    [row] = asking(service, case)("routing", layer="benchmark")["rows"]
    assert picked(row, "current", "verdict", "interval_method") == ("dear", "switch", "tango")


def test_the_most_used_model_need_not_be_the_most_graded(service, case):
    answered(case, passing(16, 20) + [None] * 200, decision_type="sampled", model="busy")
    answered(case, [None] * 200, decision_type="unseen", model="busy")
    for kind in ("sampled", "unseen"):
        answered(case, [1] * 40, decision_type=kind, model="dear", cost=2.0)
    data = asking(service, case)("routing")
    assert (data["table"], "baseline_absent" in data["warnings"]) == ({"sampled": "busy"}, True)


def test_one_lucky_decision_hides_no_switch(service, case):
    answered(case, passing(900, 1000), model="dear", decision_type="t")
    answered(case, passing(900, 1000), model="cheap", decision_type="t", cost=0.25)
    answered(case, [1], model="lucky", decision_type="t", cost=0.01)
    data = asking(service, case)("routing")
    assert picked(data["rows"][0], "verdict", "proposed", "next_to_try") == ("switch", "cheap", "lucky")
    assert data["table"] == {"t": "cheap"}


def test_a_model_that_had_harder_work_is_judged_as_compare_judges_it(service, case):
    """In all it is both less often right and dearer, and on each difficulty better and cheaper."""
    for model, difficulty, correct, size, cost in (
        ("dear", "easy", 810, 900, 1.0),
        ("dear", "hard", 100, 200, 10.0),
        ("cheap", "easy", 194, 200, 0.5),
        ("cheap", "hard", 560, 800, 5.0),
    ):
        answered(case, passing(correct, size), model=model, difficulty=difficulty, cost=cost)
    ask = asking(service, case)
    [row], compared = ask("routing")["rows"], ask("compare", baseline="dear", candidate="cheap")
    assert (row["verdict"], compared["verdict"], row["cost_ratio"]) == ("switch", "better", 2)
    assert picked(row, "difference", "difference_ci") == picked(compared, "difference", "difference_ci")


def test_the_monthly_saving_is_at_the_volume_of_the_days_that_there_are(service, case):
    hours = {"one day": range(24), "three nights": range(0, 72, 24), "ten days": range(0, 240, 2)}
    hours |= {"weekly, an hour early": range(0, 400, 167), "monthly": range(0, 800, 720)}
    for kind, ago in hours.items():
        for hour in ago:
            answered(case, [1] * ago.step, at=-hour * HOUR, decision_type=kind, model="dear")
        answered(case, [1] * 2, decision_type=kind, model="cheap", cost=0.5)
    answered(case, [1], at=-20 * DAY, decision_type="one day", model="dear")
    rows = asking(service, case)("routing")["rows"]
    assert {row["decision_type"]: row["monthly_saving_usd"] for row in rows} == pytest.approx(
        dict.fromkeys(hours, 24 * 30 / 2)
    )


def test_the_current_model_is_the_one_in_use_now(service, case):
    for day in range(40):
        answered(case, passing(9, 10), at=-day * DAY, model="new" if day < 8 else "old", decision_type="t")
    answered(case, [None], at=30 * DAY, decision_type="later")
    data = asking(service, case)("routing")
    assert (*picked(data["rows"][0], "current", "monthly_saving_usd"), data["table"]) == (
        "new",
        None,
        {"t": "new"},
    )


def test_ungraded_calls_count_against_a_model_where_only_grades_state_the_type(service, case):
    answered(case, passing(570, 600), model="a", grade={"decision_type": "t"})
    answered(case, passing(580, 600) + [None] * 400, model="b", cost=0.1, grade={"decision_type": "t"})
    ask = asking(service, case)
    for narrowed in ({}, {"decision_type": "t"}):
        assert ask("routing", baseline="a", **narrowed)["rows"][0]["verdict"] == "promising"
        assert ask("gate", baseline="a", candidate="b", **narrowed)["outcome"] == "not_enough_data"


def test_an_easy_suite_does_not_make_up_for_worse_work_online(service, case):
    answered(case, passing(480, 600), model="a")
    answered(case, passing(60, 100), model="b", cost=0.1)
    answered(case, [1] * 600, model="b", cost=0.1, layer="regression")
    ask = asking(service, case)
    assert ask("routing", baseline="a", layer="all")["rows"][0]["verdict"] == "keep"
    assert ask("compare", baseline="a", candidate="b", layer="all")["difference"] == pytest.approx(-0.2)


@pytest.mark.parametrize("layer", ["benchmark", "online"])
def test_openhands(serve, layer):
    service = serve()
    openhands.load(service, layer=layer)
    [row] = service.data("routing", baseline="GPT-5.5", layer=layer)["rows"]
    assert {its["model"]: round(100 * its["correct_rate"], 1) for its in row["models"]} == {
        model: its["resolved_percent"] for model, its in openhands.expected()["published"].items()
    }
    assert picked(row, "verdict", "proposed", "next_to_try") == ("switch", "claude-opus-4-8", "MiniMax-M2.7")
    compared = service.data("compare", baseline="GPT-5.5", candidate="DeepSeek-V4-Pro", layer=layer)
    assert compared["verdict"] == "worse"
