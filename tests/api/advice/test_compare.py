import itertools
import re

import pytest

from tests.analysis import draws
from tests.analysis.draws import passing
from tests.support.cases import FAIL, PASS, problem
from tests.support.outcomes import TRIAL, answered, asking, picked
from truecount_analysis.statistics import costs

pytestmark = pytest.mark.slow

AB = {"baseline": "a", "candidate": "b"}
RUN = {"layer": "regression"}
DAY = 86_400


def test_the_same_cases_are_paired(service, case):
    a, b = passing(40, 50), [0] * 12 + [1] * 30 + [0] * 8
    answered(case, a, cased=True, model="a", agent_revision="1", **RUN)
    answered(case, b, cased=True, model="b", agent_revision="2", cost=0.5, **RUN)
    data = asking(service, case)("compare", **AB, **RUN)
    assert picked(data, "paired", "verdict", "interval_method", "method") == (
        True,
        "worse",
        "tango",
        "fixed_sample",
    )
    assert picked(data, "difference", "p_value") == pytest.approx((-0.2, 2 * (1 + 14 + 91) / 2**14))
    assert (data["regressed"]["count"], [flip["case"] for flip in data["improved"]["examples"]]) == (
        12,
        ["q040", "q041"],
    )
    cost, interval, *_ = costs.change(draws.sample(a), draws.sample(b, 0.5), draws.pairs(a, b, 1, 0.5))
    assert cost == pytest.approx(25 / 30 - 50 / 40)
    assert [
        data["cost_per_correct_difference_usd"],
        *data["cost_per_correct_difference_ci"],
    ] == pytest.approx([cost, *interval])
    assert data["boundaries"] == [{"key": "agent_revision", "baseline": ["1"], "candidate": ["2"]}]
    assert data["candidate"] == service.data("headline", service=case.name, model="b", **RUN)


def test_repeats_are_not_taken_for_more_cases(service, case):
    for trial in range(20):
        answered(case, passing(9, 10), cased=True, run="a", layer="regression", **{TRIAL: trial})
        answered(case, passing(7, 10), cased=True, run="b", layer="regression", **{TRIAL: trial})
    data = asking(service, case)("compare", by="run", **AB)
    assert picked(data, "verdict", "interval_method") == ("inconclusive", "tango_over_case_means")
    assert data["samples_needed"] > 50


def test_a_change_of_mix_is_no_change_of_quality(service, case):
    for at, easy, hard in ((0, 400, 100), (2 * DAY, 100, 400)):
        answered(case, passing(easy * 9 // 10, easy), at=at, decision_type="easy")
        answered(case, passing(hard // 2, hard), at=at, decision_type="hard")
    data = asking(service, case)("compare", by="period", baseline="..2026-03-03", candidate="2026-03-03..")
    assert (data["baseline"]["correct_rate"], data["candidate"]["correct_rate"]) == (0.82, 0.58)
    assert picked(data, "difference", "mix_adjusted", "verdict") == (pytest.approx(0), True, "inconclusive")
    assert ("mix_differs" in data["warnings"], any(row["moved"] for row in data["slices"])) == (True, False)


def test_the_slice_that_moved_is_named(service, case):
    for side in "ab":
        for kind in range(6):
            correct = 20 if (side, kind) == ("b", 4) else 50 + 3 * (side == "b")
            answered(case, passing(correct, 60), decision_type=f"t{kind}", grade={"grader_revision": side})
    data = asking(service, case)("compare", by="grader_revision", **AB)
    assert [row["value"] for row in data["slices"] if row["moved"]] == ["t4"]


ERROR, FORMAT = [PASS | {"error": "timeout"}], PASS | {"evaluation": "format"}
FLATTERED = {
    "calls are graded": [1] * 160 + [None] * 40,
    "errors": [1] * 160 + [[FORMAT, *ERROR]] * 40,
    "graded by 'exact'": [[FORMAT]] * 200,
    "baseline's cases": [1] * 160,
    "outcomes have not arrived": [[PASS | {"decision_type": "t"}]] * 160 + [None] * 40,
}


@pytest.mark.parametrize("cause", FLATTERED)
def test_a_candidate_that_is_graded_less_does_not_pass(service, case, cause):
    cased = cause == "baseline's cases"
    typed = {"decision_type": "t"} if "outcomes" in cause else {}
    answered(case, passing(180, 200), cased=cased, model="a", grade=typed)
    answered(case, [1], model="a")
    answered(case, FLATTERED[cause], cased=cased, model="b")
    data = asking(service, case)("gate", **AB)
    assert data["comparison"]["candidate"]["correct_rate"] == 1
    assert (data["outcome"], "less_graded" in data["warnings"]) == ("not_enough_data", True)
    assert re.search(cause.replace("errors", "errors|graded by"), data["reason"]), data["reason"]


def test_trials_that_die_early_count_in_full(service, case):
    for model, trial, number in itertools.product("ab", range(4), range(30)):
        run = case.span(
            f"{model}{trial}-{number}/run",
            op="invoke_agent",
            layer="benchmark",
            case=number,
            **{TRIAL: trial},
        ).name
        died = model == "b" and trial == 0
        for step in range(1 if died else 8):
            case.span(f"{run}{step}", run, op="chat", model=model, cost=1.0)
        if not died:
            case.event(run, **FAIL if trial == 0 else PASS)
    data = asking(service, case)("gate", layer="benchmark", **AB)
    assert (data["outcome"], "trials have no verdict" in data["reason"]) == ("not_enough_data", True)


def test_retried_calls_do_not_close_the_gate(service, case):
    for model in "ab":
        answered(case, passing(950, 1000), model=model)
    answered(case, [None] * 100, model="b", failed=True, cost=None)
    assert asking(service, case)("gate", **AB)["outcome"] == "pass"


def test_more_easy_steps_in_the_same_cases_are_no_gain(service, case):
    for model, easy in (("a", 1), ("b", 4)):
        answered(case, [0] * 100, cased=True, model=model, decision_type="hard")
        for _ in range(easy):
            answered(case, [1] * 100, cased=True, model=model, decision_type="easy")
    assert picked(asking(service, case)("compare", **AB), "difference", "mix_adjusted") == (0, True)


def test_too_little_gives_null_and_a_reason(service, case):
    answered(case, [1], model="a")
    answered(case, [0], model="b")
    answered(case, [1] * 20, model="c")
    answered(case, [1] * 20, model="d")
    answered(case, [None] * 5, model="late")
    ask = asking(service, case)
    one = ask("compare", **AB)
    assert picked(one, "verdict", "difference_ci", "p_value") == ("inconclusive", None, None)
    alike = ask("compare", baseline="c", candidate="d")
    assert picked(alike, "verdict", "p_value") == ("inconclusive", None)
    assert alike["difference_ci"][0] < -0.1 < 0 < alike["cost_per_correct_difference_ci"][1]
    assert "no math verdict yet" in ask("compare", baseline="c", candidate="late")["reason"]
    unknown = service.http.get(
        "/api/v1/compare", params={"service": case.name, "baseline": "a", "candidate": "e"}
    )
    assert (problem(unknown), "a, b, c, d, late" in unknown.json()["detail"]) == (
        (422, "unknown_value"),
        True,
    )


def test_a_model_answers_for_the_work_that_it_hands_on(service, case):
    """On its easy tickets alone, the small model looks better than the large one."""
    answered(case, passing(880, 1000), model="large", decision_type="ticket")
    answered(case, passing(665, 700), model="small", decision_type="ticket", cost=0.1)
    for number, outcome in enumerate(passing(77, 300)):
        run = case.span(f"on{number}/run", op="invoke_agent", decision_type="ticket").name
        case.span(f"on{number}/first", run, op="chat", model="small", cost=0.1)
        case.span(f"on{number}/second", run, op="chat", model="large", cost=1.0)
        case.event(run, **(FAIL, PASS)[outcome])
    ask = asking(service, case)
    gate = ask("gate", baseline="large", candidate="small")
    assert (gate["outcome"], gate["comparison"]["difference"]) == ("regression", pytest.approx(-0.138))
    assert picked(gate["comparison"]["candidate"], "decisions", "spend_usd") == (1000, 400)
    assert gate["comparison"]["boundaries"] == []
    for narrowed in ({}, {"model": ["large", "small"]}):
        [row] = ask("routing", **narrowed)["rows"]
        assert (row["verdict"], [model["model"] for model in row["models"]]) == ("keep", ["large", "small"])


def test_online_data_takes_more_evidence_than_a_run(service, case):
    for layer in ("online", "benchmark"):
        answered(case, passing(160, 200), model="a", layer=layer)
        answered(case, passing(140, 200), model="b", layer=layer)
    ask = asking(service, case)
    assert [
        picked(ask("compare", layer=layer, **AB), "verdict", "method", "interval_method")
        for layer in ("online", "benchmark", "all")
    ] == [
        ("inconclusive", "confidence_sequence", "newcombe_confidence_sequence"),
        ("worse", "fixed_sample", "newcombe"),
        ("worse", "confidence_sequence", "newcombe_confidence_sequence"),
    ]
    assert ask("compare", layer="benchmark", method="confidence_sequence", **AB)["verdict"] == "inconclusive"


def test_a_conversation_is_one_draw(service, case):
    for model, good in (("a", 18), ("b", 14)):
        for number in range(20):
            answered(case, [int(number < good)] * 10, model=model, conversation=f"{model}{number}")
    data = asking(service, case)("compare", **AB)
    assert (data["verdict"], "clustered" in data["interval_method"]) == ("inconclusive", True)


@pytest.mark.parametrize(
    "query",
    [
        "baseline=a",
        "baseline=a&candidate=a",
        "baseline=a&candidate=b&by=hour",
        "baseline=a&candidate=b&margin=5",
        "baseline=a&candidate=b&margin=nan",
        "by=period&baseline=9d..2d&candidate=3d..",
        "by=period&baseline=7d&candidate=3d..",
    ],
)
def test_refusals(service, query):
    assert problem(service.http.get(f"/api/v1/compare?{query}")) == (422, "invalid_parameter")
