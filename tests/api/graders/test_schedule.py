"""Graders of a team's own: changed, removed, broken, tested, erased and restored."""

import re
import shlex
from itertools import product

import pytest

from tests.api.graders.traffic import days_ago, graded, grader, reopen, run_on, stored_logs, verdicts
from tests.support.cases import problem
from tests.support.paths import ROOT
from tests.support.records import send
from tests.support.signoz import until

# It has no {since} and no time, as a first attempt would not.
PLAIN = """
SELECT attributes_string['truecount.key'] AS key,
    key NOT IN (SELECT attributes_string['ticket.id'] FROM raw_spans_v1 WHERE name LIKE '%reopened') AS value,
    if(value, 0, 4) AS cost_usd, 'acme' AS `label.customer`
FROM raw_spans_v1;
"""
ONLY_A = "SELECT 'own:a' AS key, 'fail' AS label"


def tickets(service, name="own"):
    case = days_ago(name, 9)
    for ticket in "abc":
        run_on(case, ticket, 1)
    reopen(case, "b", 2)
    send(service, case.records)
    graded(service)
    return case


def counts(service, **filters):
    data = service.data("headline", source="reality", **filters)
    return data["decisions"], data["correct"], data["spend_usd"]


@pytest.mark.slow
def test_only_the_query_in_force_counts(serve):
    service = serve(grader("own"), {"own.sql": PLAIN})
    case = tickets(service)
    [first] = service.data("graders")["rows"]
    assert counts(service, grader="own", grader_revision=first["revision"], **{"label.customer": "acme"}) == (
        3,
        2,
        7,
    )
    stored = stored_logs(service)
    graded(service)
    assert stored_logs(service) == stored == 3

    service.configure(grader("own"), {"own.sql": ONLY_A})
    until(lambda: counts(service) == (1, 0, 1))
    assert service.data("spend")["spend_usd"] == 3
    assert service.data("graders")["rows"][0]["revision"] != first["revision"]

    service.configure("# None.")
    until(lambda: service.data("spend")["graded_usd"] == 0)
    assert service.warnings("headline", source="reality") == {}

    service.configure(grader("own"), {"own.sql": PLAIN.replace("\n", "\r\n")})
    until(lambda: counts(service) == (3, 2, 7))
    send(service, [reopen(case, "c", 2)])
    until(lambda: counts(service) == (3, 1, 11))


@pytest.mark.slow
def test_a_broken_grader_is_reported_and_holds_up_nothing(serve):
    broken = {
        "syntax": "SELEKT 1",
        "reaching": "SELECT * FROM file('x.csv')",
        "writing": "DROP TABLE raw_spans",
        "columns": "SELECT 1 AS ticket",
        "cells": "SELECT 'own:a' AS key, 'lots' AS value",
        "quoting": "SELECT 'own:a' AS key, toInt8(concat('sec', 'ret')) AS value",
        "signoz": "SELECT trace_id, 'fail' AS label FROM signoz_traces.distributed_signoz_index_v3",
    }
    queries = broken | {
        "own": PLAIN,
        "astray": "SELECT 'T-404' AS key, 'fail' AS label",
        "lenient": ONLY_A.replace("fail", "pass"),
    }
    service = serve(
        "".join(map(grader, queries)),
        {f"{name}.sql": sql for name, sql in queries.items()},
        ["--admin-token", "a" * 20, "--read-token", "r" * 20],
    )
    service.http.headers["authorization"] = f"Bearer {'a' * 20}"
    tickets(service)
    assert counts(service) == (3, 2, 7)
    assert service.warnings("headline", source="reality") == {
        "grader_failing": len(broken),
        "grader_never_fails": 1,
    }
    health = service.http.get("/healthz").json()
    assert (health["status"], health["failing_graders"]) == ("degraded", sorted(broken))
    quality = service.data("quality")
    assert quality["grader_matches_nothing"]["examples"] == ["astray"]
    assert quality["grader_never_fails"]["examples"] == ["lenient"]
    assert "secret" in str(quality["grader_failing"]["examples"])
    service.http.headers["authorization"] = f"Bearer {'r' * 20}"
    assert "secret" not in str([service.data("quality"), service.data("graders"), service.log])
    assert service.http.post("/api/v1/graders/test", json={"name": "own"}).status_code == 403

    service.configure(grader("own"))
    until(lambda: service.http.get("/healthz").json()["status"] == "ok")


@pytest.mark.slow
def test_the_guide(serve, run, monkeypatch):
    page, service = (ROOT / "docs/guides/graders.md").read_text(), serve()
    monkeypatch.chdir(service.folder)
    case = tickets(service)
    commands = [shlex.split(line, comments=True)[1:] for line in re.findall(r"^truecount .*", page, re.M)]
    new, tested = (run(*command, "--url", service.url) for command in commands[:2])
    assert re.search(r"Correct +2\n +Incorrect +1\n", tested.out), tested
    assert "own:b" in tested.out
    assert stored_logs(service) == 0
    assert "exists already" in run(*commands[0], "--url", service.url).err
    assert "no [[grader]]" in run("graders", "test", "--url", service.url).err
    assert problem(service.http.post("/api/v1/graders/test", json={"name": "x"})) == (404, "not_found")

    assert re.sub(" +#.*", "", re.search(r"```toml\n(.*?)```", page, re.S)[1]) == new.out
    service.configure(new.out)
    until(lambda: counts(service) == (3, 2, 3))
    for command in (*commands[2:], ["graders", "test"]):
        assert "later_event" in (result := run(*command, "--url", service.url)).out, result

    case.span("a/refund", "a/agent", at=86_401, **{"ticket.id": "own:a"}).name = "refund.reversed"
    send(service, case.records[-1:])
    body = {"name": "refunds", "sql": re.search(r"```sql\n(.*?)```", page, re.S)[1]}
    answer = service.http.post("/api/v1/graders/test", json=body).json()
    assert (answer["data"]["incorrect"], answer["warnings"]) == (1, [])


@pytest.mark.slow
def test_grades_are_erased_backed_up_and_verified(serve):
    service = serve(grader("own"), {"own.sql": PLAIN})
    case = tickets(service)
    send(service, [reopen(case, "a", 2)])
    until(lambda: counts(service) == (3, 1, 11))
    assert service.cli("forget", "--key", "own:a", "--yes").returncode == 0
    graded(service)
    assert (verdicts(service, case), stored_logs(service)) == ({"b": "incorrect", "c": "correct"}, 2)
    for command in (["rebuild"], ["verify"], ["backup", "kept"]):
        assert service.cli(*command).returncode == 0
    graded(service)
    assert (counts(service), stored_logs(service)) == ((2, 1, 6), 2)

    other = serve(flags=["--backup-dir", service.folder / "data/backups"])
    assert other.cli("restore", "kept").returncode == 0
    until(lambda: counts(other) == (0, 0, 0))
    other.configure(grader("own"), {"own.sql": PLAIN})
    until(lambda: counts(other) == (2, 1, 6))


@pytest.mark.slow
def test_expired_content_turns_no_failure_into_a_pass(serve):
    sql = """
        SELECT attributes['gen_ai.response.id'] AS response_id,
            content['output.value'] NOT LIKE '%sorry%' AS value
        FROM all_spans"""
    service, case = serve(grader("polite"), {"polite.sql": sql}), days_ago("expiring", 1)
    for name, text in (("sorry", "I am so sorry."), ("fine", "It is on its way.")):
        case.span(f"{name}/call", op="chat", id=name, cost=1.0, **{"output.value": text})
    send(service, case.records)
    graded(service)
    service.flags += ["--keep-content", "1s"]
    service.restart()
    content = {"sql": "SELECT 1 FROM span_content_v1"}
    until(lambda: not service.http.post("/api/v1/sql", json=content).json()["data"]["rows"])
    graded(service)
    assert verdicts(service, case) == {"sorry": "incorrect", "fine": "correct"}

    service.configure(grader("polite"), {"polite.sql": sql.replace("sorry", "orry")})
    until(lambda: service.data("graders")["rows"][0]["ungraded_through"])
    graded(service)
    assert verdicts(service, case) == {}


@pytest.mark.slow
def test_no_advice_rests_on_checks_that_only_fail_or_never_do(serve):
    sql = """
        SELECT attributes_string['gen_ai.response.id'] AS response_id, '{}' AS label
        FROM raw_spans_v1 WHERE response_id LIKE '%:{} %'"""
    service = serve(
        grader("faults", source="math") + grader("lenient", source="math"),
        {"faults.sql": sql.format("fail", "faulty"), "lenient.sql": sql.format("pass", "unchecked")},
    )
    case = days_ago("advice", 1)
    for kind, (model, cost), n in product(
        ("faulty", "unchecked"), (("dear", 2.0), ("cheap", 1.0)), range(30)
    ):
        name = f"{kind} {model} {n}"
        case.span(
            f"{name}/call", op="chat", id=name, model=model, cost=cost, decision_type=kind, case=f"q{n}"
        )
    send(service, case.records)
    graded(service)

    routing = service.get("routing", baseline="dear", margin=0.5)
    assert routing["data"]["table"] == {"faulty": "dear", "unchecked": "cheap"}
    warnings = {its["code"]: its["count"] for its in routing["warnings"]}
    assert warnings == {"only_failures": 60, "grader_never_fails": 1}
    sides = {"baseline": "dear", "candidate": "cheap", "margin": 0.5}
    assert service.data("compare", decision_type="faulty", **sides)["verdict"] == "inconclusive"
    assert service.data("gate", decision_type="faulty", **sides)["outcome"] == "not_enough_data"
    for route, asked in {"compare": sides, "gate": sides, "cascades": {}, "drift": {}}.items():
        assert "only_failures" in service.warnings(route, decision_type="faulty", **asked), route
        warned = service.warnings(route, decision_type="unchecked", **asked)
        assert ("only_failures" in warned, "grader_never_fails" in warned) == (False, True), route
