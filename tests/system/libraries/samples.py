"""Small traces and logs in the libraries' own names, with their right figures. Each is a service."""

import json
from typing import NamedTuple

from tests.oracle.comparison import check
from tests.support.records import JSON, MONDAY_NOON
from tests.system.libraries.test_dialects import PLAIN, PRICES, READ, READ_AND_WRITTEN, pairs
from truecount_api.answers.warnings import NOTICES

CONFIG = 'prices = "prices.csv"'
FILES = {"prices.csv": PRICES + "claude-wren,1,10,0.1,2\n"}


class Record(NamedTuple):
    attributes: dict
    under: int | None = None  # the index of its parent, or of the span that it was logged on
    is_log: bool = False
    link: int | None = None
    trace: int = 0
    events: tuple = ()  # the attributes of each


class Sample(NamedTuple):
    records: list
    spend: dict
    scope: str = "library"
    headline: dict | None = None
    warns: tuple = ()


def span(attributes, under=None, **more):
    return Record(attributes, under, **more)


def log(attributes, under=None):
    return Record(attributes, under, True)


def one_call(usd, **more):
    return {
        "calls": 1,
        "unpriced_calls": 0,
        "input_tokens": 1000,
        "output_tokens": 50,
        "spend_usd": usd,
    } | more


def standard(input=1000, output=50, **more):
    counts = {"input_tokens": input, "output_tokens": output} | more
    return {"gen_ai.usage." + name.replace("__", "."): count for name, count in counts.items()}


def langfuse(usage, **more):
    stated = {"type": "generation", "model.name": "wren", "usage_details": json.dumps(usage)} | more
    return {f"langfuse.observation.{name}": value for name, value in stated.items()}


def langsmith(kind, operation, **usage):
    stated = {"langsmith.span.kind": kind, "gen_ai.operation.name": operation}
    totals = {"input_tokens": 1000, "output_tokens": 50, "total_tokens": 1050}
    return stated | ({"langsmith.metadata.usage_metadata": json.dumps(totals | usage)} if usage else {})


def mlflow(kind, **usage):
    stated = {"mlflow.spanType": kind} | (
        {"mlflow.llm.model": "wren", "mlflow.chat.tokenUsage": usage} if usage else {}
    )
    return {name: json.dumps(value) for name, value in stated.items()}


def mlflow_claude(reply=None, format="anthropic", model="claude-wren", **usage):
    """As MLflow traces a call to Claude. It names no model before 3.10."""
    stated = {
        "spanType": "CHAT_MODEL",
        "message.format": format,
        "llm.model": model,
        "chat.tokenUsage": {"output_tokens": 50, "total_tokens": usage["input_tokens"] + 50} | usage,
        "spanOutputs": reply,
    }
    return [span({f"mlflow.{name}": json.dumps(value) for name, value in stated.items() if value})]


def feedback(prefix, name, **stated):
    return {
        f"{prefix}.{word}": value
        for word, value in {"name": name, "annotator_kind": "CODE", **stated}.items()
    }


def bedrock(metadata, version=None, model="claude-wren", **usage):
    """As @ai-sdk/amazon-bedrock 2, 3 and 4 state a call, which go with the SDK's versions 4, 5 and 6."""
    stated = {
        "ai.operationId": "ai.generateText.doGenerate",
        "ai.model.id": model,
        "ai.model.provider": "amazon-bedrock",
        "ai.response.providerMetadata": json.dumps({"bedrock": metadata}, separators=(",", ":")),
    }
    stated |= {"ai.request.headers.user-agent": f"ai/{version}.0.1"} if version else {}
    return stated | {"ai.usage." + name.replace("__", "."): count for name, count in usage.items()}


MODEL = {"gen_ai.request.model": "wren"}
CHAT = {"gen_ai.operation.name": "chat", **MODEL}
CALL = CHAT | standard()
AGENT = {"openinference.span.kind": "AGENT"}
EVALUATOR = {"openinference.span.kind": "EVALUATOR"}
# The cache is smaller than the rest of the input, so its size does not show that it lies outside.
CLAUDES_USAGE = {
    "input_tokens": 800,
    "output_tokens": 50,
    "cache_read_input_tokens": 150,
    "cache_creation_input_tokens": 50,
}
CLAUDES_REPLY = {"id": "msg_1", "model": "claude-wren", "content": [], "usage": CLAUDES_USAGE}
LITTLE_CACHED = 0.001415
CLAUDE_CODE = {
    "model": "claude-wren",
    "input_tokens": 300,
    "output_tokens": 50,
    "cache_read_tokens": 600,
    "cache_creation_tokens": 100,
}
CODEX = {
    "model": "wren",
    "input_token_count": "1000",
    "output_token_count": "50",
    "cached_token_count": 600,
    "reasoning_token_count": 20,
    "tool_token_count": "1050",
}
CODEX_SPAN = standard(cache_read__input_tokens=600) | {"codex.usage.total_tokens": 1050}
GEMINI_CLI = {
    "model": "wren",
    "input_token_count": 900,
    "output_token_count": 30,
    "cached_content_token_count": 600,
    "thoughts_token_count": 20,
    "tool_token_count": 100,
}
GEMINI_REPEAT = MODEL | standard(900, 30)
VERCEL = {"ai.operationId": "ai.streamText.doStream", "ai.model.id": "wren"}
ANTHROPIC_USAGE = {
    "input_tokens": 300,
    "output_tokens": 50,
    "cache_read_input_tokens": 600,
    "cache_creation_input_tokens": 100,
}
WRITTEN = {"usage": {"cacheWriteInputTokens": 100}}
ALL_PARTS = {
    "inputTokens": 1000,
    "inputTokenDetails__noCacheTokens": 300,
    "inputTokenDetails__cacheReadTokens": 600,
    "inputTokenDetails__cacheWriteTokens": 100,
    "cachedInputTokens": 600,
    "outputTokens": 50,
}
SONNET = "global.anthropic.claude-sonnet-4-6"
STREAM = CALL | {"gen_ai.provider.name": "openai"}
OPENLIT = STREAM | {"gen_ai.client.token.usage": 1050, "gen_ai.request.stream": True}
LITELLM = STREAM | {"litellm.call_id": "c1", "llm.is_streaming": "True"}
UNPRICED = {"calls": 1, "unpriced_calls": 1}
NOTHING = {"calls": 0}

SAMPLES = {
    "Langfuse, by hand": Sample(
        [span(langfuse({"input": 400, "input_cached_tokens": 600, "output": 50}))], one_call(READ)
    ),
    "Langfuse, OpenAI's shape": Sample(
        [
            span(
                langfuse(
                    {
                        "prompt_tokens": 1000,
                        "completion_tokens": 50,
                        "prompt_tokens_details": {"cached_tokens": 600},
                    }
                )
            )
        ],
        one_call(READ),
    ),
    "Langfuse, a total cost": Sample(
        [span(langfuse({"input": 1000, "output": 50}, cost_details='{"input": 0.1, "total": 0.25}'))],
        one_call(0.25),
    ),
    "Langfuse, costs by part": Sample(
        [
            span(
                langfuse(
                    {"input": 1000, "output": 50}, cost_details='{"input": 0.1, "fee": 0.1, "tip": 5e-05}'
                )
            )
        ],
        one_call(0.20005),
    ),
    "Langfuse, units of its user's own": Sample([span(langfuse({"pages": 3}))], UNPRICED),
    "Langfuse, a unit of its user's own beside tokens": Sample(
        [span(langfuse({"input": 1000, "output": 50, "pages": 3}))], UNPRICED
    ),
    "Langfuse, cached tokens with no prefix": Sample(
        [span(langfuse({"input": 400, "cached_tokens": 600, "output": 30, "reasoning_tokens": 20}))],
        one_call(READ),
    ),
    "Langfuse, an hour's cache writes": Sample(
        [span(langfuse({"input": 400, "input_cache_creation_1h": 600, "output": 50}))], UNPRICED
    ),
    "Langfuse, a tool": Sample(
        [
            span({"langfuse.observation.type": "agent"}),
            span(langfuse({"input": 1000, "output": 50}), 0),
            span({"langfuse.observation.type": "tool"}, 0),
        ],
        one_call(PLAIN),
    ),
    "LangSmith, a chain that repeats its call": Sample(
        [
            span(langsmith("chain", "chain", input_token_details={"cache_read": 600})),
            span(langsmith("prompt", "chat"), 0),
            span(langsmith("retriever", "embeddings"), 0),
            span(langsmith("llm", "chat", input_token_details={"cache_read": 600}) | CALL, 0),
        ],
        one_call(READ),
    ),
    "LangSmith, writes by lifetime": Sample(
        [
            span(
                CALL
                | langsmith(
                    "llm",
                    "chat",
                    input_token_details={
                        "cache_read": 600,
                        "cache_creation": 0,
                        "ephemeral_5m_input_tokens": 100,
                    },
                )
            )
        ],
        one_call(READ_AND_WRITTEN),
    ),
    "LangSmith, a tier with no price": Sample(
        [span(CALL | langsmith("llm", "chat", input_token_details={"flex": 1000}))], UNPRICED
    ),
    "Claude Code, a span and its log": Sample(
        [
            span({"span.type": "interaction"}),
            span(
                CLAUDE_CODE
                | {"span.type": "llm_request", "gen_ai.system": "anthropic", "request_id": "req_1"},
                0,
            ),
            log(CLAUDE_CODE | {"request_id": "req_1", "cost_usd": 0.25}),
            span({"span.type": "tool", "tool_name": "look_up"}, 0),
        ],
        one_call(0.25),
    ),
    "Claude Code, with no ids": Sample([span(CLAUDE_CODE), log(CLAUDE_CODE)], one_call(READ_AND_WRITTEN)),
    "Claude Code, with the standard names too": Sample(
        [span(CLAUDE_CODE | standard())], one_call(READ_AND_WRITTEN)
    ),
    "Claude Code, two alike": Sample(
        [log(CLAUDE_CODE), log(CLAUDE_CODE)], {"calls": 2, "spend_usd": 2 * READ_AND_WRITTEN}
    ),
    "Codex": Sample([log(CODEX), log({"model": "wren", "duration_ms": 7})], one_call(READ)),
    "Codex, with its span": Sample([span(CODEX_SPAN), log(CODEX, 0)], one_call(READ)),
    "Codex, a span alone": Sample([span(CODEX_SPAN)], NOTHING, warns=("unread_usage",)),
    "Gemini CLI": Sample(
        [
            span(GEMINI_REPEAT | {"gen_ai.operation.name": "llm_call"}),
            log(GEMINI_CLI | {"total_token_count": 1050}, 0),
            log(GEMINI_REPEAT | {"gen_ai.response.id": "g1"}, 0),
        ],
        one_call(READ),
        "gemini-cli",
    ),
    "Gemini CLI, with no total": Sample([log(GEMINI_CLI)], one_call(READ), "gemini-cli"),
    "OpenRouter": Sample(
        [span(CHAT | standard(input_tokens__cached=600, output_tokens__reasoning=20, total_tokens=1050))],
        one_call(READ),
    ),
    "LiveKit": Sample(
        [
            span(CALL | {"lk.llm_metrics": '{"prompt_tokens":1000,"prompt_cached_tokens":600}'}),
            span({"lk.function_tool.name": "look_up"}, 0),
        ],
        one_call(READ),
    ),
    "ADK, thinking outside": Sample(
        [span(MODEL | standard(1000, 30, experimental__reasoning_tokens=20))], one_call(PLAIN)
    ),
    "ADK, thinking inside": Sample([span(MODEL | standard(reasoning__output_tokens=20))], one_call(PLAIN)),
    "MLflow": Sample(
        [
            span(mlflow("AGENT")),
            span(
                mlflow(
                    "CHAT_MODEL",
                    input_tokens=1000,
                    output_tokens=50,
                    total_tokens=1050,
                    cache_read_input_tokens=600,
                ),
                0,
            ),
            span(mlflow("TOOL"), 0),
        ],
        one_call(READ),
    ),
    "MLflow, the cache outside": Sample(
        [span(mlflow("LLM", **ANTHROPIC_USAGE, total_tokens=350))], one_call(READ_AND_WRITTEN)
    ),
    "MLflow, an older version": Sample(
        [
            span(
                {
                    "model": '"wren"',
                    "mlflow.spanType": '"LLM"',
                    "mlflow.chat.tokenUsage": '{"input_tokens": 1000, "output_tokens": 50}',
                }
            )
        ],
        one_call(PLAIN),
    ),
    "MLflow 3.9 on Anthropic": Sample(
        mlflow_claude(CLAUDES_REPLY, model=None, input_tokens=800), one_call(LITTLE_CACHED)
    ),
    "MLflow 3.10 on Anthropic": Sample(
        mlflow_claude(CLAUDES_REPLY, **CLAUDES_USAGE), one_call(LITTLE_CACHED)
    ),
    "MLflow 3.12 on Anthropic": Sample(
        mlflow_claude(CLAUDES_REPLY, **CLAUDES_USAGE | {"input_tokens": 1000}), one_call(LITTLE_CACHED)
    ),
    "MLflow 3.11 on Bedrock's converse": Sample(
        mlflow_claude(
            {
                "usage": {
                    "inputTokens": 800,
                    "outputTokens": 50,
                    "totalTokens": 1050,
                    "cacheReadInputTokens": 150,
                    "cacheWriteInputTokens": 50,
                }
            },
            "bedrock",
            input_tokens=800,
            total_tokens=1050,
        ),
        one_call(LITTLE_CACHED),
    ),
    "MLflow on Bedrock's invoke_model": Sample(
        mlflow_claude({"body": CLAUDES_REPLY}, "bedrock", input_tokens=800), one_call(LITTLE_CACHED)
    ),
    "MLflow 3.9 on LangChain": Sample(
        mlflow_claude({"llm_output": CLAUDES_REPLY}, "langchain", input_tokens=1000), one_call(LITTLE_CACHED)
    ),
    "MLflow 3.10 on LangChain's stream": Sample(
        mlflow_claude(None, "langchain", **CLAUDES_USAGE | {"input_tokens": 1000}), one_call(LITTLE_CACHED)
    ),
    "MLflow's one-hour cache, for which there is no rate": Sample(
        mlflow_claude(None, "langchain", **CLAUDES_USAGE, cache_creation_input_tokens_above_1hr=50),
        {"calls": 1, "unpriced_calls": 1},
    ),
    "MLflow with no reply, and no count of Claude's cache": Sample(
        mlflow_claude(input_tokens=1000), one_call(PLAIN), warns=("uncertain_cache",)
    ),
    "MLflow with no reply, and Claude's cache inside or outside": Sample(
        mlflow_claude(**CLAUDES_USAGE), {"calls": 1}, warns=("uncertain_cache",)
    ),
    "MLflow's own counts, above those of a stream's first event": Sample(
        mlflow_claude({"usage": {"input_tokens": 1000, "output_tokens": 1}}, input_tokens=1000),
        one_call(PLAIN),
    ),
    "MLflow's answer that has a model and a usage of its own": Sample(
        mlflow_claude({"model": "claude-wren", "usage": "daily"}, model=None, input_tokens=1000),
        {"calls": 1, "unpriced_calls": 1},
    ),
    "MLflow's function that returns a reply": Sample(
        [span(mlflow("UNKNOWN") | {"mlflow.spanOutputs": json.dumps(CLAUDES_REPLY)})], {"calls": 0}
    ),
    "Spring AI": Sample(
        [span({"gen_ai.operation.name": "framework"}), span(CHAT | standard("1000", "50"), 0)],
        one_call(PLAIN),
    ),
    "Spring AI, with a tool": Sample(
        [
            span(CALL),
            span({"gen_ai.operation.name": "framework", "spring.ai.tool.definition.name": "clock"}, 0),
        ],
        one_call(PLAIN),
        warns=("running_totals",),
    ),
    "Anthropic, a tier with no price": Sample(
        [span(CALL | {"anthropic.response.service_tier": "priority"})], UNPRICED
    ),
    "Anthropic, a compaction": Sample(
        [span(CALL | {"anthropic.usage.compaction.input_tokens": 9000})], UNPRICED
    ),
    "Anthropic, counting tokens": Sample(
        [span(MODEL | {"anthropic.message.count_tokens.input_tokens": 9})], NOTHING
    ),
    "LiveKit, cached audio": Sample(
        [
            span(
                {"gen_ai.request.model": "gpt-realtime"}
                | standard(
                    1500, 0, input_audio_tokens=400, input_cached_audio_tokens=600, input_cached_tokens=600
                )
            )
        ],
        {"calls": 1, "spend_usd": (500 * 4 + 400 * 32 + 600 * 0.4) / 10**6},
    ),
    "Anthropic, the standard tier": Sample(
        [span(CALL | {"anthropic.response.service_tier": "standard"})], one_call(PLAIN)
    ),
    "Vercel AI 5, a stream of Claude": Sample(
        [
            span(
                VERCEL
                | standard(300, 50)
                | {
                    "ai.usage.cachedInputTokens": 600,
                    "ai.usage.totalTokens": 350,
                    "ai.response.providerMetadata": json.dumps({"anthropic": {"usage": ANTHROPIC_USAGE}}),
                }
            )
        ],
        one_call(READ_AND_WRITTEN),
    ),
    "Vercel AI 5, Gemini's thinking": Sample(
        [
            span(
                VERCEL
                | standard(1000, 30)
                | {
                    "ai.response.providerMetadata": json.dumps(
                        {
                            "google": {
                                "usageMetadata": {
                                    "promptTokenCount": 1000,
                                    "candidatesTokenCount": 30,
                                    "thoughtsTokenCount": 20,
                                }
                            }
                        }
                    )
                }
            )
        ],
        one_call(PLAIN),
    ),
    "Vercel AI, a tier with no price": Sample(
        [span(VERCEL | standard() | {"ai.response.providerMetadata": '{"openai":{"serviceTier":"flex"}}'})],
        UNPRICED,
    ),
    "Vercel AI 4, Bedrock": Sample(
        [
            span(
                bedrock(
                    {"usage": {"cacheReadInputTokens": 200, "cacheWriteInputTokens": 100}},
                    promptTokens=700,
                    completionTokens=50,
                )
            )
        ],
        one_call((700 + 200 * 0.1 + 100 * 2 + 500) / 10**6),
    ),
    "Vercel AI 4, Anthropic": Sample(
        [
            span(
                VERCEL
                | standard(300, 50)
                | {
                    "ai.response.providerMetadata": json.dumps(
                        {"anthropic": {"cacheCreationInputTokens": 100, "cacheReadInputTokens": 600}}
                    )
                }
            )
        ],
        one_call(READ_AND_WRITTEN),
    ),
    "Vercel AI 4, OpenAI": Sample(
        [
            span(
                VERCEL
                | standard()
                | {
                    "ai.model.provider": "openai.chat",
                    "ai.response.providerMetadata": '{"openai":{"cachedPromptTokens":600}}',
                }
            )
        ],
        one_call(READ),
    ),
    "Vercel AI 5, a stream of Bedrock": Sample(
        [span(bedrock(WRITTEN, inputTokens=300, outputTokens=50, totalTokens=350, cachedInputTokens=600))],
        one_call(READ_AND_WRITTEN),
    ),
    "Vercel AI 5, a stream of Bedrock with a small cache": Sample(
        [span(bedrock({}, inputTokens=800, outputTokens=50, totalTokens=850, cachedInputTokens=200))],
        one_call((800 + 200 * 0.1 + 500) / 10**6),
        warns=("uncertain_cache",),
    ),
    "Vercel AI 5, a stream of Bedrock with no cache": Sample(
        [span(bedrock({}, inputTokens=1000, outputTokens=50, totalTokens=1050, cachedInputTokens=0))],
        one_call(PLAIN),
    ),
    "Vercel AI 5, Bedrock's writes without its reads": Sample(
        [
            span(
                bedrock(WRITTEN, 5, promptTokens=900, completionTokens=50)
                | {"ai.operationId": "ai.generateText"}
            ),
            span(bedrock(WRITTEN, 5, promptTokens=900, completionTokens=50), 0),
        ],
        one_call((900 + 100 * 2 + 500) / 10**6),
        warns=("uncertain_cache",),
    ),
    "Vercel AI 6, Bedrock's writes without its reads": Sample(
        [span(bedrock(WRITTEN, 6, promptTokens=1000, completionTokens=50))],
        one_call((900 + 100 * 2 + 500) / 10**6),
        warns=("uncertain_cache",),
    ),
    "Vercel AI 6, Bedrock": Sample([span(bedrock(WRITTEN, **ALL_PARTS))], one_call(READ_AND_WRITTEN)),
    "Vercel AI 6, Bedrock's writes for an hour": Sample(
        [span(bedrock({"usage": {"cacheDetails": [{"inputTokens": 100, "ttl": "1h"}]}}, **ALL_PARTS))],
        UNPRICED,
    ),
    "Vercel AI 6, Bedrock's tier": Sample(
        [span(bedrock({"serviceTier": {"type": "priority"}}, **ALL_PARTS))], UNPRICED
    ),
    "Vercel AI 5, Bedrock at the bundled prices": Sample(
        [
            span(
                bedrock(
                    {"usage": {"cacheWriteInputTokens": written}},
                    model=SONNET,
                    inputTokens=input,
                    outputTokens=100,
                    totalTokens=input + 100,
                    cachedInputTokens=read,
                )
            )
            for input, written, read in ((50, 20_000, 0), (10, 0, 20_000))
        ],
        {"calls": 2, "input_tokens": 40_060, "spend_usd": 0.08418},
    ),
    "Vercel AI 5, OpenAI with no cached count": Sample(
        [span(VERCEL | standard(1024) | {"ai.model.provider": "openai.responses"})],
        one_call(0.001524, input_tokens=1024),
        "ai",
        warns=("uncertain_cache",),
    ),
    "Vercel AI 5, OpenAI and too short to be cached": Sample(
        [span(VERCEL | standard() | {"ai.model.provider": "openai.responses"})], one_call(PLAIN), "ai"
    ),
    "OpenLIT, a stream with no usage": Sample([span(OPENLIT)], one_call(PLAIN), warns=("estimated_usage",)),
    "OpenLIT, a stream with usage": Sample(
        [span(OPENLIT | standard(cache_read__input_tokens=0))], one_call(PLAIN)
    ),
    "OpenLIT, no stream": Sample([span(OPENLIT | {"gen_ai.request.stream": False})], one_call(PLAIN)),
    "OpenLIT, a provider whose streams have usage": Sample(
        [span(OPENLIT | {"gen_ai.provider.name": "groq"})], one_call(PLAIN)
    ),
    "LiteLLM, a stream with no usage": Sample([span(LITELLM)], one_call(PLAIN), warns=("estimated_usage",)),
    "LiteLLM, a stream with usage": Sample(
        [span(LITELLM | {"metadata.usage_object": "{'prompt_tokens_details': {'cached_tokens': 0}}"})],
        one_call(PLAIN),
    ),
    "a stream of a library that never estimates": Sample(
        [span(STREAM | {"gen_ai.request.stream": True})], one_call(PLAIN)
    ),
    "an event that repeats its call's counts": Sample([span(CALL, events=[standard()])], one_call(PLAIN)),
    "ordinary events": Sample(
        [span({}, events=[{"exception.message": 'no "input_tokens": 9'}, {"max_output_tokens": 9}, {}])],
        NOTHING,
    ),
    "a total in place of the output": Sample(
        [span(CHAT | {"gen_ai.usage.input_tokens": 1000, "gen_ai.usage.total_tokens": 1050})], one_call(PLAIN)
    ),
    "OpenInference, a decision": Sample(
        [
            span(
                {
                    "openinference.span.kind": "DECISION",
                    "decision.model_name": "wren",
                    "decision.token_count.input": 1000,
                }
            )
        ],
        one_call(0.001, output_tokens=0),
    ),
    "OpenInference, evaluations on a call": Sample(
        [
            span(
                CALL
                | feedback("evaluations.0.evaluation", "exact", score=1)
                | feedback("evaluations.1.evaluation", "true to source", label="hallucinated", score=1)
            )
        ],
        one_call(PLAIN),
        headline={"decisions": 1, "correct": 0},
    ),
    "OpenInference, an opinion": Sample(
        [span(CALL | feedback("annotations.0.annotation", "tone", label="pass", annotator_kind="LLM"))],
        one_call(PLAIN),
        headline={"decisions": 0},
    ),
    "OpenInference, an evaluator's link": Sample(
        [
            span(CALL),
            span(EVALUATOR | feedback("evaluations.0.evaluation", "exact", score=1), link=0, trace=1),
            span(CALL, 1, trace=1),
        ],
        {"calls": 2, "grader_usd": PLAIN},
        headline={"decisions": 1, "correct": 1, "spend_usd": PLAIN},
    ),
    "OpenInference, a link from a trace with no call": Sample(
        [span(CALL), span(feedback("annotations.0.annotation", "exact", score=1), link=0, trace=1)],
        one_call(PLAIN),
        headline={"decisions": 1, "correct": 1},
    ),
    "OpenInference, about a trace": Sample(
        [
            span(AGENT),
            span(CALL, 0),
            span(CALL | feedback("trace.evaluations.0.evaluation", "exact", score=1), 0),
        ],
        {"calls": 2},
        headline={"decisions": 1, "spend_usd": 2 * PLAIN},
    ),
    "OpenInference, about a session": Sample(
        [
            span(CALL | {"session.id": "s7"}),
            span(
                CALL | {"session.id": "s7"} | feedback("session.evaluations.0.evaluation", "exact", score=1),
                trace=1,
            ),
        ],
        {"calls": 2},
        headline={"decisions": 1, "spend_usd": 2 * PLAIN},
    ),
    "ordinary spans and logs": Sample(
        [
            span(
                {
                    "http.request.method": "POST",
                    "http.response.status_code": 200,
                    "http.request.body.size": 512,
                    "request_id": "r1",
                    "model": "Order",
                }
            ),
            span(
                {
                    "db.system": "postgresql",
                    "db.response.returned_rows": 3,
                    "db.query.cost": 1.5,
                    "ratelimit.remaining_tokens": 9,
                    "cache.tokens.limit": 5,
                },
                0,
            ),
            span(
                {
                    "gen_ai.request.max_output_tokens": 100,
                    "oauth.token_count": 2,
                    "process.memory.usage": 7,
                    "credit.score": 700,
                },
                0,
            ),
            log({"order.total": 12.5, "speed": 3}, 0),
        ],
        NOTHING,
    ),
}
# Each with the names that are reported.
UNREAD = {
    "a span's counts": (
        span({"acme.prompt_tokens": 9, "acme.completionTokens": "4"}),
        "acme.completionTokens, acme.prompt_tokens",
    ),
    "a span's object": (span({"acme.token_usage": '{"in": 9}'}), "acme.token_usage"),
    "a span's score": (span({"eval.tone.score": 0.5}), "eval.tone.score"),
    "a count alone": (span({"input_tokens": 9}), "input_tokens"),
    "a cost alone": (span({"cost_usd": 0.5}), "cost_usd"),
    "an event's counts": (
        span({}, events=[CALL, CALL]),
        "gen_ai.usage.input_tokens, gen_ai.usage.output_tokens",
    ),
    "an event's own names": (
        span({"acme.prompt_tokens": 9}, events=[{"llm.token_count.prompt": "9"}, {"judge.score": 0.5}]),
        "acme.prompt_tokens, judge.score, llm.token_count.prompt",
    ),
    "a log's counts": (log({"tokens.input": 9, "llm.cost": 0.5}), "llm.cost, tokens.input"),
    "a log's score": (log({"feedback.rating": 4}), "feedback.rating"),
    "a log with no model": (log(standard()), "gen_ai.usage.input_tokens"),
}
SAMPLES |= {name: Sample([record], NOTHING, warns=("unread_usage",)) for name, (record, _) in UNREAD.items()}

# Each is beneath a run that fails, so that its name shows in a candidate's path.
TOOLS = {
    "Langfuse's tool": {"langfuse.observation.type": "tool"},
    "MLflow's tool": mlflow("TOOL"),
    "LiveKit's tool": {"lk.function_tool.name": "look_up"},
    "Claude Code's tool": {"span.type": "tool", "tool_name": "look_up"},
}
SAMPLES |= {
    name: Sample(
        [span(AGENT | feedback("evaluations.0.evaluation", name, score=0)), span(CALL, 0), span(tool, 0)],
        one_call(PLAIN),
    )
    for name, tool in TOOLS.items()
}


def send(to):
    traces, logs = [], []
    for number, (name, sample) in enumerate(SAMPLES.items(), 1):
        resource, scope = {"attributes": pairs({"service.name": name})}, {"name": sample.scope}
        ids = [
            {"traceId": f"{number:030x}{its.trace:02x}", "spanId": f"{index + 1:016x}"}
            for index, its in enumerate(sample.records)
        ]
        for index, record in enumerate(sample.records):
            above = {} if record.under is None else ids[record.under]
            start, stated = MONDAY_NOON + index * 10**6, {"attributes": pairs(record.attributes)}
            if record.is_log:
                stated |= above | {"timeUnixNano": start + 10**9}
                logs.append({"resource": resource, "scopeLogs": [{"scope": scope, "logRecords": [stated]}]})
                continue
            stated |= ids[index] | {
                "name": "look_up",
                "parentSpanId": above.get("spanId", ""),
                "startTimeUnixNano": start,
                "endTimeUnixNano": MONDAY_NOON + 10**9 - index,
                "events": [{"name": "noted", "attributes": pairs(its)} for its in record.events],
                "links": [] if record.link is None else [ids[record.link]],
            }
            traces.append({"resource": resource, "scopeSpans": [{"scope": scope, "spans": [stated]}]})
    to.send("traces", json.dumps({"resourceSpans": traces}).encode(), JSON)
    to.send("logs", json.dumps({"resourceLogs": logs}).encode(), JSON)


def check_sample(service, name):
    sample, filters = SAMPLES[name], {"service": name}
    check(service, "spend", filters, **sample.spend)
    if sample.headline:
        check(service, "headline", filters, **sample.headline)
    assert service.warnings("spend", **filters).keys() & NOTICES.keys() == set(sample.warns)
