"""Every attribute name that we read. To read a new library, add its names here, and a test.

Within a field, the first name that a record has wins. A change here recounts history by itself.
"""

from typing import NamedTuple, TypeAlias


class Within(NamedTuple):
    """A value inside an attribute's text.

    `sql` extracts it, with `{}` standing for the attribute, so that prompts stay in the raw tables.
    """

    attribute: str
    sql: str


class Beside(NamedTuple):
    """A generic attribute name, which is read only if the record also has one of `others`."""

    attribute: str
    others: tuple[str, ...]


Name: TypeAlias = str | Within | Beside


# The words that usage objects are written in.
USAGE_WORDS = (
    "input|output|prompt|completion|candidate|thought|tool|use|total|token|count|cached?|content|creation|read"
    "|write|ephemeral|above|5m|1hr?|detail|reasoning|thinking|audio|image|video|text|document|modality|citation"
    "|num|search|queries|web|server|request|priority|flex|cost|ttl|s|_"
)
_ALL_BUT_USAGE = (
    r'(?i)("(?:service_?tier|speed)":"\w{1,20}")'
    rf'|(")(?:((?:{USAGE_WORDS})*")|(?:[^"\\]|\\.)*("))'
    r"|[:,\[]-?\d{13,}"
)


def _usage_in(attribute: str, sql: str = "JSONExtractRaw({})") -> Within:
    """Reads a usage object, which `sql` gives as JSON. It outlasts content, so other text is blanked."""
    return Within(attribute, rf"replaceRegexpAll({sql}, $re${_ALL_BUT_USAGE}$re$, '\\1\\2\\3\\4')")


def _bare(attribute: str) -> Beside:
    return Beside(attribute, ("input_tokens",))


def _of_a_cli(attribute: str) -> Beside:
    """Makes a name that is read only in the log records of Codex and Gemini CLI."""
    return Beside(attribute, ("input_token_count",))


def _in_usage_repr(name: str) -> Within:
    return Within("metadata.usage_object", f"extract({{}}, '[\\'\"]{name}[\\'\"]: *([0-9]+)')")


def _in_metadata(pattern: str) -> Within:
    """Reads a value from the provider's metadata, as the Vercel AI SDK records it."""
    return Within("ai.response.providerMetadata", f"extract({{}}, '{pattern}')")


# The id is read only from a provider's or LangChain's whole reply: a model's JSON answer may have an `id`
# too.
_ID_IN_REPLY = Within(
    "output.value",
    """multiIf(
        startsWith({}, '{"generations"'),
        JSONExtractString({}, 'generations', 1, 1, 'message', 'kwargs', 'response_metadata', 'id'),
        JSONHas({}, 'model') AND (JSONHas({}, 'choices') OR JSONHas({}, 'usage')),
        JSONExtractString({}, 'id'),
        '')""",
)

# A span with one of these values is named after its tool. That name is read as the attribute `SPAN_NAME`.
NAMED_AFTER_TOOL = {"langfuse.observation.type": "tool", "mlflow.spanType": '"TOOL"'}
SPAN_NAME = "span#name"

FIELDS: dict[str, tuple[Name, ...]] = {
    # Calls
    "operation": ("gen_ai.operation.name", "llm.request.type"),
    "span_kind": (
        "openinference.span.kind",
        "ai.operationId",
        "langfuse.observation.type",
        "langsmith.span.kind",
        "mlflow.spanType",
        Beside("span.type", ("tool_name", "gen_ai.system")),
    ),
    "agent_name": (
        "gen_ai.agent.name",
        "agent_name",
        "agent.name",
        Within("langfuse.observation.metadata.lc_agent_name", "JSONExtractString({})"),
        "langsmith.metadata.lc_agent_name",
    ),
    "provider": (
        "gen_ai.provider.name",
        "gen_ai.system",
        "llm.provider",
        "llm.system",
        "llm.vendor",
        "ai.model.provider",
        "decision.provider",
        "mlflow.llm.provider",
        "langfuse.observation.metadata.ls_provider",
    ),
    "request_model": (
        "gen_ai.request.model",
        "llm.request.model",
        "llm.request.model_name",
        Within("llm.invocation_parameters", "JSONExtractString({}, 'model')"),
        Within("embedding.invocation_parameters", "JSONExtractString({}, 'model')"),
        "ai.model.id",
        "langfuse.observation.model.name",
        "decision.request.model_name",
        "mlflow.llm.model",
        Beside("model", ("input_tokens", "input_token_count", "mlflow.spanType")),
    ),
    "response_model": (
        "gen_ai.response.model",
        "llm.response.model",
        "llm.response.model_name",
        "llm.model_name",
        "embedding.model_name",
        "ai.response.model",
        "decision.response.model_name",
        "decision.model_name",
        # Before 3.10, MLflow names Claude's model only in the reply. A function's output may have one too.
        Within(
            "mlflow.spanOutputs",
            "if(JSONHas({}, 'usage', 'input_tokens') OR JSONHas({}, 'usage', 'prompt_tokens'),"
            " extract(JSONExtractString({}, 'model'), '^[A-Za-z0-9_.:/@-]+$'), '')",
        ),
    ),
    "response_id": (
        "gen_ai.response.id",
        "ai.response.id",
        _ID_IN_REPLY,
        Beside("request_id", ("cache_creation_tokens",)),
    ),
    "input_tokens": (
        "gen_ai.usage.input_tokens",
        "gen_ai.usage.prompt_tokens",
        "llm.token_count.prompt",
        "llm.usage.prompt_tokens",
        "ai.usage.inputTokens",
        "ai.usage.promptTokens",
        "ai.usage.tokens",
        "decision.token_count.input",
        Beside("input_tokens", ("output_tokens",)),
        Beside("input_token_count", ("output_token_count",)),
    ),
    "output_tokens": (
        "gen_ai.usage.output_tokens",
        "gen_ai.usage.completion_tokens",
        "llm.token_count.completion",
        "llm.usage.completion_tokens",
        "ai.usage.outputTokens",
        "ai.usage.completionTokens",
        "decision.token_count.output",
        _bare("output_tokens"),
        _of_a_cli("output_token_count"),
    ),
    "total_tokens": (
        "gen_ai.usage.total_tokens",
        "llm.token_count.total",
        "llm.usage.total_tokens",
        "ai.usage.totalTokens",
        _of_a_cli("total_token_count"),
    ),
    # Gemini's input count leaves out the tokens from its own tools. Codex uses the same name for its total.
    "tool_use_tokens": (Beside("tool_token_count", ("thoughts_token_count",)),),
    "cache_read_tokens": (
        "gen_ai.usage.cache_read.input_tokens",
        "gen_ai.usage.cache_read_input_tokens",
        "gen_ai.usage.input_tokens.cached",
        "gen_ai.usage.details.cache_read_tokens",
        "gen_ai.usage.details.cache_read_input_tokens",
        "gen_ai.usage.details.cached_tokens",
        "gen_ai.usage.details.cached_content_tokens",
        "llm.token_count.prompt_details.cache_read",
        "ai.usage.inputTokenDetails.cacheReadTokens",
        "ai.usage.cachedInputTokens",
        _in_metadata('"(?:cacheReadInput|cachedPrompt|promptCacheHit)Tokens": ?([0-9]+)'),
        "gen_ai.usage.input_cached_tokens",
        _in_usage_repr("cached_tokens"),
        Within("lk.llm_metrics", """extract({}, '"prompt_cached_tokens": *([0-9]+)')"""),
        _bare("cache_read_tokens"),
        _of_a_cli("cached_token_count"),
        _of_a_cli("cached_content_token_count"),
    ),
    "cache_write_tokens": (
        "gen_ai.usage.cache_write.input_tokens",
        "gen_ai.usage.cache_creation.input_tokens",
        "gen_ai.usage.cache_write_input_tokens",
        "gen_ai.usage.cache_creation_input_tokens",
        "gen_ai.usage.input_tokens.cache_write",
        "gen_ai.usage.details.cache_write_tokens",
        "gen_ai.usage.details.cache_creation_input_tokens",
        "llm.token_count.prompt_details.cache_write",
        "ai.usage.inputTokenDetails.cacheWriteTokens",
        _in_usage_repr("cache_creation_input_tokens"),
        _in_metadata('"cache(?:Creation|Write)InputTokens": ?([0-9]+)'),
        _bare("cache_creation_tokens"),
        _of_a_cli("cache_write_token_count"),
    ),
    "cache_write_1h_tokens": (
        "gen_ai.usage.details.cache_write_1h_tokens",
        "anthropic.usage.cache_creation.ephemeral_1h_input_tokens",
        _in_metadata('"inputTokens": ?([0-9]+), ?"ttl": ?"1h"'),
        Within("mlflow.chat.tokenUsage", """extract({}, '_above_1hr": ?([1-9][0-9]*)')"""),
    ),
    "output_reasoning_tokens": (
        "gen_ai.usage.reasoning.output_tokens",
        "gen_ai.usage.reasoning_tokens",
        "gen_ai.usage.details.reasoning_tokens",
        "gen_ai.usage.details.thoughts_tokens",
        "llm.token_count.completion_details.reasoning",
        "ai.usage.outputTokenDetails.reasoningTokens",
        "ai.usage.reasoningTokens",
        "gen_ai.usage.output_tokens.reasoning",
        "gen_ai.usage.experimental.reasoning_tokens",
        _of_a_cli("reasoning_token_count"),
        _of_a_cli("thoughts_token_count"),
    ),
    "input_audio_tokens": (
        "gen_ai.usage.details.input_audio_tokens",
        "gen_ai.usage.input_audio_tokens",
        "llm.token_count.prompt_details.audio",
    ),
    "output_audio_tokens": (
        "gen_ai.usage.details.output_audio_tokens",
        "gen_ai.usage.output_audio_tokens",
        "llm.token_count.completion_details.audio",
    ),
    "cache_audio_read_tokens": (
        "gen_ai.usage.details.cache_audio_read_tokens",
        "gen_ai.usage.input_cached_audio_tokens",
    ),
    "input_image_tokens": ("gen_ai.usage.details.input_image_tokens",),
    "output_image_tokens": ("gen_ai.usage.details.output_image_tokens",),
    "cache_image_read_tokens": ("gen_ai.usage.details.cache_image_read_tokens",),
    "input_video_tokens": ("gen_ai.usage.details.input_video_tokens",),
    "output_video_tokens": ("gen_ai.usage.details.output_video_tokens",),
    "output_citation_tokens": ("gen_ai.usage.details.output_citation_tokens",),
    "web_searches": ("gen_ai.usage.details.web_searches",),
    "storage_searches": ("gen_ai.usage.details.storage_searches",),
    # Compaction tokens are billed on top of the call's own, and their cached share is not stated.
    "unpriceable_tokens": ("anthropic.usage.compaction.input_tokens",),
    "usage_object": (
        _usage_in("langfuse.observation.usage_details"),
        _usage_in("langsmith.metadata.usage_metadata"),
        _usage_in("mlflow.chat.tokenUsage"),
        _usage_in(
            "ai.response.providerMetadata",
            "JSONExtractRaw({}, 'anthropic', 'usage') || JSONExtractRaw({}, 'google', 'usageMetadata')",
        ),
    ),
    # The usage in a provider's reply is read only on an inference span, to add to what that states.
    "reply_usage": (
        _usage_in("output.value", "if(JSONHas({}, 'model'), JSONExtractRaw({}, 'usage'), '')"),
        # MLflow keeps the reply of a provider, of Bedrock's `invoke_model`, or of LangChain.
        _usage_in(
            "mlflow.spanOutputs",
            "JSONExtractRaw({}, if(JSONHas({}, 'body'), 'body', 'llm_output'), 'usage')"
            " || JSONExtractRaw({}, 'usage')",
        ),
    ),
    "message_format": ("mlflow.message.format",),
    # The tier that served a call comes before the one that was asked for.
    "tier": (
        "truecount.service_tier",
        "openai.response.service_tier",
        "gen_ai.openai.response.service_tier",
        "anthropic.response.service_tier",
        _in_metadata('"serviceTier": *(?:[{]"type": *)?"([a-z_]{1,20})"'),
        "openai.request.service_tier",
        "gen_ai.openai.request.service_tier",
        _of_a_cli("service_tier"),
    ),
    "speed": (_bare("speed"),),
    "stated_cost": ("augmentloop.cost.usd",),
    "reported_cost": (
        "gen_ai.usage.cost.amount",
        "gen_ai.usage.cost",
        "operation.cost",
        "gen_ai.cost.total_cost",
        "litellm.cost.total",
        "llm.cost.total",
        "gen_ai.usage.total_cost",
        _bare("cost_usd"),
    ),
    "cost_object": (_usage_in("langfuse.observation.cost_details"),),
    "currency": ("gen_ai.usage.cost.currency",),
    # Codex's spans repeat its log records' counts, without the model.
    "repeats_a_log": ("codex.usage.total_tokens", "codex.usage.reasoning_output_tokens"),
    "sdk_version": (Within("ai.request.headers.user-agent", "extract({}, '(?:^| )ai/([0-9]{1,3})[.]')"),),
    # These names identify OpenLIT and LiteLLM, which estimate the tokens of a stream that states none.
    "estimator": ("gen_ai.client.token.usage", "litellm.call_id"),
    "streamed": (
        "gen_ai.request.stream",
        "gen_ai.request.is_stream",
        "llm.is_streaming",
        "litellm.request.streaming",
    ),
    # The span's error is an outage or a cancellation, and no fault of the agent's.
    "cut_off": ("truecount.cut_off",),
    # An import names the service whose traces may have this call too.
    "traced_service": ("truecount.traced.service",),
    # Tool calls
    "tool": (
        "gen_ai.tool.name",
        "tool.name",
        "ai.toolCall.name",
        "lk.function_tool.name",
        "spring.ai.tool.definition.name",
        Beside("tool_name", ("span.type",)),
        SPAN_NAME,
    ),
    "tool_call_id": ("gen_ai.tool.call.id", "ai.toolCall.id"),
    # Costs that add to the calls
    "added_cost": ("truecount.cost.usd",),
    "cost_kind": ("truecount.cost.kind",),
    "cost_name": ("truecount.cost.name",),
    # Grades
    "evaluation": ("gen_ai.evaluation.name",),
    "value": ("gen_ai.evaluation.score.value",),
    "label": ("gen_ai.evaluation.score.label",),
    "passed": (
        "truecount.grade.outcome",
        "gen_ai.evaluation.test_pass",
    ),
    "direction": ("truecount.grade.direction",),
    "explanation": ("gen_ai.evaluation.explanation",),
    "error": ("error.type",),
    "source": ("augmentloop.grade.source",),
    "evaluator_type": ("gen_ai.evaluation.evaluator.type", "opensearch.gen_ai.evaluation.evaluator.type"),
    "reason": ("augmentloop.grade.reason",),
    "scope": ("truecount.grade.scope",),
    "key": ("truecount.key",),
    "key_service": ("truecount.grade.service",),
    "is_grader": ("truecount.grader",),
    "grader": (
        "truecount.grader.id",
        "gen_ai.evaluation.evaluator.id",
        "opensearch.gen_ai.evaluation.evaluator.name",
    ),
    "grader_revision": (
        "truecount.revision.grader",
        "gen_ai.evaluation.evaluator.version",
        "opensearch.gen_ai.evaluation.evaluator.version",
    ),
    "grader_cost": ("truecount.grader.cost.usd",),
    # The service sets these on its SQL graders' grades.
    "sequence": ("truecount.grade.sequence",),
    "state": ("truecount.grade.state",),
    "retired": ("truecount.grade.retired",),
    # Description
    "decision_type": ("augmentloop.decision.type",),
    "difficulty": ("augmentloop.decision.difficulty",),
    "case": ("truecount.case.id",),
    "trial": ("truecount.trial",),
    "conversation": (
        "gen_ai.conversation.id",
        "session.id",
        "langfuse.session.id",
        "langsmith.metadata.thread_id",
        "langsmith.metadata.session_id",
        "gcp.vertex.agent.session_id",
        "spring.ai.chat.client.conversation.id",
        _of_a_cli("conversation.id"),
    ),
    "run": ("truecount.run.id",),
    "layer": ("truecount.layer",),
    "agent_revision": ("truecount.revision.agent",),
    "environment_revision": ("truecount.revision.environment",),
    "simulator_revision": ("truecount.revision.simulator",),
    "deployment": ("deployment.environment.name", "langfuse.environment"),
    # What was lost or changed on the way here
    "dropped_records": ("truecount.dropped.records",),
    "dropped_attributes": ("truecount.dropped.attributes",),
    "altered": ("truecount.altered",),
    "unread": ("truecount.unread",),
}
LABEL_PREFIX = "truecount.label."
# OpenInference lists grades among a span's attributes. The pattern captures a grade, its scope and a field.
FEEDBACK = (
    r"^((?:(trace|session)[.])?(?:evalu|annot)ations[.][0-9]{1,4})"
    r"[.](?:evalu|annot)ation[.](name|score|label|annotator_kind)$"
)
FEEDBACK_FIELDS = {
    "name": "evaluation",
    "score": "value",
    "label": "label",
    "annotator_kind": "evaluator_type",
}
# MLflow writes every value as JSON, so on a span with this attribute all text is in quotes.
QUOTING = "mlflow.spanType"

# These names are read only from a resource, as OpenLIT stamps `deployment.environment=default` on every span.
RESOURCE_FIELDS: dict[str, tuple[str, ...]] = {
    "service": ("service.name",),
    "agent_revision": ("service.version",),
    "deployment": ("deployment.environment",),
}

# Values of `operation` or `span_kind`, in lower case.
INFERENCE = frozenset(
    {
        "chat",
        "text_completion",
        "generate_content",
        "embeddings",
        "completion",
        "llm",
        "generation",
        "embedding",
        "chat_model",
        "llm_request",
        "decision",
        # LiteLLM names the function that was called.
        "acompletion",
        "atext_completion",
        "aembedding",
        "responses",
        "aresponses",
        "anthropic_messages",
        # The Vercel AI SDK's requests to a provider.
        "ai.generatetext.dogenerate",
        "ai.streamtext.dostream",
        "ai.generateobject.dogenerate",
        "ai.streamobject.dostream",
        "ai.embed.doembed",
        "ai.embedmany.doembed",
    }
)
AGENT = frozenset({"invoke_agent", "invoke_workflow", "agent", "chain"})
TOOL = frozenset({"execute_tool", "tool", "ai.toolcall"})
# LangSmith gives spans of these kinds the operation `chat` or `embeddings`, though they ask no model.
NO_CALL = frozenset({"prompt", "retriever"})
EVALUATOR = frozenset({"evaluator"})
EMBEDDING = frozenset({"embeddings", "embedding", "aembedding", "ai.embed.doembed", "ai.embedmany.doembed"})
SDK_SCOPE = "truecount"

# Gemini CLI logs each call, and repeats it under the standard names without the thinking and the cache.
REPEATING_SCOPES = frozenset({"gemini-cli"})
# The operation of Spring AI 1.x's tool spans. Each call after such a span states the sum of the calls so far.
RUNNING_TOTALS = "framework"

# These names show that a count is not included in the input or the output that it is part of (R9). For the
# cache, that holds only on the models in `CACHE_OUTSIDE_FOR`.
OUTSIDE = {
    "gen_ai.usage.cache_read_input_tokens": "cache",
    "gen_ai.usage.cache_creation_input_tokens": "cache",
    "gen_ai.usage.cache_write_input_tokens": "cache",
    "input_tokens": "cache",
    "gen_ai.usage.experimental.reasoning_tokens": "reasoning",
    "thoughts_token_count": "reasoning",
    "gen_ai.usage.input_cached_audio_tokens": "cached_audio",
}
CACHE_OUTSIDE_FOR = "claude|anthropic|bedrock|amazon[.]"
# The Vercel AI SDK's names for cached tokens, which do not tell whether the input count includes them.
READS_IN_METADATA = "ai.response.providerMetadata#cache_read_tokens"
CACHE_EITHER_WAY = frozenset(
    {"ai.usage.cachedInputTokens", READS_IN_METADATA, "ai.response.providerMetadata#cache_write_tokens"}
)
# These providers always state a count of cached tokens. It is 0 for an input shorter than `SHORTEST_CACHED`.
ALWAYS_STATES_CACHE = "(?i)(openai|azure|azure.ai.openai)([.](chat|responses))?$"
SHORTEST_CACHED = 1024
# These instrumentations drop the cached count: OpenTelemetry's `openai-v2`, and the Vercel AI SDK's version
# 5.
CACHE_DROPPING_SCOPES = frozenset({"opentelemetry.instrumentation.openai_v2", "ai"})

# Names that look like usage or a score. A number or a JSON object under one that is not read is reported.
UNREAD = (
    r"(?i)^[\w.-]{0,80}("
    r"(input|output|prompt|completion|total|cached?|reasoning)[._]?(tokens?|token_?count)(_count)?"
    r"|tokens?[._](in|out|input|output|prompt|completion|total|used|usage)|token_?usage"
    r"|(llm|ai|model|chat)[._]([\w.]+[._])?(usage|cost)([._]?usd)?|cost_?usd"
    r"|(eval\w*|feedback|judge|grade|grader)[._]([\w.]+[._])?(score|rating)"
    r")$"
)
NOT_USAGE = r"(?i)max|limit|budget|remaining|estimate|per[._]|time|window|aggregated|count_tokens"

# Pydantic Evals runs its judges as agents, beneath the run that they judge.
JUDGE_AGENTS = frozenset(
    {
        "judge_output",
        "judge_input_output",
        "judge_output_expected",
        "judge_input_output_expected",
        "judge_without_text",
        "judge_questions",
        "judge_g_eval",
    }
)
CHECKER_TYPES = frozenset({"deterministic", "code"})
LOWER_IS_BETTER = frozenset({"minimize", "minimise", "lower", "lower_is_better"})

# A value that was extracted from another attribute's text is kept under a made-up name, ATTRIBUTE#FIELD.
DUG_OUT = {
    f"{name.attribute}#{field}": name
    for field, names in FIELDS.items()
    for name in names
    if isinstance(name, Within)
}
