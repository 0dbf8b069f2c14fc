"""Clusters, their queues and their rank, and what reviewers do with them."""

import csv
import io
import random

import pytest

from tests.support.cases import FAIL, PASS, problem
from tests.support.records import Case, send

from .test_masking import tau_errors
from .traffic import DAY, post, queue, ran, reviewed


@pytest.mark.slow
def test_tau_benchs_errors_make_the_same_eight_in_any_order_and_when_resent(service):
    errors, found = tau_errors(), []
    for seed in (1, 2):
        case, chance = Case(f"tau {seed}"), random.Random(seed)
        for call in chance.sample(errors, len(errors)):
            ran(case, call["error"], tools=[call["tool"] + "!"], decision_type="airline")
        records = chance.sample(case.records, len(case.records))
        send(service, records[:100])
        early = {row["id"] for row in service.data("candidates", service=case.name)["rows"]}
        send(service, records[100:])
        whole = service.data("candidates", service=case.name)
        send(service, records)
        assert service.data("candidates", service=case.name) == whole
        found.append({row["id"]: (row["reason"], row["size"], row["tool_paths"]) for row in whole["rows"]})
        assert set() < early <= found[-1].keys()
    assert found[0] == found[1]
    assert sorted(size for _, size, _ in found[0].values()) == [2, 3, 4, 4, 9, 12, 15, 24]


def test_a_row_and_its_factors(service, case):
    for number in range(3):
        ran(case, f"order {number} was lost", tools=["find", "find", "pay!"], cost=4.0)
    ran(case, "order 77 was lost", tools=["pay"], cost=4.0)
    for _ in range(12):
        ran(case, cost=0.0)
    send(service, case.records)
    [row] = queue(service, case)
    assert (row["reason"], row["evaluation"], row["queues"]) == ("order <*> was lost", "exact", ["failure"])
    assert (row["size"], row["rate"], row["spend_usd"]) == (4, 0.25, 16)
    assert row["tool_paths"] == [{"path": "find+ > pay!", "size": 3}, {"path": "pay", "size": 1}]
    assert [its["reason"] for its in row["examples"][:2]] == ["order 2 was lost", "order 77 was lost"]
    # It costs four times the average, is a quarter of all and none of the recent, and takes two tools.
    factors = {"impact": 2 * 2, "likelihood": 0.125, "reproducibility": 0.875, "coverage_gap": 1, "cost": 1.7}
    assert row["factors"] == pytest.approx(factors)
    assert row["score"] == pytest.approx(4 * 0.125 * 0.875 / 1.7)


def test_members_with_no_tools_are_shown_beside_the_others(service, case):
    for reason, tools in (("some", []), ("some", []), ("some", ["pay"]), ("none", [])):
        ran(case, reason, tools=tools)
    send(service, case.records)
    found = {
        row["reason"]: (row["path_count"], row["tool_paths"], row["factors"]["cost"])
        for row in queue(service, case)
    }
    paths = [{"path": "(no tools)", "size": 2}, {"path": "pay", "size": 1}]
    assert found == {"some": (2, paths, 1.5), "none": (0, [], 1)}
    refused = service.http.get("/api/v1/candidates?status=shut").json()["detail"]
    assert "'dismissed' or 'all'" in refused


def test_each_queue(service, case):
    thumb = {"evaluation": "user_feedback", "source": "human", "gen_ai.evaluation.explanation": "Hm."}
    for number in range(120):
        is_new = number >= 90
        ran(case, "rising" if is_new else None, tools=["find"], at=number * DAY / 4)
    ran(case, tools=["find", "erase"], at=0)
    ran(case, tools=["find"], cost=6.0, at=0)
    ran(case, "", tools=["find"], grade=thumb, at=0)
    ran(case, "elsewhere", layer="regression")
    send(service, case.records)
    assert {row["reason"]: (row["queues"], row["size"]) for row in queue(service, case)} == {
        "rising": (["failure", "drift"], 30),
        "rare tool path": (["rare_path"], 1),
        "cost outlier": (["cost_outlier"], 1),
        None: (["negative_feedback"], 1),
    }
    assert [row["reason"] for row in queue(service, case, queue=["drift", "rare_path"])] == [
        "rising",
        "rare tool path",
    ]
    assert queue(service, case, queue="negative_feedback")[0]["rate"] == 1 / 123
    first = service.data("candidates", decision_type=case.name, limit=3)
    assert first["rows"] + queue(service, case, cursor=first["next"]) == queue(service, case)


def test_only_a_grade_that_stands_makes_a_member(service, case):
    mended = ran(case, "wrong at first")
    case.event(mended, **FAIL | {"label": "pass"})
    case.event(ran(case, "one"), **FAIL | {"evaluation": "other", "gen_ai.evaluation.explanation": "got 3"})
    broke = ran(case, "")
    case.span(f"{broke}-x", broke, error="RateLimit", **{"gen_ai.tool.name": "find"})
    send(service, case.records)
    assert {row["reason"] for row in queue(service, case)} == {"one", "got <*>", "tool error: RateLimit"}


@pytest.mark.slow
def test_an_empty_queue_warns_of_the_grades_that_it_cannot_read(service, case):
    case.event(ran(case), evaluation="user_feedback", source="human", value=2)
    case.log(id="never seen", **FAIL)
    send(service, case.records)
    assert queue(service, case) == []
    assert service.warnings("candidates", service=case.name) == {"unscored_grades": 1, "unmatched_grades": 1}


def test_steps_that_fail_with_their_episode_count_once(service, case):
    root = ran(case, "lost")
    case.span(f"{root}-second", root, op="chat", cost=1.0)
    for call in (f"{root}-call", f"{root}-second"):
        case.event(call, **FAIL, reason="lost")
    case.event(f"{root}-second", **FAIL | {"evaluation": "of steps", "reason": "slow"})
    ran(case)
    send(service, case.records)
    found = {row["reason"]: (row["size"], row["spend_usd"], row["rate"]) for row in queue(service, case)}
    assert found == {"lost": (1, 2, 0.5), "slow": (1, 1, 1)}


def test_episodes_are_measured_against_episodes_and_not_their_steps(service, case):
    for number in range(20):
        root = ran(case, grade={"evaluation": "whole"}, cost=40.0 if number == 0 else 1.0)
        for step in range(6):
            case.span(f"{root}-{step}", root, op="chat", model="zz", cost=1.0)
            case.event(f"{root}-{step}", **PASS)
    case.event(root, **FAIL | {"evaluation": "user_feedback", "source": "human", "reason": "slow"})
    send(service, case.records)
    found = {row["reason"]: (row["size"], row["rate"], row["queues"]) for row in queue(service, case)}
    assert found == {"cost outlier": (1, 0.05, ["cost_outlier"]), "slow": (1, 0.05, ["negative_feedback"])}


@pytest.mark.slow
def test_reviews_change_the_queue_and_are_logged(service, case, cli):
    for reason in ("a", "a", "a", "b", "b", "c"):
        ran(case, reason, at=0)
    case.event(ran(case, "a", at=0), **FAIL | {"evaluation": "other", "reason": "d"})
    ran(case, "a", decision_type="another type")
    send(service, case.records)
    a, b, c, d = sorted(queue(service, case), key=lambda row: row["reason"])

    def sizes(**filters):
        return [(row["reason"], row["size"]) for row in queue(service, case, **filters)]

    assert cli("override", c["id"], "--impact", 100, "--reviewer", "ops").code == 0
    assert cli("merge", d["id"], b["id"]).code == cli("merge", b["id"], a["id"]).code == 0
    assert sizes() == [("c", 1), ("a", 6)]  # the decision in both a and d counts once
    assert cli("candidates", d["id"], "--format", "json").data["merged"] == sorted([b["id"], d["id"]])
    assert "impact 100 (overridden)" in cli("candidates", c["id"]).out
    [other] = service.data("candidates", decision_type="another type")["rows"]
    for into in (b["id"], other["id"]):
        assert problem(post(service, a, "review", action="merge", into=into)) == (422, "invalid_parameter")
    assert problem(post(service, a, "review", action="dismiss", impact=2)) == (422, "invalid_parameter")
    assert problem(post(service, a, "review", action="fixed", at="2099-01-01")) == (422, "invalid_parameter")
    assert problem(post(service, {"id": "absent"}, "review", action="dismiss")) == (404, "not_found")

    reviewed(service, b, "reopen")
    reviewed(service, c, "override")
    assert cli("dismiss", a["id"], "--note", "as bo@mail.example said").code == 0
    assert (sizes(), sizes(status="dismissed")) == ([("b", 3), ("c", 1)], [("a", 4)])
    assert [(row["rank"], row["reason"]) for row in queue(service, case, status="all")] == list(
        enumerate("bca", 1)
    )
    log = service.data("reviews")["rows"]
    assert [row["action"] for row in log[:6]] == [
        "dismiss",
        "override",
        "reopen",
        "merge",
        "merge",
        "override",
    ]
    assert (log[0]["note"], log[5]["reviewer"]) == ("as person1@example.com said", "ops")
    assert f'"candidate": "{a["id"]}", "action": "dismiss"' in service.log
    rows = csv.DictReader(io.StringIO(cli("candidates", "--decision-type", case.name, "--format", "csv").out))
    assert [row["reason"] for row in rows] == ["b", "c"]


@pytest.mark.heavy
def test_reviews_need_the_administrator_and_outlive_a_backup(serve, case):
    service = serve(flags=["--write-token", "w", "--read-token", "r", "--admin-token", "a"])
    service.http.headers["authorization"] = "Bearer a"
    ran(case, "a")
    send(service, case.records)
    [row] = queue(service, case)
    for token in "rw":
        service.http.headers["authorization"] = f"Bearer {token}"
        assert problem(post(service, row, "promote", dry_run=True)) == (403, "forbidden")
        assert problem(post(service, row, "review", action="dismiss")) == (403, "forbidden")
    service.http.headers["authorization"] = "Bearer a"
    reviewed(service, row, "dismiss")
    service.http.post("/api/v1/admin/backup?name=one").raise_for_status()
    restored = serve(flags=["--backup-dir", service.folder / "data/backups"])
    assert restored.cli("restore", "one").returncode == 0
    assert [its["status"] for its in queue(restored, case, status="all")] == ["dismissed"]
