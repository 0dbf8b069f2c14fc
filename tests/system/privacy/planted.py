"""Traffic with a marker in every carrier and type of value. Each marker says where it was planted."""

import json
import re
import struct

from tests.support.records import JSON, MONDAY_NOON

CARD = 4111111111111111
MARKER = rb"planted7[a-z]+7|" + re.escape(struct.pack("<d", CARD)) + b"|%d" % CARD
TRACE, CALL, TOOL = "ab" * 16, "c1" * 8, "d2" * 8
EMAIL = "ada.quill@mail.example.org"
# One plain word under any of these is content.
CONTENT_NAMES = {
    "memory": "gen_ai.memory.records",
    "mcp": "mcp.response.value",
    "vercel": "ai.result.object",
    "exception": "exception.message",
    "langfuse": "langfuse.observation.input",
    "mlflow": "mlflow.spanOutputs",
    "adk": "gcp.vertex.agent.llm_request",
    "adktool": "gcp.vertex.agent.tool_call_args",
    "logfire": "logfire.msg",
    "numbered": "llm.input_messages.0.message.role",
    "unseen": "acme.userPrompt.first",
}
OWN = {"app.tier": "gold", "app.region": "eu-west-1", "app.result": "ok", "고객.등급": "우수"}
OWN |= {"gen_ai.output.type": "text", "gen_ai.response.finish_reasons": '["stop"]', "url.path": "/v1/chat"}


def word(where):
    return f"planted7{where}7"


def prose(where):
    return f"{word(where)} is what the customer said"


def markers(text):
    return {match.decode("latin-1") for match in re.findall(MARKER, text.encode())}


def attributes(carrier, common=()):
    return {
        **{name: word(carrier + where) for where, name in CONTENT_NAMES.items()},
        "gen_ai.tool.call.arguments": {
            "card": CARD,
            "deep": [{"city": word(f"{carrier}map")}],
            word(f"{carrier}flag"): True,
        },
        "gen_ai.tool.call.result": CARD,
        # These are read, but only beside a library's own names.
        **{name: prose(carrier + re.sub("[._]", "", name)) for name in common},
        "acme.prose": prose(f"{carrier}prose"),
        "acme.long": word(f"{carrier}long") + "x" * 100,
        "acme.address": word(f"{carrier}address") + "@mail.example",
        "acme.number": str(CARD),
        "acme.list": [word(f"{carrier}list"), "two"],
        "acme.map": {"note": prose(f"{carrier}nested")},
        prose(f"{carrier}key"): 1,
        **OWN,
    }


def among_counts(where, **counts):
    """An object of counts, which outlasts the content, with text wherever JSON can hold some."""
    planted = {
        "note": word(f"{where}word"),
        word(f"{where}key"): 1,
        "details": [word(f"{where}list"), {"text": prose(f"{where}prose") + ' \\"'}],
    }
    return counts | planted


def usage_objects():
    anthropic = among_counts("vercel", input_tokens=1000, cache_read_input_tokens=0)
    return {
        "langfuse.observation.usage_details": json.dumps(among_counts("usage", input=1000, output=7)),
        "langfuse.observation.cost_details": json.dumps({"total": 0, "card": CARD}),
        "langsmith.metadata.usage_metadata": prose("nojson"),
        "mlflow.chat.tokenUsage": json.dumps(word("string")),
        "ai.response.providerMetadata": json.dumps({"anthropic": {"usage": anthropic}}),
        "lk.llm_metrics": json.dumps(among_counts("livekit", prompt_cached_tokens=10)),
        "evaluations.0.evaluation.explanation": word("feedback"),
        "evaluations.0.evaluation.metadata": json.dumps({"why": word("feedbackmetadata")}),
    }


def grade(evaluation, source, **more):
    return {
        "gen_ai.evaluation.name": evaluation,
        "augmentloop.grade.source": source,
        "gen_ai.evaluation.score.label": "fail",
        "gen_ai.evaluation.explanation": EXPLANATIONS[evaluation],
        **more,
    }


EXPLANATIONS = {
    "on_span": f'got "{prose("spangrade")}" for order 7',
    "on_event": f'got "{prose("eventgrade")}" for order 8',
    "in_log": f'got "{prose("loggrade")}" for order 9',
    "judged": "The reply told of the customer's divorce",
    "mapped": "The reply told of the customer's illness",
    "reasoned": "The reply told of the customer's debts",
}


def bodies():
    """One decision under the label customer=ada, which every grade fails."""
    times = {"startTimeUnixNano": MONDAY_NOON, "endTimeUnixNano": MONDAY_NOON + 10**9}
    call = {
        "gen_ai.operation.name": "chat",
        "gen_ai.usage.input_tokens": 1000,
        "gen_ai.request.model": "gpt-4o-mini",
        "output.value": json.dumps(
            {
                "id": "reply-1",
                "model": "gpt-4o-mini",
                "choices": [prose("reply")],
                "usage": among_counts("reply", prompt_tokens=1000),
            }
        ),
        **usage_objects(),
        "truecount.label.customer": "ada",
        "truecount.altered": "one key was rounded",
        "app.team": "Payments and refunds",
    }
    events = [
        {"name": prose("eventname"), "attributes": _pairs(attributes("event"))},
        {"name": prose("gradename"), "attributes": _pairs(grade("on_event", "math") | attributes("grade"))},
        {"attributes": _pairs(grade("judged", "ai_judge"))},
        {"attributes": _pairs(grade("mapped", ""))},
    ]
    spans = [
        {
            "traceId": TRACE,
            "spanId": CALL,
            "name": "chat gpt-4o-mini",
            "attributes": _pairs(
                call
                | grade("on_span", "math")
                | attributes("span", ("model", "request_id", "tool_name", "speed", "conversation.id"))
            ),
            "events": events,
            **times,
        },
        {
            "traceId": TRACE,
            "spanId": TOOL,
            "parentSpanId": CALL,
            "name": prose("name"),
            "traceState": f"acme={prose('state')}",
            "status": {"code": 2, "message": word("status")},
            "links": [{"traceId": "ef" * 16, "spanId": TOOL, "attributes": _pairs({"why": prose("link")})}],
            **times,
        },
    ]
    reasoned = grade("reasoned", "math", **{"augmentloop.grade.reason": f"no user {EMAIL}"})
    logs = [
        {"traceId": TRACE, "spanId": CALL, "timeUnixNano": MONDAY_NOON, "attributes": _pairs(stated), **more}
        for stated, more in (
            (grade("in_log", "math") | attributes("log"), {"body": _value({"text": word("body")})}),
            (reasoned, {"eventName": prose("logname")}),
        )
    ]
    resource = {"attributes": _pairs({"service.name": "planted"} | attributes("resource"))}
    scoped = [({"name": "acme.tracing"}, spans[:1]), ({"name": prose("scope")}, spans[1:])]
    traces = {"resource": resource, "scopeSpans": [{"scope": its, "spans": some} for its, some in scoped]}
    records = {
        "resource": resource,
        "scopeLogs": [{"scope": {"name": prose("logscope")}, "logRecords": logs}],
    }
    return {
        "traces": json.dumps({"resourceSpans": [traces]}),
        "logs": json.dumps({"resourceLogs": [records]}),
    }


def send(to):
    for signal, body in bodies().items():
        to.send(signal, body.encode(), JSON)


def stored_markers():
    """A link's attributes are never stored."""
    return markers("".join(bodies().values())) - {word("link")}


def _pairs(stated):
    return [{"key": key, "value": _value(value)} for key, value in stated.items()]


def _value(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": _pairs(value)}}
    if isinstance(value, list):
        return {"arrayValue": {"values": [_value(item) for item in value]}}
    return {{str: "stringValue", bool: "boolValue", int: "intValue"}[type(value)]: value}
