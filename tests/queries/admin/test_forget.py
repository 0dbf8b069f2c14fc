"""Erasure takes all of one thing, and nothing else."""

import json
import random
import time

import pytest

from tests.oracle.recount import Recount
from tests.oracle.traffic import CONFIG
from tests.queries.admin.disk import everything_stored
from tests.queries.rules.test_property import TOTALS, deliveries, mismatches
from tests.support.cases import FAIL, PASS, decide, problem
from tests.support.records import Case, send
from tests.support.signoz import until

PAID = {"evaluation": "paid", "source": "reality", "label": "pass"}
CUSTOMER = "truecount.label.customer"
CRM = {"service": "crm"}


def forget(service, /, **selector):
    found = service.http.post("/api/v1/admin/forget", params=selector).raise_for_status().json()["data"]
    until(lambda: not service.data("admin/forget")["running"])
    return {name: value for name, value in found.items() if value and name != "examples"}


def count(service, /, **filters):
    """Decisions by math and by reality, spend, and unmatched grades."""
    decisions = [service.data("headline", source=s, **filters)["decisions"] for s in ("math", "reality")]
    return *decisions, service.data("spend", **filters)["spend_usd"]


def two_customers():
    case = Case("shop")
    case.span("both/root")
    case.span("graders/batch", resource=CRM)
    for name, cost in (("acme", 1.0), ("beta", 10.0)):
        said = {"gen_ai.input.messages": f"{name} says"}
        case.span(f"{name}/root", **said)
        case.span(f"{name}/agent", f"{name}/root", op="invoke_agent", key=f"{name}-1", **{CUSTOMER: name})
        case.span(f"{name}/1", f"{name}/agent", op="chat", id=f"{name}-a", cost=cost, **said)
        case.span(f"{name}/2", f"{name}/agent", op="chat", id=f"{name}-b", cost=cost, **said)
        case.event(f"{name}/agent", **PASS)
        case.log(key=f"{name}-1", resource=CRM, **PAID)
        case.log(resource=CRM, **{CUSTOMER: name}, **said)
        case.span(f"{name}-judge/grade", links=[f"{name}/agent"], **PASS | {"source": "ai_judge"})
        case.span(f"{name}-judge/call", f"{name}-judge/grade", op="chat", cost=cost, **said)

        case.span(f"both/{name}", "both/root", **{CUSTOMER: name})
        case.span(f"both/{name}-call", f"both/{name}", op="chat", id=f"{name}-c", cost=cost, **said)
        case.event("graders/batch", id=f"{name}-c", **PASS)
        case.log(f"both/{name}-call", **said)

        # Only its grade tells whose this is.
        decide(case, f"{name}-d", FAIL | {CUSTOMER: name}, cost=cost, **said)
    return case


@pytest.mark.slow
def test_a_customer_goes_from_every_table_and_the_other_stays(serve):
    service, case = serve(), two_customers()
    send(service, case.records)
    assert count(service) == (6, 2, 55)

    refused = service.cli("forget", "--label", "customer=acme")
    assert (refused.returncode, "This would erase" in refused.stderr, "--yes" in refused.stderr) == (
        2,
        True,
        True,
    )
    preview = service.cli("forget", "--label", "customer=acme", "--dry-run", "--format", "json")
    preview = json.loads(preview.stdout)["data"]
    assert [preview[name] for name in ("decisions", "grades", "traces", "other_spans")] == [3, 5, 3, 2]
    assert (preview["calls"], preview["spend_usd"]) == (5, 5)
    assert count(service) == (6, 2, 55)

    assert "Erased label.customer acme" in service.cli("forget", "--label", "customer=acme", "--yes").stdout
    assert count(service) == (3, 1, 50)
    assert service.data("quality")["unmatched_grades"]["count"] == 0
    assert service.cli("verify").returncode == 0
    stored = everything_stored(service)
    assert ("acme" in stored, stored.count("beta says")) == (False, 8)

    service.start()
    send(service, case.records)
    assert count(service) == (6, 2, 55)


def with_every_kind_of_cost(case, name, usd):
    """A customer's traffic, of 15 times `usd`. Only calls and one agent span say whose it is."""
    whose, said, now = {CUSTOMER: name}, {"gen_ai.input.messages": f"{name} says"}, case.clock
    chat = {"op": "chat", "model": f"{name}-model", "input": 100, "cost": usd}
    case.span(f"{name}/agent", op="invoke_agent", conversation=f"{name}-chat", cost=3 * usd, **whose)
    case.span(f"{name}/call", f"{name}/agent", library="a", at=now + 1, end=now + 9, **chat)
    case.span(f"{name}-twin/call", library="b", at=now + 2, end=now + 8, **chat, **said)
    case.log(f"{name}/agent", at=now + 60, **chat | {"input": 200})
    case.span(f"{name}/tool", f"{name}/agent", tool=f"{name}-search", cost=usd)
    escalation = {"added_cost": 4 * usd, "truecount.cost.name": f"{name}-refund", "grader_cost": usd}
    case.log(conversation=f"{name}-chat", resource=CRM, **PAID, **escalation)
    case.log(conversation=f"{name}-chat", resource=CRM, **said)
    case.log(**chat | {"input": 300}, **whose)
    case.span(f"{name}-alone/tool", tool=f"{name}-fax", cost=2 * usd, **whose)

    # In a trace that both share, these lie around the call.
    graded = {"evaluations.0.evaluation.name": f"{name}-check", "evaluations.0.evaluation.score": 1}
    case.span(f"both/step{usd}", "both/root", **graded)
    case.span(f"both/{name}-wrapper", f"both/step{usd}", op="chat", **said)
    case.span(f"both/{name}-call", f"both/{name}-wrapper", **chat | {"input": 400}, **whose)
    case.span(f"both/{name}-tool", "both/root", tool=f"{name}-maps", cost=2 * usd)


def test_costs_twins_and_conversations_go_with_their_customer(serve):
    service, case = serve(), Case("shop")
    case.span("both/root")
    with_every_kind_of_cost(case, "acme", 1.0)
    with_every_kind_of_cost(case, "beta", 100.0)
    send(service, case.records)
    assert count(service) == (0, 2, 1515)
    erased = forget(service, **{"label.customer": "acme"})
    assert (erased["spend_usd"], erased["calls"], count(service)) == (15, 4, (0, 1, 1500))
    stored = everything_stored(service)
    assert ([line for line in stored.splitlines() if "acme" in line], stored.count("beta says")) == ([], 3)
    assert case.ref("acme-twin/call").span not in stored


@pytest.mark.slow
def test_a_conversation_a_twin_and_an_outcome_go_by_themselves(serve):
    service, case = serve(), Case("parts")
    chat = {"op": "chat", "model": "m", "input": 100}
    case.span("a/call", conversation="C", key="K", op="chat", cost=1.0)
    case.log(conversation="C", **PAID)
    case.span("b/call", library="a", at=1, end=9, cost=2.0, id="b", conversation="D", **chat)
    case.span("twin/call", library="b", at=2, end=8, conversation="D", **chat)
    case.log(id="b", resource=CRM, added_cost=4.0, grader_cost=8.0, **PAID)
    case.span("c/call", op="chat", cost=16.0, conversation="E")
    case.log(conversation="E", at=100, cost=32.0, **chat)
    case.log(conversation="E", **PAID)
    send(service, case.records)
    for selector, spend, left in [
        ({"key": "parts:C"}, 1, (0, 2, 62)),
        ({"trace": case.ref("twin/call").trace}, 0, (0, 2, 62)),
        ({"service": "crm"}, 12, (0, 1, 50)),
        ({"trace": case.ref("c/call").trace}, 16, (0, 1, 34)),
        ({"key": "parts:E"}, 32, (0, 0, 2)),
    ]:
        assert (forget(service, **selector).get("spend_usd", 0), count(service)) == (spend, left), selector
    assert service.data("quality")["unmatched_grades"]["count"] == 0
    assert service.cli("verify").returncode == 0
    twin = case.ref("twin/call").span
    assert twin not in everything_stored(service)


@pytest.mark.heavy
def test_a_run_a_trace_a_key_and_a_service(service):
    case = Case("each")
    decide(case, "a", PASS, run=7)
    decide(case, "b", PASS, cost=2.0)
    decide(case, "c", PASS, cost=4.0, key="K")
    decide(case, "d", PASS, cost=8.0)
    case.log(key="K", resource=CRM, **PAID)
    case.log(id="d", resource=CRM, **PAID)
    # A gateway's copy of a call: the call outlives it.
    case.span("proxy/copy", op="chat", id="d", cost=8.0, resource={"service": "gateway"})
    send(service, case.records)
    one = {"decisions": 1, "calls": 1, "grades": 1, "traces": 1}
    for selector, erased, left in [
        ({"run": "8"}, {}, (4, 2, 15)),
        ({"run": "7"}, one | {"spend_usd": 1}, (3, 2, 14)),
        ({"trace": case.ref("b/call").trace.upper()}, one | {"spend_usd": 2}, (2, 2, 12)),
        ({"key": "each:K"}, one | {"spend_usd": 4, "grades": 2}, (1, 1, 8)),
        ({"service": "gateway"}, {"traces": 1}, (1, 1, 8)),
        ({"service": "crm"}, {"grades": 1}, (1, 0, 8)),
    ]:
        assert (forget(service, **selector), count(service, layer="all")) == (erased, left), selector
    assert service.cli("verify").returncode == 0


@pytest.mark.slow
@pytest.mark.parametrize("name", ["early", "late"])
def test_what_customers_share_is_parted_rightly(service, name):
    case = Case(f"sharing-{name}")
    gone, stays = f"{name}-gone", f"{name}-stays"
    for customer in (gone, stays) if name == "early" else (stays, gone):
        case.span(f"{customer}/call", op="chat", id="cached", cost=1.0)
        case.event(f"{customer}/call", **PASS, **{CUSTOMER: customer})
    case.span("batch/call", op="chat", cost=2.0, **{CUSTOMER: gone})
    case.span("batch/tool", **{CUSTOMER: stays})
    case.span("judge/grader", links=["batch/call"], grader=True)
    case.span("judge/call", "judge/grader", op="chat", cost=4.0)
    case.span("judge/grade", "judge/grader", **PASS | {"source": "ai_judge"})
    send(service, case.records)
    forget(service, **{"label.customer": gone})
    sql = (
        f"SELECT name FROM raw_spans_v1 WHERE resources_string['service.name'] = '{case.name}' ORDER BY name"
    )
    left = service.http.post("/api/v1/sql", json={"sql": sql}).json()["data"]["rows"]
    assert (left, count(service, service=case.name)) == ([["batch/tool"], [f"{stays}/call"]], (1, 0, 1))


@pytest.mark.slow
def test_a_logged_cache_hit_and_a_shared_span_stay_with_the_other_customer(service):
    case, chat = Case("logged"), {"model": "m", "input": 100, "cost": 1.0}
    case.span("first/call", op="chat", id="cached", **chat, **{CUSTOMER: "first"})
    case.log("second/run", at=3600, id="cached", **chat, **{CUSTOMER: "second"})
    case.log("second/run", id="next", **chat | {"input": 200}, **{CUSTOMER: "second"})
    case.span("shared/root", added_cost=4.0)
    case.span("shared/first", "shared/root", op="chat", cost=1.0, **{CUSTOMER: "first"})
    case.span("shared/other", "shared/root", op="chat", cost=8.0)
    send(service, case.records)
    assert count(service, service="logged") == (0, 0, 15)
    erased = forget(service, **{"label.customer": "first"})
    assert (erased["other_spans"], "other_logs" in erased) == (1, False)
    assert count(service, service="logged") == (0, 0, 14)


@pytest.mark.slow
@pytest.mark.parametrize("query", ["", "run=", "run=a&run=b", "run=a&label.x=b", "trace=abc"])
def test_it_takes_exactly_one_thing(service, query):
    assert problem(service.http.post(f"/api/v1/admin/forget?{query}")) == (422, "invalid_parameter")


@pytest.mark.heavy
def test_random_traffic_equals_the_recount_of_the_rest_across_kills(serve):
    service, chance = serve(CONFIG.toml, CONFIG.files), random.Random(5)
    arrivals = deliveries(5, count=300, readings=[1])[0]
    send(service, [record for _, record in arrivals])
    # An erasure by service leaves a scenario's records that have no service, or one that others have too.
    senders = {(name, record.resource.get("service.name")) for name, record in arrivals}
    mixed = {name for name, sender in senders if sender not in (name, f"{name}+worker")}
    names = chance.sample(sorted({name for name, _ in arrivals} - mixed), 3)
    for name in names:
        service.http.post("/api/v1/admin/forget", params={"service": name}).raise_for_status()
        time.sleep(chance.uniform(0, 1))
        service.restart()
        forget(service, service=f"{name}+worker")
    recount = Recount([record for name, record in arrivals if name not in names], CONFIG)
    assert [wrong for question in TOTALS for wrong in mismatches(service, recount, *question)] == []
    assert service.cli("verify").returncode == 0
