"""The graders that come with the service, unchanged, on traffic that was sent straight to it."""

import json

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.api.graders.traffic import days_ago, graded, grader, reopen, run_on, stored_logs, verdicts
from tests.support.records import bodies, send
from truecount_queries.graders.ready_made import (
    FORBIDDEN_TOOLS,
    LATER_EVENT,
    READY_MADE,
    RUN_FINISHED,
    VALID_JSON,
)

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def service(shared_serve):
    config = "".join(grader(its.name, its.evaluation, its.source) for its in READY_MADE)
    return shared_serve(config, {f"{its.name}.sql": its.sql() for its in READY_MADE})


def reasons(service, case):
    graded(service)
    rows = service.data("breakdown", service=case.name, by="reason")["rows"]
    assert not any(row["correct"] for row in rows)
    return {row["reason"]: row["decisions"] for row in rows if row["decisions"]}


def tried(service, case, sql):
    """What a query would give the decisions of one case's service."""
    service.get("spend")
    sql = sql.replace("FROM runs_v1", f"FROM (SELECT * FROM runs_v1 WHERE service = '{case.name}')")
    answer = service.http.post("/api/v1/graders/test", json={"name": "tried", "sql": sql}).json()
    assert "data" in answer, answer
    return {name: n for name in ("correct", "incorrect", "unscored") if (n := answer["data"][name])}


def test_a_later_event_fails_a_ticket_and_a_quiet_week_passes_it(service):
    case = days_ago("tickets", 40)
    for ticket in ("quiet", "reopened", "long after", "before", "twice", "late"):
        run_on(case, ticket, 1)
    run_on(case, "too soon to say", 36)
    run_on(case, "twice", 25, turn="again")
    for ticket, day in (("reopened", 3), ("long after", 9), ("before", 0), ("twice", 2), ("a person's", 2)):
        reopen(case, ticket, day)
    send(service, case.records)
    graded(service)
    expected = dict.fromkeys(("quiet", "long after", "before", "late"), "correct")
    expected |= dict.fromkeys(("reopened", "twice"), "incorrect")
    assert verdicts(service, case) == expected
    headline = service.get("headline", service=case.name, source="reality")
    assert (headline["data"]["spend_usd"], headline["data"]["cost_per_correct_usd"]) == (7, 1.75)
    assert headline["warnings"] == []

    stored = stored_logs(service)
    service.restart()
    graded(service)
    assert stored_logs(service) == stored

    send(service, [reopen(case, "late", 2)])  # dated before the pass that it overturns
    graded(service)
    assert verdicts(service, case) == expected | {"late": "incorrect"}


def test_a_run_that_did_not_finish_fails_until_its_end_comes(service):
    case = days_ago("ends", 2)
    for trace, failed in (("fine", False), ("crashed", True), ("killed", False)):
        case.span(f"{trace}/call", f"{trace}/agent", op="chat", cost=1.0)
        end = case.span(f"{trace}/agent", op="invoke_agent", failed=failed)
    send(service, case.records[:-1])
    assert reasons(service, case) == {"ended in an error": 1, "never ended": 1}
    assert service.warnings("headline", service=case.name) == {"only_failures": 2}
    send(service, [end])
    assert reasons(service, case) == {"ended in an error": 1}
    assert service.data("spend", service=case.name)["ungraded_usd"] == 2


def test_only_the_last_answer_must_be_json(service):
    case = days_ago("answers", 2)

    def says(trace, text, dialect="gen_ai.output.messages"):
        messages = json.dumps([{"role": "assistant", "parts": [{"type": "text", "content": text}]}])
        stated = {dialect: messages if dialect == "gen_ai.output.messages" else text}
        return case.span(f"{trace}/{len(case.records)}", f"{trace}/agent", op="chat", cost=1.0, **stated)

    for trace in ("valid", "prose", "inference", "unrecorded", "unfinished"):
        case.span(f"{trace}/agent", op="invoke_agent")
    says("valid", "Let me look.")
    says("valid", '{"team": "billing"}')
    says("prose", "Billing, I think.")
    says("inference", '{"team": ', "llm.output_messages.0.message.content")
    case.span("unrecorded/call", "unrecorded/agent", op="chat", cost=1.0)
    says("unfinished", "Let me look.")
    send(service, case.records)
    assert reasons(service, case) == {"not valid JSON": 3}
    send(service, [says("unfinished", "{}")])
    assert reasons(service, case) == {"not valid JSON": 2}


def test_tools_are_judged_run_by_run(service):
    case = days_ago("tools", 2)
    runs = {
        "kept": ["verify_customer", "search", "search", "refund"],
        "forbidden": ["search", "delete_account"],
        "reversed": ["refund", "verify_customer"],
    }
    case.span("batch")
    for run, tools in runs.items():  # all in one trace
        case.span(run, "batch", op="invoke_agent")
        case.span(f"{run} call", run, op="chat", cost=1.0)
        for place, tool in enumerate(tools):
            case.span(f"{run} {place}", run, tool=tool, failed=tool == "delete_account")
    send(service, case.records)
    assert reasons(service, case) == {"called delete_account": 1, "refund without verify_customer": 1}
    assert service.data("headline", service=case.name)["spend_usd"] == 2


def test_settings_stay_text(service):
    case, name = days_ago("quoted", 20), "it's {since} \\ back"
    run_on(case, "T", 1)
    reopen(case, "T", 2).name = name
    send(service, case.records)
    service.get("spend")
    body = {"name": "tried", "sql": LATER_EVENT.sql({"event_name": name})}
    data = service.http.post("/api/v1/graders/test", json=body).json()["data"]
    assert [its["subject"] for its in data["examples"] if its["result"] == "incorrect"] == ["quoted:T"]


def test_events_without_a_readable_key_pass_no_ticket(service):
    case = days_ago("keyless", 20)
    for ticket in ("api#1", "api#2"):  # such a value is content in an attribute that is not mapped
        run_on(case, ticket, 1)
    reopen(case, "api#1", 2).name = "merge.reverted"
    send(service, case.records)
    assert tried(service, case, LATER_EVENT.sql({"event_name": "merge.reverted"})) == {"unscored": 2}


def test_a_service_that_exports_only_its_calls_has_no_unended_runs(service):
    case = days_ago("only calls", 2)
    for trace in "ab":
        case.span(f"{trace}/call", f"{trace}/request", op="chat", cost=1.0)
    send(service, case.records)
    assert tried(service, case, RUN_FINISHED.sql()) == {}


def test_tools_are_judged_to_the_end_of_a_long_run(service):
    case = days_ago("long runs", 2)
    ends = {"kept": ["verify_customer", "refund"], "forbidden": ["delete_account"], "unguarded": ["refund"]}
    for run, end in ends.items():
        case.span(f"{run}/agent", op="invoke_agent")
        case.span(f"{run}/call", f"{run}/agent", op="chat", cost=1.0)
        for place, tool in enumerate(["search", "read"] * 25 + end):
            case.span(f"{run}/{place}", f"{run}/agent", tool=tool)
    send(service, case.records)
    assert tried(service, case, FORBIDDEN_TOOLS.sql()) == {"incorrect": 2}


@pytest.mark.parametrize(("text", "expected"), [("Billing.", {"incorrect": 3}), ('{"content": "Hi"}', {})])
def test_answers_are_found_wherever_they_are_recorded(service, text, expected):
    case = days_ago(f"recorded {len(text)}", 2)
    messages = {"gen_ai.output.messages": json.dumps([{"parts": [{"type": "text", "content": text}]}])}
    stated = {
        "langsmith": {"gen_ai.completion": json.dumps({"generations": [[{"text": text}]]})},
        "langfuse": {"langfuse.observation.output": '{"title": "A", "content": "The answer itself."}'},
        "logged": {},
        "event": {},
    }
    for trace, attributes in stated.items():
        case.span(f"{trace}/call", op="chat", cost=1.0, **attributes)
    case.log("logged/call", input=1, **messages)
    request = ExportTraceServiceRequest.FromString(bodies(case.records)[0][1])
    for span in (its for sent in request.resource_spans for scope in sent.scope_spans for its in scope.spans):
        if span.name == "event/call":
            said = span.events.add(name="gen_ai.choice", time_unix_nano=span.end_time_unix_nano)
            said.attributes.add(key="message").value.string_value = json.dumps([{"text": text}])
    service.send("traces", request.SerializeToString())
    send(service, case.records[-1:])
    assert tried(service, case, VALID_JSON.sql()) == expected
