"""Content and raw rows expire, and the count neither shrinks nor doubles."""

import json

import pytest

from tests.oracle.recount import Recount
from tests.oracle.traffic import CONFIG
from tests.queries.admin.disk import everything_stored
from tests.queries.rules.test_property import TOTALS, deliveries, mismatches
from tests.support.cases import FAIL, PASS
from tests.support.records import Case, send
from tests.support.service import shared, truecount
from tests.support.signoz import until

PROMPT = {"gen_ai.input.messages": "a secret prompt"}


def rows_in(service, *views):
    sql = " + ".join(f"(SELECT count() FROM {view}_v1)" for view in views)
    return service.http.post("/api/v1/sql", json={"sql": f"SELECT {sql}"}).json()["data"]["rows"][0][0]


def figures(service):
    headline = service.data("headline")
    return headline["decisions"], headline["correct"], headline["spend_usd"]


def priced(dollars):
    return 'prices = "p.csv"', {"p.csv": f"model,input_usd_per_mtok,output_usd_per_mtok\nzz,{dollars},0"}


@pytest.mark.slow
def test_an_expired_period_takes_grades_copies_prices_and_a_rebuild(serve):
    service = serve(*priced(1))
    case = Case("old")
    reply = {"output.value": json.dumps({"id": "old:a", "model": "zz", "choices": ["a secret reply"]})}
    case.span("a/call", op="chat", model="zz", input=10**6, **PROMPT, **reply, **{"http.url": "plain-url"})
    case.span("b/call", op="chat", id="b", model="zz", input=10**6)
    case.event("b/call", **PASS, **PROMPT)
    case.log(id="a", **PASS, **PROMPT)
    send(service, case.records)
    assert rows_in(service, "span_content", "log_content") == 3
    service.flags += ["--keep-content", "1s"]
    service.restart()
    until(lambda: rows_in(service, "span_content", "log_content") == 0)
    assert rows_in(service, "raw_spans", "raw_logs") == 3
    stored = everything_stored(service)
    assert ("secret" in stored, "plain-url" in stored) == (False, True)

    service.flags += ["--keep-raw", "1s"]
    service.configure(*priced(3))
    service.start()
    until(lambda: rows_in(service, "raw_spans", "raw_logs") == 0)
    service.configure(*priced(5))
    assert service.cli("rebuild").returncode == 0
    assert figures(service) == (2, 2, 10)
    send(service, case.records)
    assert figures(service) == (2, 2, 10)
    send(service, [case.log(id="a", **FAIL)])
    assert figures(service) == (2, 1, 10)
    until(lambda: rows_in(service, "raw_spans", "raw_logs") == 0)
    assert service.cli("verify").returncode == 0
    assert "plain-url" not in everything_stored(service)


@pytest.mark.heavy
def test_random_traffic_and_real_captures_recount_alike_once_expired(serve):
    service = serve(CONFIG.toml, CONFIG.files, ["--keep-raw", "4s"])
    records = [record for _, record in deliveries(11, count=420, readings=[1])[0]]
    send(service, records)
    until(lambda: rows_in(service, "raw_spans", "raw_logs") == 0)
    assert service.cli("rebuild").returncode == 0
    recount = Recount(records, CONFIG)
    assert [wrong for question in TOTALS for wrong in mismatches(service, recount, *question)] == []

    service.send_files(sorted(shared("data/emitters").rglob("*.pb")))
    service.get("spend")
    until(lambda: rows_in(service, "raw_spans", "raw_logs") == 0)
    assert service.cli("verify").returncode == 0


def test_a_length_of_time_needs_its_unit(tmp_path):
    result = truecount("serve", "--keep-raw", "30", "--data-dir", tmp_path)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "--keep-raw takes a length of time such as 30d" in result.stderr
