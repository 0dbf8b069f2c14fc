import json
import time
from functools import partial

import pytest

from tests.queries.admin.test_forget import count, forget, two_customers
from tests.queries.rules.test_property import QUESTIONS, TOTALS, deliveries, run
from tests.support.records import SECOND, Case, send
from tests.support.service import Service, shared
from tests.support.signoz import SigNoz, until, with_both_counts

CALL = {"op": "chat", "model": "zz", "input": 10, "cost": 0.5}
PASS = {"evaluation": "exact", "source": "math", "label": "pass"}
SOURCES = '[sources]\nCorrect = "math"\nEquals = "math"\nLLMJudge = "ai_judge"\nOutputEvaluator = "ai_judge"'
DAY = 86_400


def random_traffic():
    delivered = deliveries(4, count=250)
    with_both_counts([record for arrivals in delivered for _, record in arrivals])
    return delivered


@pytest.mark.heavy
def test_random_traffic_equals_the_recount(pulling):
    run(partial(pulling, None), 4, random_traffic(), [TOTALS, TOTALS, QUESTIONS])


@pytest.mark.heavy
def test_real_captures_give_the_same_answers_as_when_sent_directly(pulling, serve, clickhouse):
    paths = sorted(shared("data/gradebook-run").glob("otlp*/0*")) + sorted(
        shared("data/emitters").glob("*/0*")
    )
    direct = serve(SOURCES)
    direct.send_files(paths)

    signoz = SigNoz(clickhouse.client, latest=False)
    Service.send_files(signoz, paths[::2])
    pulled = pulling(signoz, SOURCES)
    assert pulled.data("spend")["calls"] < direct.data("spend")["calls"]
    Service.send_files(pulled, paths[::-1])

    assert pulled.data("headline", service="toy-world")["correct"] == 268
    questions = [
        ("breakdown", {"by": "service,decision_type,model,hour", "source": s}) for s in ("math", "reality")
    ]
    questions += [(route, {}) for route in ("headline", "spend", "correction", "agreement")]
    for route, filters in [*questions, ("decisions", {"limit": 1000})]:
        assert pulled.data(route, **filters) == direct.data(route, **filters), route


@pytest.mark.slow
def test_rows_written_as_signoz_documents_them(pulling):
    pulled, trace, late = pulling(), "a1" * 16, "b2" * 16
    row = {
        "ts_bucket_start": 1772452800,
        "timestamp": "1772452801.5",
        "resources_string": {"service.name": "s"},
    }
    grade = {
        "gen_ai.evaluation.name": "paid",
        "gen_ai.evaluation.score.value": "1",
        "augmentloop.grade.source": "reality",
    }
    links = [
        {"traceId": late, "refType": "CHILD_OF"},
        {"traceId": trace, "spanId": "01" * 8, "refType": "FOLLOWS_FROM"},
    ]
    call = {
        "trace_id": trace,
        "span_id": "01" * 8,
        "duration_nano": 2**64 - 5,
        "attributes_number": {"gen_ai.usage.input_tokens": 120.0, "augmentloop.cost.usd": 3.606e-05},
        "attributes_string": {"gen_ai.input.messages": "a secret"},
    }
    grader = {
        "trace_id": late,
        "span_id": "02" * 8,
        "attributes_bool": {"truecount.grader": True},
        "links": json.dumps(links),
        "events": [json.dumps({"name": "gen_ai.evaluation.result", "attributeMap": grade})],
    }
    pulled.signoz.insert("traces", [row | call, row | grader])

    headline = pulled.data("headline", source="reality")
    assert (headline["correct"], headline["spend_usd"]) == (1, 0.00003606)
    assert pulled.query("SELECT content, attributes_string FROM {db}.raw_spans WHERE notEmpty(content)") == [
        ({"gen_ai.input.messages": "a secret"}, {})
    ]


@pytest.mark.slow
def test_a_trace_is_copied_whole_and_once_and_other_traffic_is_left(pulling):
    pulled, case = pulling(), Case("whole")
    early = case.span("early", "root", at=-3 * DAY)
    others = [case.span("shop/root"), case.span("shop/query", "shop/root"), case.log("shop/root", note="hi")]
    send(pulled, [early, *others])
    assert pulled.data("spend")["calls"] == 0

    traced = [case.span("call", "root", at=0, **CALL), case.span("tool", "root"), case.log("call", **PASS)]
    send(pulled, traced)
    assert pulled.data("breakdown", by="decision_type")["rows"][0]["decision_type"] is None

    send(pulled, [case.span("root", at=-5 * DAY, decision_type="refund"), *traced])
    assert pulled.data("breakdown", by="decision_type")["rows"][0]["decision_type"] == "refund"
    assert pulled.query("SELECT name FROM {db}.raw_spans ORDER BY name") == [
        ("call",),
        ("early",),
        ("root",),
        ("tool",),
    ]
    assert pulled.query("SELECT count() FROM {db}.raw_logs") == [(1,)]
    assert pulled.query("SELECT count() FROM signoz_traces.signoz_index_v3") == [(8,)]


@pytest.mark.slow
def test_a_crash_before_any_call_is_copied_and_another_error_is_left(pulling):
    pulled, case = pulling(None, '[attributes]\ntype = "app.intent"'), Case("crashes")
    kinds = [
        {"op": "invoke_agent"},
        {"decision_type": "refund"},
        {"case": "one"},
        {"app.intent": "refund"},
        {},
    ]
    send(pulled, [case.span(f"{number}/root", failed=True, **its) for number, its in enumerate(kinds)])
    assert pulled.data("headline", layer="all")["crashed"] == 4
    assert pulled.query("SELECT count() FROM {db}.raw_spans") == [(4,)]


@pytest.mark.heavy
def test_recent_rows_need_no_sweep(pulling):
    pulled, case = pulling(sweep_seconds=3600), Case("recent", time.time_ns() - 1500 * SECOND)
    headline = partial(pulled.service.data, "headline")
    send(pulled, [case.span("root", decision_type="refund"), case.span("a", "root", at=1400, **CALL)])
    until(lambda: pulled.service.data("spend")["calls"] == 1)

    # One commits late into a slice that was pulled, and one into an earlier slice.
    send(pulled, [case.span("b", "root", at=1400.1, **CALL), case.log("root", at=3, **PASS)])
    until(lambda: headline(decision_type="refund")["spend_usd"] == 1)


@pytest.mark.heavy
def test_it_resumes_after_downtime_and_outlives_retention(pulling):
    pulled, case = pulling(), Case("resume")
    send(pulled, [case.span("a/call", **CALL), case.log("a/call", **PASS)])
    assert pulled.data("headline")["decisions"] == 1

    pulled.service.kill()
    for table in ("signoz_traces.signoz_index_v3", "signoz_logs.logs_v2"):
        pulled.signoz.client.command(f"TRUNCATE TABLE {table}")
    send(pulled, [case.span("b/call", at=-9 * DAY, **CALL), case.log("b/call", at=20 * DAY, **PASS)])
    pulled.service.start()
    assert pulled.data("headline")["spend_usd"] == 1
    assert pulled.service.cli("verify").returncode == 0


@pytest.mark.slow
def test_a_stalled_pull_warns_and_recovers(pulling):
    pulled = pulling()
    service, rename = pulled.service, "RENAME TABLE signoz_logs.{} TO signoz_logs.{}"
    assert service.http.get("/healthz").json()["pull_lag_seconds"] < 30

    pulled.signoz.client.command(rename.format("distributed_logs_v2", "gone"))
    until(lambda: "pull_stalled" in service.warnings("headline"))
    assert "does not exist" in json.dumps(service.get("headline")["warnings"])
    assert service.http.get("/healthz").json()["status"] == "degraded"

    pulled.signoz.client.command(rename.format("gone", "distributed_logs_v2"))
    until(lambda: "pull_stalled" not in service.warnings("headline"))


@pytest.mark.heavy
def test_it_outlasts_a_restart_of_clickhouse(pulling, clickhouse):
    pulled, case = pulling(), Case("restart")
    send(pulled.service, [case.span("a/call", **CALL), case.log("a/call", **PASS)])
    clickhouse.kill()

    direct = [case.span("b/call", **CALL), case.log("b/call", **PASS)]
    with pytest.raises(AssertionError, match="The store failed"):
        send(pulled.service, direct)
    answer = pulled.service.http.get("/api/v1/headline", params={"wait": 0})
    assert (answer.status_code, answer.json()["code"]) == (503, "storage_fault")

    clickhouse.start()
    send(pulled.service, direct)
    send(pulled, [case.span("c/call", **CALL), case.log("c/call", **PASS)])
    assert pulled.data("headline")["spend_usd"] == 1.5


@pytest.mark.heavy
def test_what_is_forgotten_is_not_pulled_again(pulling):
    pulled, case = pulling(), two_customers()
    send(pulled, case.records)
    assert count(pulled) == (6, 2, 55)
    forget(pulled.service, **{"label.customer": "acme"})
    late = case.span("acme/3", "acme/agent", op="chat", cost=100.0)
    send(pulled, [*case.records, late])
    pulled.signoz.client.command(f"TRUNCATE TABLE {pulled.database}.pull_state")
    pulled.service.restart()
    assert count(pulled) == (3, 1, 50)
    assert pulled.query(
        "SELECT count() FROM {db}.raw_logs WHERE toString(attributes_string) LIKE '%acme%'"
    ) == [(0,)]
