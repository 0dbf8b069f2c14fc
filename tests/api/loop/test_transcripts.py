"""Whole conversations, from each library's way of recording them. No engine is needed."""

import json
import random
import re
from itertools import count

import pytest

from truecount.suite import expectations
from truecount.suite.cases import case_files, contracts
from truecount.suite.interface import Suite
from truecount.suite.recordings import Recordings
from truecount_analysis.redaction.stand_ins import Redactor
from truecount_api.answers.content import switches
from truecount_api.answers.content.json_text import parsed
from truecount_api.answers.content.reading import Content
from truecount_api.answers.loop.drafting import drafts, precedents, transcripts

CHAT = {"gen_ai.operation.name": "chat"}
ASKED, ANSWER, ARGUMENTS, RESULT = "Where is A7?", "It is lost.", {"order": "A7"}, {"status": "lost"}
_clock = count(1)


def span(attributes=(), events=(), *, scope="library", under="root", name="span", failed=False):
    """Events are pairs of a name, and attributes or a body."""
    time = next(_clock)

    def texts(stated):
        return {name: its if isinstance(its, str) else json.dumps(its) for name, its in dict(stated).items()}

    def event(name, stated):
        body, attributes = (stated, {}) if isinstance(stated, str) else ("", texts(stated))
        return {"name": name, "time": time, "scope": scope, "attributes": attributes, "body": body}

    return {
        "span_id": name if name != "span" else str(time),
        "parent_span_id": under,
        "name": name,
        "scope": scope,
        "start": time,
        "end": time,
        "failed": failed,
        "status_message": "",
        "is_expired": False,
        "attributes": texts(attributes),
        "events": [event(*its) for its in events],
    }


def call(attributes=(), events=(), **more):
    return span(CHAT | dict(attributes), events, **more)


def read(*traces):
    content = Content()
    for spans in traces:
        calls = {its["span_id"]: its["span_id"] for its in spans if CHAT.items() <= its["attributes"].items()}
        content.dialogue.add(spans, calls)
        content.spans += spans
    return transcripts.of(content)


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def chat(heard, *said, **more):
    return call({"gen_ai.input.messages": heard, "gen_ai.output.messages": list(said)}, **more)


def tool(name, arguments=ARGUMENTS, result=RESULT, **more):
    stated = {"name": name, "call.arguments": arguments, "call.result": result}
    return span({f"gen_ai.tool.{part}": its for part, its in stated.items() if its is not None}, **more)


ASKS = {
    "role": "assistant",
    "tool_calls": [{"id": "c1", "function": {"name": "find", "arguments": json.dumps(ARGUMENTS)}}],
}
OPENAI = [user(ASKED), ASKS, {"role": "tool", "tool_call_id": "c1", "content": json.dumps(RESULT)}]
RESPONSES = [
    user(ASKED),
    {"type": "reasoning", "summary": []},
    {"type": "function_call", "call_id": "c1", "name": "find", "arguments": json.dumps(ARGUMENTS)},
    {"type": "function_call_output", "call_id": "c1", "output": json.dumps(RESULT)},
]
GEMINI = [
    {"role": "user", "parts": [{"text": ASKED}]},
    {"role": "model", "parts": [{"function_call": {"name": "find", "args": ARGUMENTS}}]},
    {"role": "user", "parts": [{"function_response": {"name": "find", "response": RESULT}}]},
]
GEMINI_ANSWER = {"role": "model", "parts": [{"text": "Hmm.", "thought": True}, {"text": ANSWER}]}
STANDARD = [
    {"role": "user", "parts": [{"type": "text", "content": ASKED}]},
    {
        "role": "assistant",
        "parts": [{"type": "tool_call", "id": "c1", "name": "find", "arguments": ARGUMENTS}],
    },
    {"role": "tool", "parts": [{"type": "tool_call_response", "id": "c1", "response": RESULT}]},
]
REPLY = {"choices": [{"message": assistant(ANSWER)}]}
AS_EVENTS = [{"event.name": f"gen_ai.{its['role']}.message", **its} for its in OPENAI]

LIBRARIES = {
    "the conventions": [chat(STANDARD, assistant(ANSWER))],
    "the conventions, in a log record": [
        call(
            events=[
                (
                    "details",
                    {"gen_ai.input.messages": STANDARD, "gen_ai.output.messages": [assistant(ANSWER)]},
                )
            ]
        )
    ],
    "openai-v2's log records": [
        call(
            events=[
                *((f"gen_ai.{its['role']}.message", json.dumps(its)) for its in OPENAI),
                ("gen_ai.choice", json.dumps({"message": assistant(ANSWER)})),
            ]
        )
    ],
    "older Traceloop": [
        call(
            {
                "gen_ai.prompt.0.role": "user",
                "gen_ai.prompt.0.content": ASKED,
                "gen_ai.prompt.1.role": "assistant",
                "gen_ai.prompt.1.tool_calls.0.name": "find",
                "gen_ai.prompt.1.tool_calls.0.arguments": ARGUMENTS,
                "gen_ai.prompt.2.role": "tool",
                "gen_ai.prompt.2.content": RESULT,
                "gen_ai.completion.0.content": ANSWER,
            }
        )
    ],
    "Logfire's OpenAI": [
        call({"request_data": {"messages": OPENAI}, "response_data": {"message": assistant(ANSWER)}})
    ],
    "Logfire's OpenAI Agents": [
        call(
            {
                "request_data": {"model": "wren"},
                "events": [*AS_EVENTS, {"event.name": "gen_ai.assistant.message", **assistant(ANSWER)}],
            }
        )
    ],
    "Logfire's OpenAI Agents, on chat completions": [
        call({"request_data": {"messages": [*OPENAI, assistant(ANSWER)]}})
    ],
    "older Pydantic AI": [
        call({"events": [*AS_EVENTS, {"event.name": "gen_ai.choice", "message": assistant(ANSWER)}]})
    ],
    "older ADK": [
        call(
            {
                "gcp.vertex.agent.llm_request": {"model": "wren", "contents": GEMINI},
                "gcp.vertex.agent.llm_response": {"content": GEMINI_ANSWER},
            }
        )
    ],
    "older ADK's log records": [
        call(
            events=[
                *(("gen_ai.user.message", json.dumps({"content": its})) for its in GEMINI),
                ("gen_ai.choice", json.dumps({"content": GEMINI_ANSWER, "index": 0})),
            ]
        )
    ],
    "MLflow, on Anthropic": [
        call(
            {
                "mlflow.spanInputs": {
                    "messages": [
                        user(ASKED),
                        assistant([{"type": "tool_use", "id": "c1", "name": "find", "input": ARGUMENTS}]),
                        user([{"type": "tool_result", "tool_use_id": "c1", "content": json.dumps(RESULT)}]),
                    ]
                },
                "mlflow.spanOutputs": assistant([{"type": "text", "text": ANSWER}]),
            }
        )
    ],
    "MLflow's tool": [
        span(
            {"mlflow.spanType": '"TOOL"', "mlflow.spanInputs": ARGUMENTS, "mlflow.spanOutputs": RESULT},
            name="find",
        ),
        call({"mlflow.spanInputs": {"messages": OPENAI}, "mlflow.spanOutputs": REPLY}),
    ],
    "the Responses API": [
        call(
            {
                "langfuse.observation.input": RESPONSES,
                "langfuse.observation.output": {
                    "model": "wren",
                    "output": [{"type": "message", **assistant([{"type": "output_text", "text": ANSWER}])}],
                },
            }
        )
    ],
    "a provider that keeps the history": [
        call({"input.value": RESPONSES[:1], "output.value": RESPONSES[1:3]}),
        call({"input.value": RESPONSES[3:], "output.value": ANSWER}),
    ],
    "OpenRouter": [call({"gen_ai.prompt": {"messages": OPENAI}, "gen_ai.completion": REPLY})],
    "Vercel": [
        call(
            {
                "ai.prompt.messages": [user(ASKED)],
                "ai.response.toolCalls": [
                    {"toolCallId": "c1", "toolName": "find", "input": json.dumps(ARGUMENTS)}
                ],
            }
        ),
        span({"ai.toolCall.name": "find", "ai.toolCall.args": ARGUMENTS, "ai.toolCall.result": RESULT}),
        call({"ai.response.text": ANSWER}),
    ],
    "LiveKit": [
        call(
            {
                "lk.pii.chat_ctx": {"items": [{"type": "message", **user([ASKED])}, *RESPONSES[2:]]},
                "lk.pii.response.text": ANSWER,
            }
        )
    ],
    "Spring AI": [
        call(events=[("", f'Chat Model Prompt Content:\n["Be brief.", "{ASKED}"]')]),
        span(
            {
                "spring.ai.tool.definition.name": "find",
                "spring.ai.tool.call.arguments": ARGUMENTS,
                "spring.ai.tool.call.result": RESULT,
            }
        ),
        call(events=[("", f'Chat Model Completion:\n["{ANSWER}"]')]),
    ],
    "coding agents": [
        call(
            events=[
                ("user_prompt", {"prompt": ASKED}),
                ("codex.tool_result", {"tool_name": "find", "arguments": ARGUMENTS, "output": RESULT}),
                ("assistant_response", {"response": ANSWER}),
            ]
        )
    ],
    "a tool that two libraries trace": [
        chat([user(ASKED)], ASKS),
        tool("find"),
        tool("find", scope="another"),
        chat(OPENAI, assistant(ANSWER)),
    ],
    "a tool whose span has no content": [tool("find", None, None), chat(OPENAI, assistant(ANSWER))],
    "a result as Python prints it": [
        chat([user(ASKED)], ASKS),
        tool("find", result=repr(RESULT)),
        chat(OPENAI, assistant(ANSWER)),
    ],
    "a tool that the program calls after the answer": [chat([user(ASKED)], assistant(ANSWER)), tool("find")],
    "a tool whose result is cut": [
        chat([user(ASKED)], ASKS),
        tool("find", result='{"status": "lo'),
        chat(OPENAI, assistant(ANSWER)),
    ],
    "a tool that runs another agent": [
        chat([user(ASKED)], ASKS),
        tool("find", scope="library") | {"span_id": "outer"},
        chat([user("Look for it")], assistant("Gone"), under="outer"),
        tool("grep", under="outer"),
        chat(OPENAI, assistant(ANSWER)),
    ],
    "a search that embeds the question": [
        span({"openinference.span.kind": "EMBEDDING", "input.value": "order A7"}),
        chat(OPENAI, assistant(ANSWER)),
    ],
}


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_turn_with_a_tool_call(library):
    found = read(LIBRARIES[library])
    assert (found.before, found.turns, found.asides) == ([], [(ASKED, [ANSWER])], 0)
    assert [(its.tool, its.arguments, its.result) for its in found.calls] == [
        ("find", ARGUMENTS, (RESULT, False))
    ]


@pytest.mark.parametrize("seed", range(60))
def test_any_conversation_is_read_back_whatever_history_its_prompts_repeat(seed):
    chance = random.Random(seed)
    remembered, has_tool_spans = chance.choice([0, 1, 99]), chance.random() < 0.5
    traces, history, turns, results = [], [], [], []
    for _ in range(chance.randint(1, 5)):
        said, answer = chance.choice(["Yes", "No"]), chance.choice(["Sure?", "Done."])
        earlier = [message for turn in history[max(len(history) - remembered, 0) :] for message in turn]
        spans, turn = [], [user(said)]
        for _ in range(chance.randint(0, 2)):
            id, result = f"c{len(results)}", {"poll": len(results)}
            asks = {"role": "assistant", "tool_calls": [ASKS["tool_calls"][0] | {"id": id}]}
            spans += [chat([*earlier, *turn], asks), *[tool("find", result=result)] * has_tool_spans]
            turn += [asks, {"role": "tool", "tool_call_id": id, "content": json.dumps(result)}]
            results.append(result)
        traces.append([*spans, chat([*earlier, *turn], assistant(answer))])
        history.append([*turn, assistant(answer)])
        turns.append((said, [answer]))
    found = read(*traces)
    assert (found.turns, [its.result.value for its in found.calls]) == (turns, results)


@pytest.mark.parametrize("seed", range(5))
def test_content_in_any_broken_shape_is_read_into_a_valid_case(seed):
    chance = random.Random(seed)

    def broken(data):
        if chance.random() < 0.06:
            return chance.choice(
                [None, 7, "", "user", [], {}, [[]], [None], {"role": {}}, {"type": []}, True]
            )
        if isinstance(data, dict):
            return {name: broken(its) for name, its in data.items() if chance.random() > 0.04}
        return [*map(broken, data)] if isinstance(data, list) else data

    def rewritten(text):
        return json.dumps(broken(data)) if isinstance(data := parsed(text), dict | list) else text

    for spans in LIBRARIES.values():
        changed = [
            its | {"attributes": {name: rewritten(text) for name, text in its["attributes"].items()}}
            for its in spans
        ]
        if (found := read(changed)).turns:
            assert drafted(found)[1]["turns"] == len(found.turns)


def test_the_users_own_words_are_taken_before_the_prompts_that_wrap_them():
    found = read(
        [
            span({"input.value": ASKED}, name="root", under=""),
            chat([user(f"Is this safe? {ASKED}")], assistant("safe")),
            chat([user(f"Facts: none. Question: {ASKED}")], assistant(ANSWER)),
        ]
    )
    assert (found.turns, found.asides) == ([(ASKED, [ANSWER])], 2)


def test_what_adk_passes_between_agents_is_not_the_users():
    passed = {"role": "user", "parts": [{"text": "For context:"}, {"text": "[triage] said: hello"}]}
    found = read([chat([user(ASKED), passed], assistant(ANSWER))])
    assert (found.turns, found.asides) == ([(ASKED, [ANSWER])], 0)


@pytest.mark.parametrize("word", ["__REDACTED__", "[REDACTED]", "<elided>", "[Scrubbed due to 'password']"])
def test_content_that_a_library_withheld_is_no_input(word):
    assert read([call({"input.value": word}), chat([user(word)], assistant(word))]).turns == []


@pytest.mark.parametrize(
    ("scope", "switch"),
    [
        ("gcp.vertex.agent", "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY"),
        ("com.anthropic.sdk.python", "ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE=content"),
        ("pydantic-ai", "include_content=True"),
        ("openinference.instrumentation.langchain", "OPENINFERENCE_HIDE_INPUTS"),
        ("opentelemetry.instrumentation.openai_v2", "CAPTURE_MESSAGE_CONTENT=true"),
        ("opentelemetry.instrumentation.openai.v1", "TRACELOOP_TRACE_CONTENT=true"),
        ("com.anthropic.claude_code.events", "OTEL_LOG_USER_PROMPTS=1"),
        ("ai", "recordInputs"),
        ("our own", "gen_ai.input.messages"),
    ],
)
def test_each_library_is_told_its_own_switch(scope, switch):
    [advice] = switches.for_content([call(scope=scope), span(scope="app")])
    assert switch in advice


def drafted(failed, paths=(), *right, source="reality"):
    """The case, as its file reads, and its draft."""
    candidate = {"id": "c", "queues": [], "decision_type": None, "evaluation": "Solved", "reason": None}
    decision = {"id": "d", "difficulty": None, "trace_id": "t", "time": "2026-03-02T12:00:00Z", "calls": []}
    failure = drafts.Failure(decision, "Solved", source, failed)
    precedent = precedents.of(right, ())._replace(paths=dict(paths))
    draft, _ = drafts.draft(candidate, failure, precedent, Redactor(), "2026-03-02")
    case = case_files.parse(draft["text"].encode(), "draft")
    assert not draft["runs"] or [*contracts.misfits(case, Suite()), *contracts.faults(case, Suite())] == []
    return case, draft


def passes(case, *replies, tools=()):
    actions = [{"tool": name, "arguments": {}, "error": None} for name in tools]
    trajectory = {"answer": replies[-1], "replies": replies, "actions": actions}
    return not list(expectations.faults(case.expected, trajectory))


def ticket(*tools, answer=ANSWER):
    return read([chat([user(ASKED)]), *map(tool, tools), chat([user(ASKED)], assistant(answer))])


@pytest.mark.parametrize("source", ["reality", "math", "ai_judge"])
def test_an_outcome_needs_no_grader_and_rejects_the_answer(source):
    case, draft = drafted(ticket("find"), source=source)
    assert (draft["runs"], "graders" in case.expected) == (True, False)
    assert (passes(case, ANSWER.upper()), passes(case, ""), passes(case, "Refunded.")) == (False, False, True)
    assert ("Only an opinion" in draft["lacked"][-1]) == (source == "ai_judge")


def test_a_tool_that_was_left_out_is_required_and_can_be_replayed():
    case, draft = drafted(ticket("find"), {"find > refund": 5}, *[ticket("find", "refund")] * 5)
    assert (passes(case, "Other words", tools=["find"]), draft["runs"]) == (False, True)
    assert passes(case, ANSWER, tools=["find", "refund"])
    assert Recordings(case.data["recordings"], ()).take("refund", {"order": "B9"})["result"] == RESULT
    assert Recordings(case.data["recordings"], ()).take("find", {"order": "B9"}) is None
    assert draft["fingerprint"] == drafted(ticket("find"))[1]["fingerprint"]


@pytest.mark.parametrize(("customers", "status"), [(2, "example"), (5, "paid")])
def test_a_draft_holds_nothing_of_the_customers_whose_decisions_were_correct(customers, status):
    def refunded(n):
        result = {
            "ok": True,
            "status": "paid",
            "to": [{"name": f"Smith {n}", "usd": 70.5 + n}],
            f"Smith {n}": 1,
        }
        return read([chat([user(ASKED)]), tool("refund", {"payee": f"Smith {n}"}, result)])

    case, draft = drafted(ticket(), {"refund": customers}, *map(refunded, range(customers)))
    result = {"ok": True, "status": status, "to": [{"name": "example", "usd": 1}]}
    assert case.data["recordings"] == [{"tool": "refund", "any_arguments": True, "result": result}]
    assert "Smith" not in draft["text"]


def test_an_agent_that_gave_up_at_an_error_can_pass_by_trying_again():
    failed = read([chat([user(ASKED)]), tool("find", failed=True), chat([user(ASKED)], assistant("Sorry"))])
    case, _ = drafted(failed, {"find": 5}, ticket("find"))
    replay = Recordings(case.data["recordings"], ())
    assert ["error" in replay.take("find", ARGUMENTS) for _ in range(2)] == [True, False]
    assert case.expected["required"] == [{"tool": "find"}]


def test_with_few_correct_decisions_their_action_is_one_way_to_pass():
    case, _ = drafted(ticket("find"), {"find > refund": 1}, ticket("find", "refund"))
    assert [passes(case, ANSWER, tools=its) for its in (["find"], ["refund"])] == [False, True]


@pytest.mark.parametrize(("called", "allowed"), [(["close"], []), (["refund", "refund"], ["refund"])])
def test_a_change_that_no_correct_decision_makes_is_rejected(called, allowed):
    case, _ = drafted(ticket(*called), {"find": 10, "refund": 10})
    assert (passes(case, "Other words", tools=called), passes(case, ANSWER, tools=allowed)) == (False, True)
    assert passes(drafted(ticket(*called), {"find": 9, "refund": 10})[0], "Other words", tools=called)


def test_a_reply_that_a_correct_decision_gave_too_need_not_change():
    failed = read([chat([user(ASKED)], assistant(ANSWER))], [chat([user("Thanks")], assistant("Welcome"))])
    case, draft = drafted(failed, {"": 1}, ticket(answer="Welcome"))
    assert (draft["turns"], case.data["user"]) == (2, {"replies": [{"say": "Thanks"}]})
    assert (passes(case, ANSWER, "Welcome"), passes(case, "Found it.", "Welcome")) == (False, True)
    assert passes(case, ANSWER, "I have refunded it.")


def test_an_answer_is_still_rejected_where_redaction_or_its_layout_changes_it():
    said = "Call +44 20 7946 0958 or write to help@shop.example today."
    case, draft = drafted(ticket(answer=said))
    assert not re.search("7946|shop", draft["text"])
    assert (passes(case, said), passes(case, "Call us today.")) == (False, True)
    case, _ = drafted(ticket(answer='{"team":"sales","sure":true}'))
    assert (passes(case, '{"sure": true, "team": "sales"}'), passes(case, '{"team": "it"}')) == (False, True)


def test_a_crash_is_rejected_and_an_answer_that_is_not_recorded_cannot_be():
    case, draft = drafted(read([chat([user(ASKED)], failed=True)]))
    assert (draft["runs"], passes(case, ""), passes(case, "Anything")) == (True, False, True)
    case, draft = drafted(read([chat([user(ASKED)]), tool("find")]), {"find": 5})
    assert (draft["runs"], case.expected) == (False, {})


def test_every_turn_and_result_is_redacted_alike():
    first = [chat([user("I am ada@mail.example")], ASKS), tool("find", result={"password": "hunter2!x"})]
    second = [chat([user("It is hunter2!x, for ada@mail.example")], assistant("Bye, ada@mail.example"))]
    case, draft = drafted(read(first, second))
    assert not re.search("ada@|hunter2", draft["text"])
    key = case.data["recordings"][0]["result"]["password"]
    assert case.data["user"]["replies"] == [{"say": f"It is {key}, for person1@example.com"}]
    assert not passes(case, "Bye, person1@example.com")


def test_a_draft_says_that_claude_codes_tool_results_are_not_read():
    events = [
        ("user_prompt", {"prompt": ASKED}),
        ("tool_result", {"tool_name": "find", "tool_input": ARGUMENTS, "success": "true"}),
        ("assistant_response", {"response": ANSWER}),
    ]
    _, draft = drafted(read([call(events=events, scope="com.anthropic.claude_code.events")]))
    assert (draft["runs"], "results are not read" in str(draft)) == (False, True)
