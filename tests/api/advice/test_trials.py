import json

import pytest

from tests.support.cases import FAIL, PASS
from tests.support.outcomes import TRIAL, answered, asking, picked
from tests.support.service import shared


def test_tau_benchs_published_figures(service, case):
    for line in shared("data/tau-bench/gpt-4o-airline.jsonl").read_text().splitlines():
        trial = json.loads(line)
        span = case.span(
            f"{len(case.spans)}/call", op="chat", case=trial["task_id"], **{TRIAL: trial["trial"]}
        )
        case.event(span.name, **PASS if trial["graded"] and trial["reward"] else FAIL)
    data = asking(service, case)("trials")
    assert picked(data, "cases", "trials", "passes", "errors") == (50, 200, 84, 0)
    assert list(data["pass_hat_k"].values()) == pytest.approx([0.420, 0.273, 0.220, 0.200], abs=5e-4)
    assert list(data["pass_at_k"].values()) == pytest.approx([0.42, 0.566667, 0.66, 0.72], abs=1e-6)
    assert data["standard_error"] == pytest.approx(0.052216, abs=1e-6)
    assert [data[name]["count"] for name in ("never", "sometimes", "always")] == [14, 26, 10]


def test_crashes_fail_and_errors_are_apart(service, case):
    def trial(number):
        return case.span(f"{number}/agent", op="invoke_agent", case="c", **{TRIAL: number})

    def call(agent, *grades, **stated):
        span = case.span(f"{agent.name}{len(case.spans)}", agent.name, op="chat", **{"cost": 1.0} | stated)
        for grade in grades:
            case.event(span.name, **grade)

    broken = PASS | {"error": "timeout"}
    call(trial(1), PASS)
    call(trial(2), broken, PASS)  # the grader was tried again
    call(second := trial(3), PASS)
    call(second, FAIL)
    call(episode := trial(4), FAIL)  # a wrong step of a run that came right
    call(episode, PASS)
    case.event(episode.name, **PASS)
    call(crashed := trial(5), PASS)
    call(outage := trial(6), failed=True, cost=None)
    crashed.failed = outage.failed = True
    call(trial(7), PASS, broken | {"evaluation": "format"})
    call(trial(8))
    data = asking(service, case)("trials", k=6)
    assert picked(data, "trials", "passes", "crashes", "errors", "ungraded") == (5, 3, 1, 2, 1)
    assert (data["pass_hat_k"]["2"], data["pass_hat_k"]["6"], data["standard_error"]) == (0.3, None, None)
    assert {"too_few_trials", "no_spread", "trials_apart"} <= data["warnings"]


def test_a_run_that_was_cut_off_is_an_error_until_it_is_tried_again(service, case):
    def attempt(name, number, **stated):
        return case.span(f"{name}/run", decision_type="route", case="c", **{TRIAL: number}, **stated).name

    cut_off = {"failed": True, "truecount.cut_off": True}
    attempt("before any call", 1, **cut_off)
    case.span("after a call/call", attempt("after a call", 2, **cut_off), op="chat", cost=1.0)
    attempt("first", 3, **cut_off)
    case.span("second/call", attempt("second", 3), op="chat", cost=1.0)
    case.span("second/step", "second/run", op="invoke_agent", failed=True)
    case.event("second/run", **PASS)
    attempt("crashed", 4, failed=True)
    data = asking(service, case)("trials")
    assert picked(data, "trials", "passes", "crashes", "errors") == (2, 1, 1, 2)


def test_twenty_of_twenty_is_not_certain_however_often_it_is_tried(service, case):
    for trial in range(5):
        answered(case, [1] * 20, cased=True, grade={"source": "ai_judge"}, **{TRIAL: trial})
    ask = asking(service, case)
    data = ask("trials", source="ai_judge")
    assert data["pass_rate_ci"] == pytest.approx([0.838875, 1], abs=1e-6)
    assert picked(data, "source", "interval_method") == ("ai_judge", "wilson_clustered_by_case")
    assert {"opinion", "no_spread"} <= data["warnings"]
    assert picked(ask("trials"), "cases", "pass_at_k", "pass_rate_ci") == (0, {}, None)
