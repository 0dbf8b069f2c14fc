"""A decision's prompts and answers, read as a conversation."""

import json

import pytest
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

import truecount
from tests.support.cases import FAIL, PASS, problem
from tests.support.records import Case, bodies, send
from tests.support.service import shared
from truecount_api.http.mcp import TOOLS

CALL = {"op": "chat", "model": "zz", "cost": 1.0}
CONFIG = "[thresholds]\nstars = 4\nlatency = { at_most = 2.5 }"


@pytest.fixture(scope="module")
def service(shared_serve):
    service = shared_serve(CONFIG, flags=["--admin-token", "a", "--read-token", "r"])
    service.http.headers["authorization"] = "Bearer a"
    return service


@pytest.fixture
def case(request):
    return Case(request.node.name)


def talk(heard=(), said=()):
    """The attributes of a span, from pairs of a role and a text."""
    return {
        f"gen_ai.{side}.messages": json.dumps([{"role": role, "content": text} for role, text in pairs])
        for side, pairs in (("input", heard), ("output", said))
        if pairs
    }


def turns(service, id):
    return [(turn["role"], turn["content"]) for turn in service.data(f"content/{id}")["messages"]]


def test_what_the_sdk_recorded_is_shown_without_the_judges_prompt_or_words(service):
    provider, spans = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(spans))
    with truecount.decision("triage", tracer_provider=provider) as decision:
        decision.record_content(prompt='Où est "mon" colis?\nVite.', answer="Demain.")
        decision.record_response(model="zz", response_id="by-sdk", input_tokens=1, output_tokens=1)
        decision.record_tool("track", {"parcel": 7}, result="in Lyon")
        decision.grade(
            "polite", True, source="ai_judge", grader="judge", revision="1", explanation="SECRET verdict"
        )
        judging = {"truecount.grader": True, **talk([("user", "SECRET answer")])}
        provider.get_tracer("judge").start_span("judge", attributes=judging).end()
    service.send("traces", encode_spans(spans.get_finished_spans()).SerializeToString())
    assert turns(service, "by-sdk") == [
        ("user", 'Où est "mon" colis?\nVite.'),
        ("tool_call", '{\n  "parcel": 7\n}'),
        ("tool_result", "in Lyon"),
        ("assistant", "Demain."),
    ]
    assert "SECRET" not in json.dumps(service.get("content/by-sdk"))


def test_content_is_the_administrators_and_no_tool_of_mcp(service):
    refused = service.http.get("/api/v1/content/any", headers={"authorization": "Bearer r"})
    assert problem(refused) == (403, "forbidden")
    assert "conversation" not in TOOLS


def test_a_history_that_each_call_repeats_is_shown_once(service, case):
    history = [("system", "Be brief"), ("user", "Book?"), ("assistant", "Sure?"), ("user", "Book?")]
    case.span("run", op="invoke_agent", **talk(history[1:2], [("assistant", "Sure?")]))
    case.span("one", "run", id="one", **CALL, **talk(history[:2], history[2:3]))
    case.span("two", "run", id="two", **CALL, **talk(history, history[2:3]))
    case.event("run", **PASS)
    send(service, case.records)
    assert turns(service, f"{case.name}:one") == [*history, ("assistant", "Sure?")]


def test_two_calls_that_answer_alike_are_both_shown(service, case):
    case.span("run", op="invoke_agent")
    for name in ("one", "two"):
        case.span(name, "run", id=name, **CALL, **talk([("user", "Vote")], [("assistant", "Yes")]))
    case.event("run", **PASS)
    send(service, case.records)
    assert turns(service, f"{case.name}:one") == [("user", "Vote"), *[("assistant", "Yes")] * 2]


def test_a_decision_never_shows_its_neighbours_prompt_as_its_own(service, case):
    case.span("batch", **talk([("user", "The whole batch")]))
    for name in ("one", "two"):
        case.span(name, "batch", **talk([("user", f"Question {name}")]))
        case.span(f"{name} call", name, id=name, **CALL)
        case.event(name, **PASS)
    case.span("bare", "batch", id="bare", **CALL)
    case.event("bare", **PASS)
    send(service, case.records)
    assert turns(service, f"{case.name}:two") == [("user", "Question two")]
    assert service.warnings(f"content/{case.name}:two") == {}
    assert turns(service, f"{case.name}:bare") == [("user", "The whole batch")]
    assert "shared_content" in service.warnings(f"content/{case.name}:bare")


def test_messages_in_events(service, case):
    case.span("call", id="call", **CALL)
    case.event("call", **{"gen_ai.prompt": '[{"role": "user", "content": "Asked in an event"}]'})
    case.event("call", **{"gen_ai.completion": "Answered in one"})
    case.log("call", **FAIL, **talk([("user", "A judge was asked this")]))
    send(service, case.records)
    assert turns(service, f"{case.name}:call") == [
        ("user", "Asked in an event"),
        ("assistant", "Answered in one"),
    ]


def test_messages_in_log_records_that_share_their_time_and_came_twice(service, case):
    case.span("call", id="call", **CALL)
    case.event("call", **PASS)
    stated = {
        "gen_ai.system.message": {"content": "Be brief"},
        "gen_ai.user.message": {"content": "Asked in a log"},
        "gen_ai.choice": {"index": 0, "message": {"content": "Answered in one"}},
    }
    logs = [case.log("call", at=5) for _ in stated]
    [(_, body)] = bodies(logs)
    request = ExportLogsServiceRequest.FromString(body)
    for group, (name, message) in zip(request.resource_logs, stated.items(), strict=True):
        [record] = group.scope_logs[0].log_records
        record.event_name, record.body.string_value = name, json.dumps(message)
    send(service, case.records[:1])
    for _ in range(2):
        service.send("logs", request.SerializeToString())
    assert turns(service, f"{case.name}:call") == [
        ("system", "Be brief"),
        ("user", "Asked in a log"),
        ("assistant", "Answered in one"),
    ]


@pytest.mark.parametrize("on", ["span", None])
def test_calls_that_are_log_records(service, case, on):
    if on:
        case.span(on)
    for name in ("one", "two"):
        case.log(on, id=name, input=1, output=1, **CALL, **talk([("user", f"Question {name}")]))
        case.log(id=name, **PASS)
    send(service, case.records)
    assert turns(service, f"{case.name}:two") == [("user", "Question two")]


def test_a_coding_agents_session_in_log_records_with_no_trace(service, case):
    def logged(session, name, **stated):
        case.log(**{"session.id": f"{case.name}:{session}", "event.name": name}, **stated)

    for session, said in (("ours", "Fix it"), ("theirs", "Not ours"), ("ours", "Again")):
        logged(session, "user_prompt", prompt=said)
        logged(session, "api_request", input=1, output=1, **CALL)
        logged(session, "assistant_response", response="Done")
    [(_, body)] = bodies(case.records)
    request = ExportLogsServiceRequest.FromString(body)
    for group in request.resource_logs:
        group.scope_logs[0].log_records[0].event_name = ""
    service.send("logs", request.SerializeToString())
    send(service, [case.log(key="ours", **PASS)])
    assert turns(service, f"{case.name}:ours") == [
        ("user", "Fix it"),
        ("assistant", "Done"),
        ("user", "Again"),
        ("assistant", "Done"),
    ]


def test_a_failed_call_or_a_graded_step_does_not_hide_the_tools_beside_it(service, case):
    case.span("run", op="invoke_agent", key="T", **talk([("user", "Find it")]))
    case.span("timeout", "run", op="chat", failed=True)
    case.span("call", "run", **CALL)
    case.span("tool", "run", tool="find")
    case.event("tool", **PASS | {"evaluation": "step"})
    case.log(key="T", **PASS)
    send(service, case.records)
    assert turns(service, f"{case.name}:T") == [("user", "Find it"), ("tool_call", "")]


def test_content_in_no_known_form_is_still_shown(service, case):
    case.span("call", id="call", **CALL, **{"app.prompt": "In words of our own"})
    case.event("call", **PASS)
    send(service, case.records)
    data = service.data(f"content/{case.name}:call")
    assert data["messages"] == []
    assert data["recorded"] == [{"on": "call", "name": "app.prompt", "text": "In words of our own"}]


@pytest.mark.slow
@pytest.mark.parametrize(
    "library", ["langgraph-langfuse", "langgraph-langsmith-otel", "openai-agents-openinference"]
)
def test_real_libraries_read_as_conversations(service, library):
    service.send_files(sorted(shared(f"data/captures/{library}").glob("*.pb")))
    query = f"SELECT trace_id, span_id FROM calls_v1 WHERE service = '{library}' ORDER BY started_at LIMIT 1"
    [[trace, span]] = service.http.post("/api/v1/sql?wait=60", json={"sql": query}).json()["data"]["rows"]
    service.upload(f"trace_id,span_id,scope,evaluation,source,label\n{trace},{span},episode,ok,math,pass")
    found = turns(service, service.data("decisions", service=library)["rows"][-1]["id"])
    assert len(set(found)) == len(found)
    spoken = [(role, text) for role, text in found if role in ("user", "assistant")]
    assert (spoken[0][0], spoken[-1][0]) == ("user", "assistant")
    assert not any('"role"' in text or '"kwargs"' in text for _, text in spoken)


def test_a_grade_has_its_threshold_and_its_direction(service, case):
    case.span("call", id="call", **CALL)
    case.event("call", evaluation="stars", source="math", value=4.5)
    case.event("call", evaluation="latency", source="math", value=3.0)
    case.event("call", evaluation="stars", source="human", value=3.0, direction="minimize")
    case.event("call", **PASS)
    send(service, case.records)
    grades = service.data(f"decisions/{case.name}:call")["grades"]
    assert [(its["threshold"], its["lower_is_better"], its["outcome"]) for its in grades] == [
        (4, False, "correct"),
        (2.5, True, "incorrect"),
        (4, True, "correct"),
        (None, False, "correct"),
    ]


@pytest.mark.slow
def test_a_conversation_says_that_it_lacks_tools_results(service, case):
    """Claude Code's logs name each tool call, and hold no result."""
    case.span("call", op="chat", id="r1", cost=1.0)
    case.log("call", **{"event.name": "user_prompt", "prompt": "Where is A7?"})
    for tool in ("Read", "Bash"):
        case.log("call", **{"event.name": "tool_result", "tool_name": tool, "tool_input": "{}"})
    case.event("call", **FAIL)
    send(service, case.records)
    route = f"content/{case.name}:r1"
    assert [turn["role"] for turn in service.data(route)["messages"]] == ["user", "tool_call", "tool_call"]
    assert service.warnings(route) == {"no_tool_results": 2}
