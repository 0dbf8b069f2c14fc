"""Erasure takes all of one thing, and nothing else."""

import json
import random
import time

import pytest

from tests.api.cases import FAIL, PASS, decide, problem
from tests.pull.signoz import until
from tests.rules.records import Case, send
from tests.rules.recount import Recount
from tests.rules.test_property import TOTALS, deliveries, mismatches
from tests.rules.traffic import CONFIG
from tests.upkeep.disk import everything_stored

pytestmark = pytest.mark.slow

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
    names = chance.sample(sorted({name for name, _ in arrivals} - mixed), 8)
    for name in names:
        service.http.post("/api/v1/admin/forget", params={"service": name}).raise_for_status()
        time.sleep(chance.uniform(0, 1))
        service.restart()
        forget(service, service=f"{name}+worker")
    recount = Recount([record for name, record in arrivals if name not in names], CONFIG)
    assert [wrong for question in TOTALS for wrong in mismatches(service, recount, *question)] == []
    assert service.cli("verify").returncode == 0
