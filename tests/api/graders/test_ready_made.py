"""The graders that come with the service, unchanged, on traffic that was sent straight to it."""

import json

import pytest

from tests.api.graders.traffic import days_ago, graded, grader, reopen, run_on, stored_logs, verdicts
from tests.support.records import send
from truecount_queries.graders.ready_made import LATER_EVENT, READY_MADE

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
