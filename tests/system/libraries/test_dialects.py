"""One call, as each library states it, through the real service."""

import json
import re

import pytest

from truecount_queries.rules.inputs.content import MEASURES, NAMES, SHOWN

PRICES = """model,input_usd_per_mtok,output_usd_per_mtok,cache_read_usd_per_mtok,cache_write_usd_per_mtok
wren-2,1,10,0.1,2
wren,1,10,0.1,2
"""
# Of 1,000 tokens in and 50 out, where 600 were read from the cache and 100 written to it.
PLAIN, READ, READ_AND_WRITTEN, NO_OUTPUT, STATED = 0.0015, 0.00096, 0.00106, 0.001, 0.25

ID = "<id>"  # becomes the case's own response id
MODELS = {"gen_ai.request.model": "wren", "gen_ai.response.model": "wren-2", "gen_ai.response.id": ID}
TOKENS = {"gen_ai.usage.input_tokens": 1000, "gen_ai.usage.output_tokens": 50}
OLD_TOKENS = {"gen_ai.usage.prompt_tokens": 1000, "gen_ai.usage.completion_tokens": 50}
CHAT = {"gen_ai.operation.name": "chat", **MODELS, **TOKENS}
CACHE = {"gen_ai.usage.cache_read.input_tokens": 600, "gen_ai.usage.cache_creation.input_tokens": 100}
OPENINFERENCE = {
    "openinference.span.kind": "LLM",
    "llm.model_name": "wren-2",
    "llm.invocation_parameters": '{"model": "wren"}',
    "llm.token_count.prompt": 1000,
    "llm.token_count.completion": 50,
    "llm.token_count.prompt_details.cache_read": 600,
}
LANGCHAIN_REPLY = {"generations": [[{"message": {"kwargs": {"response_metadata": {"id": ID}}}}]]}
VERCEL = {"ai.operationId": "ai.generateText.doGenerate", "ai.model.id": "wren", **MODELS, **TOKENS}


def usage(**counts):
    return {"gen_ai.usage." + name.replace("__", "."): count for name, count in counts.items()}


# Each case: its cost, then its spans from the outermost in.
CALLS = {
    "OpenTelemetry, old": (PLAIN, MODELS | OLD_TOKENS),
    "OpenTelemetry": (READ_AND_WRITTEN, CHAT | CACHE),
    "OpenTelemetry, cache_write": (
        READ_AND_WRITTEN,
        CHAT | usage(cache_read__input_tokens=600, cache_write__input_tokens=100),
    ),
    "OpenTelemetry, proposed cost": (STATED, CHAT | usage(cost__amount=STATED, cost__currency="USD")),
    "OpenTelemetry, cost in euros": (PLAIN, CHAT | usage(cost__amount=STATED, cost__currency="EUR")),
    "OpenInference, OpenAI": (
        READ,
        OPENINFERENCE | {"output.value": json.dumps({"id": ID, "model": "wren-2", "choices": []})},
    ),
    "OpenInference, Anthropic": (
        READ_AND_WRITTEN,
        OPENINFERENCE
        | {"llm.token_count.prompt_details.cache_write": 100}
        | {"output.value": json.dumps({"id": ID, "model": "wren-2", "usage": {}})},
    ),
    "OpenInference, LangChain": (
        READ,
        {"openinference.span.kind": "CHAIN"},
        OPENINFERENCE | {"output.value": json.dumps(LANGCHAIN_REPLY)},
    ),
    "OpenInference, an answer with an id of its own": (READ, OPENINFERENCE | {"output.value": '{"id": "7"}'}),
    "OpenInference, counts as text": (READ, {name: str(value) for name, value in OPENINFERENCE.items()}),
    "OpenInference, cost": (STATED, OPENINFERENCE | {"llm.cost.total": STATED}),
    "OpenInference, embeddings": (
        NO_OUTPUT,
        {
            "openinference.span.kind": "EMBEDDING",
            "embedding.model_name": "wren-2",
            "embedding.invocation_parameters": '{"model": "wren"}',
            "llm.token_count.prompt": 1000,
        },
    ),
    "Traceloop, oldest": (
        PLAIN,
        {"llm.request.model": "wren", "llm.usage.prompt_tokens": 1000, "llm.usage.completion_tokens": 50},
    ),
    "Traceloop, old": (
        READ_AND_WRITTEN,
        MODELS | OLD_TOKENS | usage(cache_read_input_tokens=600, cache_creation_input_tokens=100),
    ),
    "Traceloop": (READ_AND_WRITTEN, {"traceloop.span.kind": "workflow"}, CHAT | CACHE),
    "OpenLIT": (STATED, CHAT | usage(cost=STATED), {"http.method": "POST"}),
    "OpenLIT, a model that it cannot price": (READ_AND_WRITTEN, CHAT | CACHE | usage(cost=0)),
    "LiteLLM v1": (
        STATED,
        CHAT | {"gen_ai.cost.input_cost": 0.2, "gen_ai.cost.total_cost": STATED},
        {"llm.openai.id": ID, "llm.openai.model": "wren-2"},
    ),
    "LiteLLM v1, a model that it cannot price": (
        READ_AND_WRITTEN,
        CHAT
        | {"metadata.usage_object": str({"d": {"cached_tokens": 600}, "cache_creation_input_tokens": 100})},
    ),
    "LiteLLM v2": (STATED, CHAT | {"litellm.cost.input": 0.2, "litellm.cost.total": STATED}),
    "Pydantic AI 0, OpenAI": (READ, {"agent_name": "a", **TOKENS}, CHAT | usage(details__cached_tokens=600)),
    "Pydantic AI 0, Gemini": (READ, CHAT | usage(details__cached_content_tokens=600)),
    "Pydantic AI 0, Anthropic": (
        READ_AND_WRITTEN,
        CHAT | usage(details__cache_read_input_tokens=600, details__cache_creation_input_tokens=100),
    ),
    "Pydantic AI 1": (
        READ_AND_WRITTEN,
        CHAT | usage(details__cache_read_tokens=600, details__cache_write_tokens=100),
    ),
    "Pydantic AI 2": (
        STATED,
        {"gen_ai.operation.name": "invoke_agent", "gen_ai.aggregated_usage.input_tokens": 1000},
        CHAT | {"operation.cost": STATED},
    ),
    "Strands": (
        READ_AND_WRITTEN,
        {"gen_ai.operation.name": "invoke_agent", **TOKENS},
        {"gen_ai.operation.name": "execute_event_loop_cycle"},
        {"gen_ai.operation.name": "chat", "gen_ai.request.model": "wren", **TOKENS, **OLD_TOKENS}
        | usage(cache_read_input_tokens=600, cache_write_input_tokens=100),
    ),
    "Vercel AI 4": (PLAIN, {"ai.usage.promptTokens": 1000, "ai.usage.completionTokens": 50}, VERCEL),
    "Vercel AI 5": (READ, {"ai.usage.inputTokens": 1000}, VERCEL | {"ai.usage.cachedInputTokens": 600}),
    "Vercel AI 6": (
        READ_AND_WRITTEN,
        VERCEL
        | {
            "ai.usage.inputTokenDetails.cacheReadTokens": 600,
            "ai.usage.inputTokenDetails.cacheWriteTokens": 100,
        },
    ),
    "Vercel AI 6, embeddings": (
        NO_OUTPUT,
        {"ai.operationId": "ai.embed", "ai.model.id": "wren", "ai.usage.tokens": 1000},
        {"ai.operationId": "ai.embed.doEmbed", "ai.model.id": "wren", "ai.usage.tokens": 1000},
    ),
    "Vercel AI 7": (
        READ_AND_WRITTEN,
        {"gen_ai.operation.name": "invoke_agent", **TOKENS},
        {"gen_ai.operation.name": "agent_step"},
        CHAT | CACHE,
    ),
    "Sentry": (READ_AND_WRITTEN, CHAT | usage(input_tokens__cached=600, input_tokens__cache_write=100)),
}
# A rejected request states no tokens, so only its kind marks it as a call.
FAILURES = [
    {"gen_ai.operation.name": "chat"},
    {"gen_ai.operation.name": "aembedding"},
    {"openinference.span.kind": "LLM"},
    {"llm.request.type": "chat"},
    {"ai.operationId": "ai.streamText.doStream"},
]
JUDGES = [{"gen_ai.agent.name": "judge_g_eval"}, {"agent_name": "judge_output"}]
OPENSEARCH_SCORE = {
    "gen_ai.operation.name": "evaluation",
    "gen_ai.evaluation.name": "right",
    "gen_ai.evaluation.score.value": 1,
    "opensearch.gen_ai.evaluation.evaluator.type": "code",
    "opensearch.gen_ai.evaluation.evaluator.name": "exact",
    "opensearch.gen_ai.evaluation.evaluator.version": "3",
}


def pairs(attributes):
    kinds = {str: "stringValue", int: "intValue", float: "doubleValue", bool: "boolValue"}
    return [{"key": name, "value": {kinds[type(value)]: value}} for name, value in attributes.items()]


def trace(number, service_name, chain, status=0):
    spans = [
        {
            "traceId": f"{number:032x}",
            "spanId": f"{depth:016x}",
            "parentSpanId": f"{depth - 1:016x}" if depth > 1 else "",
            "name": "work",
            "startTimeUnixNano": 1_790_000_000 * 10**9 + depth,
            "endTimeUnixNano": 1_790_000_001 * 10**9 - depth,
            "status": {"code": status},
            "attributes": pairs(attributes),
        }
        for depth, attributes in enumerate(chain, 1)
    ]
    resource = {"attributes": pairs({"service.name": service_name})}
    text = json.dumps({"resource": resource, "scopeSpans": [{"spans": spans}]})
    return json.loads(text.replace(ID, f"id of {service_name}"))


@pytest.fixture(scope="module")
def service(shared_serve):
    cases = [
        *((name, chain) for name, (_, *chain) in CALLS.items()),
        *((f"failure {index}", [span], 2) for index, span in enumerate(FAILURES)),
        *((f"judge {index}", [span, CHAT]) for index, span in enumerate(JUDGES)),
        ("OpenSearch", [CHAT, OPENSEARCH_SCORE]),
    ]
    traces = [trace(number, *case) for number, case in enumerate(cases, 1)]
    service = shared_serve('prices = "prices.csv"', {"prices.csv": PRICES})
    service.send("traces", json.dumps({"resourceSpans": traces}), "application/json")
    # Each is graded by its id where it states one, so that a misread id leaves it with no decision.
    rows = (
        {"source": "math", "evaluation": "right", "label": "pass"}
        | (
            {"response_id": f"id of {name}"}
            if ID in str(chain)
            else {"trace_id": f"{number:032x}", "span_id": f"{1:016x}"}
        )
        for number, (name, chain) in enumerate(cases[: len(CALLS)], 1)
    )
    service.upload("\n".join(map(json.dumps, rows)), "application/x-ndjson").raise_for_status()
    return service


@pytest.fixture(scope="module")
def graded(service):
    return {row["service"]: row for row in service.data("breakdown", by="service,model")["rows"]}


@pytest.mark.parametrize("name", CALLS)
def test_a_call_is_read_once_with_its_id_model_and_cost(graded, name):
    row = graded[name]
    assert (row["decisions"], row["model"], row["spend_usd"]) == (1, "wren", CALLS[name][0])


def test_an_id_in_a_models_own_answer_is_no_response_id(service):
    assert service.http.get("/api/v1/decisions/7").status_code == 404


@pytest.mark.parametrize("index", range(len(FAILURES)))
def test_a_rejected_request_is_a_failed_call(service, index):
    spend = service.data("spend", service=f"failure {index}")
    assert (spend["calls"], spend["failed_calls"]) == (0, 1)


@pytest.mark.parametrize("index", range(len(JUDGES)))
def test_a_known_judges_call_is_grader_spend(service, index):
    assert service.data("spend", service=f"judge {index}")["grader_usd"] == PLAIN


def test_opensearch_names_its_evaluator(service):
    headline = service.data("headline", service="OpenSearch", grader="exact", grader_revision="3")
    assert (headline["correct"], headline["spend_usd"]) == (1, PLAIN)


CONTENT_NAMES = """
    gen_ai.input.messages gen_ai.output.messages gen_ai.system_instructions gen_ai.tool.call.arguments
    gen_ai.tool.call.result gen_ai.prompt gen_ai.completion gen_ai.prompt.variable.city
    gen_ai.retrieval.query.text input.value output.value llm.input_messages.0.message.tool_calls.0.id
    llm.prompt_template.variables embedding.embeddings.0.embedding.text retrieval.documents.0.document.content
    gen_ai.completion.0.tool_calls.0.arguments llm.completions.0.content traceloop.entity.input
    gen_ai.task.output traceloop.prompt.template_variables.city gen_ai.content.reasoning gen_ai.tool.args
    gen_ai.agent.action.tool_input gen_ai.workflow.input gen_ai.response.tool_calls gen_ai.memory.search.query
    llm.vertex_ai.contents llm.anthropic.system llm.None.stringified_raw_response events all_messages_events
    tool_arguments tool_response model_request_parameters inputs expected_output system_prompt
    gen_ai.evaluation.data.actual_output ai.prompt.messages ai.response.object ai.toolCall.args ai.values
    ai.documents ai.decision.questions truecount.state.initial
"""


def is_content(name):
    spelled = re.sub("([a-z])([A-Z])", r"\1_\2", name).lower()
    return name not in SHOWN and re.search(NAMES, spelled) and not re.search(MEASURES, spelled)


def test_content_is_told_from_what_describes_a_call():
    assert [name for name in CONTENT_NAMES.split() if not is_content(name)] == []
    described = (*CHAT, *OPENSEARCH_SCORE, *VERCEL, "gen_ai.tool.name", "gen_ai.output.type", "gen_ai.system")
    assert [name for name in described if is_content(name)] == []
