"""A reader can run every statement of every receipt, and learns nothing private from it."""

import json

import pytest

from tests.api.cases import FAIL, PASS, decide
from tests.loop.traffic import queue, ran, reviewed
from tests.rules.records import Case, send
from truecount_queries.templates import statements

READ, ADMIN = ({"authorization": f"Bearer {token}"} for token in ("r3ad", "adm1n"))
CASE = Case("pasted")
ODD = 'a"],["own","math","\\'
PRIVATE = ("swordfish", "ada@mail.example", "divorce")


@pytest.fixture(scope="module")
def service(shared_serve):
    service = shared_serve(flags=["--read-token", "r3ad", "--admin-token", "adm1n"])
    for number in range(30):
        ran(CASE, tools=["find"], at=number, key=f"order-{number}")
    ran(CASE, tools=["find"], cost=50.0, at=30)
    for number in range(3):
        ran(CASE, f"order {number} was lost", tools=["find", "pay!"], cost=2.0, at=40 + number)
    ran(CASE, "gone", at=50)
    decide(CASE, "apart", PASS, model="other")
    secret = ran(CASE, "password=swordfish for ada@mail.example", grade={"evaluation": ODD}, at=60)
    CASE.event(secret, **PASS | {"evaluation": f"{ODD}2"})
    CASE.event(secret, **FAIL | {"source": "ai_judge", "gen_ai.evaluation.explanation": "About a divorce"})
    service.http.headers.update(ADMIN)
    send(service, CASE.records)
    found = {row["reason"]: row for row in queue(service, CASE)}
    reviewed(service, found["gone"], "merge", into=found["order <*> was lost"]["id"])
    reviewed(service, found["order <*> was lost"], "fixed", at=found["order <*> was lost"]["last_seen"])
    service.http.headers.update(READ)
    return service


def pasted(service, sql):
    response = service.http.post("/api/v1/sql", json={"sql": sql})
    assert response.status_code == 200, (response.text, sql)
    assert [text for text in PRIVATE if text in response.text] == []
    data = response.json()["data"]
    return [dict(zip(data["columns"], row, strict=True)) for row in data["rows"]]


def tables(service, answer):
    return [pasted(service, sql) for sql in statements(answer["query"]["sql"])]


@pytest.mark.slow
def test_every_route_that_runs_sql_has_a_receipt_to_paste(service):
    ids = {"decisions": "pasted:order-0", "traces": CASE.ref("0/run").trace}
    ids["candidates"] = queue(service, CASE)[0]["id"]
    sides = {"baseline": "zz", "candidate": "other"}
    without_sql = set()
    for path, methods in service.http.get("/openapi.json").json()["paths"].items():
        route = path.removeprefix("/api/v1/")
        # The receipt of one query is its general form, which has not run.
        if "read" in methods.get("get", {}).get("tags", ()) and route != "queries/{name}":
            asked = sides if route in ("compare", "gate") else {}
            answer = service.get(route.format(id=ids.get(route.split("/")[0])), **asked)
            if not tables(service, answer):
                without_sql.add(route)
    assert without_sql == {"queries", "reviews"}


@pytest.mark.parametrize("asked", [{}, {"from": "2026-03-01", "to": "2026-04-01", "label.team": ""}], ids=str)
def test_the_candidates_receipt_gives_their_figures(service, asked):
    answer = service.get("candidates", status="all", **asked)
    rows = answer["data"]["rows"]
    [clusters] = (table for table in tables(service, answer) if table and "candidate" in table[0])
    assert {row["id"]: (row["size"], row["spend_usd"], row["cost_outliers"]) for row in rows} == {
        row["candidate"]: (row["size"], row["spend"], row["dear"]) for row in clusters
    }
    assert {(row["evaluation"], row["reason"]): row["size"] for row in rows} == {
        ("exact", "order <*> was lost"): 4,
        (ODD, "<*> for <*>"): 1,
        ("exact", None): 1,
        (None, "cost outlier"): 1,
    }


def test_the_loops_receipt_gives_a_fixs_rates(service):
    answer = service.get("loop")
    [fix] = answer["data"]["rows"]
    [sides] = (table for table in tables(service, answer) if table and "is_after" in table[0])
    rates = {row["is_after"]: (row["decisions"] - row["correct"], row["decisions"]) for row in sides}
    told = [(fix[side]["failures"], fix[side]["decisions"]) for side in ("before", "after")]
    assert told == [rates[0], rates[1]] == [(2, 33), (2, 3)]
    assert fix["reason"] == "order <*> was lost"


def test_a_decisions_receipt_gives_all_but_its_grades_words(service):
    [row] = (row for row in queue(service, CASE) if row["evaluation"] == ODD)
    answer = service.get(f"decisions/{row['examples'][0]['decision_id']}")
    told, [[found]] = answer["data"], tables(service, answer)
    assert (found["id"], found["cost_usd"], found["verdicts"]) == (told["id"], 1, told["verdicts"])
    for name, listed, fields in (
        ("calls", "call_list", ("id", "model", "cost_usd", "cost_origin")),
        ("grades", "grade_list", ("id", "evaluation", "label", "outcome", "standing")),
    ):
        assert sorted([its[field] for field in fields] for its in told[name]) == sorted(
            [its[field] for field in fields] for its in map(json.loads, found[listed])
        )
    assert {grade["reason"] for grade in told["grades"]} == {
        "password=redacted-key-1 for person1@example.com",
        None,
    }


@pytest.mark.parametrize("view", ["clustered_v1", "counted_v1", "current_v1"])
def test_the_views_that_receipts_read_hold_nothing_private(service, view):
    assert len(pasted(service, f"SELECT * FROM {view}")) >= 36
