"""Runs reach the service as traces, and the suite's health is read from them."""

from dataclasses import replace

import pytest

from tests.sdk.suite.world import BOOKING, TOY, write
from tests.support.records import send
from truecount_analysis.triage import health
from truecount_analysis.triage.health import DAY, CaseRun

from .traffic import ran

RUN = CaseRun("a", "run", "interactive", 0, 2, 0, 1.0, (), "agent", "environment", "grader", "")


@pytest.mark.slow
def test_runs_are_counted_apart_from_production_and_tell_of_their_cases(
    service, cli, case, tmp_path, monkeypatch
):
    ran(case)
    send(service, case.records)
    online = [service.data(route) for route in ("headline", "spend")]
    monkeypatch.chdir(tmp_path)
    older = write("cases", BOOKING, id="first", origin={"candidate": "c1"}, reviewed="2999-01-01")
    write("cases", BOOKING, id="second")

    def run(name, agent, layer, *more):
        return cli(
            "run",
            *TOY,
            f"toyworld.bookings:{agent}",
            "--layer",
            layer,
            "--run",
            name,
            "--concurrency",
            1,
            *more,
        ).code

    assert cli("run", *TOY[:2]).code == run("replay", "books_twice", "regression") == 0
    assert (
        run("old", "books_twice", "interactive", "--trials", 2),
        run("new", "sound", "interactive", "--trials", 2),
    ) == (3, 0)
    before = service.data("spend", layer="all")
    assert run("new", "sound", "interactive", "--trials", 2, "--resume") == 0
    assert service.data("spend", layer="all") == before
    assert [service.data(route) for route in ("headline", "spend")] == online

    assert [service.data("trials", run=name)["pass_hat_k"] for name in ("old", "new")] == [
        {"1": 0, "2": 0},
        {"1": 1, "2": 1},
    ]
    assert service.data("compare", by="run", baseline="old", candidate="new")["improved"]["count"] == 2
    rows = service.data("breakdown", by="layer,evaluation", layer=["regression", "interactive"])["rows"]
    assert [list(row.values())[:2] for row in rows] == [
        ["interactive", "task.completion"],
        ["regression", "component.replay"],
    ]
    assert {row["response_id"] for row in service.data("decisions", run="replay")["rows"]} == {None}

    second, first = service.data("suite")["rows"]
    assert (second["advice"], second["duplicates"], first["advice"]) == ("prune", ["first"], "keep")
    assert (first["runs"], first["compatible"], first["flakiness"], bool(first["last_caught"])) == (
        4,
        True,
        0,
        True,
    )
    assert first["cost_per_trial_usd"] == pytest.approx(service.data("spend", run="new")["spend_usd"] / 4)
    loop = service.data("loop")
    assert (loop["duplicate_rate"], loop["passed_in_replay"], loop["differences"]["agent"]) == (0.5, 2, 2)
    assert loop["failure_modes_per_usd"] == pytest.approx(1 / (2 * first["cost_per_trial_usd"]))
    assert "It gives and expects the same as first." in cli("suite").out

    # With the first gone, the second is the only one.
    older.unlink()
    assert cli("run", *TOY[:2]).code == 0
    assert "prune" not in {row["advice"] for row in service.data("suite")["rows"]}


@pytest.mark.parametrize(
    ("runs", "advice"),
    [
        ([RUN], "keep"),
        ([replace(RUN, failed=1, reasons=["wrong_answer"])], "stabilise"),
        ([RUN, replace(RUN, failed=2, agent="other", reasons=["wrong_answer"])], "keep"),
        ([replace(RUN, layer="regression", failed=2, reasons=["divergence"])], "repair"),
        ([replace(RUN, time=(1 + 5 * number) * DAY) for number in range(20)], "prune"),
        ([replace(RUN, time=(1 + number) * DAY) for number in range(20)], "keep"),
    ],
)
def test_advice(runs, advice):
    assert health.advice(runs, None, 0, 100 * DAY)[0] == advice
    assert health.advice([RUN], None, 0, 200 * DAY)[0] == "review"


def test_an_outage_makes_a_case_neither_cheap_nor_idle():
    outage = replace(RUN, scored=0, cost=0.0, reasons=["provider_error"])
    assert health.cost_per_trial([RUN, outage]) == 0.5
    assert health.cost_per_trial([outage]) is None
    outages = [replace(outage, time=(1 + 5 * number) * DAY) for number in range(20)]
    assert health.advice(outages, None, 0, 100 * DAY)[0] == "keep"


@pytest.mark.parametrize(
    ("failed", "reason", "finds"),
    [(0, "", (1, 1, 0)), (2, "wrong_answer", (1, 0, 0)), (2, "divergence", (1, 0, 1))],
)
def test_a_replay_that_diverged_found_nothing(failed, reason, finds):
    replay = replace(RUN, layer="regression", failed=failed, reasons=[reason])
    assert health.interactive_finds([replay, replace(RUN, failed=2, reasons=["wrong_outcome"])]) == finds


def test_what_explains_a_difference():
    changes = [{}, {"grader": "b"}, {"environment": "b"}, {}, {"agent": "b", "grader": "c"}]
    runs = [RUN]
    for change in changes:
        runs.append(replace(runs[-1], failed=2 - runs[-1].failed, **change))
    assert health.differences([*runs, runs[-1]]) == {
        "nothing": 2,
        "grader": 1,
        "environment": 1,
        "several": 1,
    }
