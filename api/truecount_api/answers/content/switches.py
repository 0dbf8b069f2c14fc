"""What makes each library record its prompts, answers and tool calls."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from truecount_queries.reports.loop.content import Span


class Switch(NamedTuple):
    library: str
    sign: str  # a pattern for how its scope, its events or its attributes' names begin
    how: str


_CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"
# The first that fits a span is its library.
SWITCHES = (
    Switch(
        "OpenInference's OpenAI Agents",
        r"openinference\.instrumentation\.openai_agents",
        "set OPENAI_AGENTS_TRACE_INCLUDE_SENSITIVE_DATA=true, and unset OPENINFERENCE_HIDE_INPUTS,"
        " OPENINFERENCE_HIDE_OUTPUTS and the other OPENINFERENCE_HIDE_ variables",
    ),
    Switch(
        "OpenInference",
        r"@?(arizeai/)?openinference",
        "unset OPENINFERENCE_HIDE_INPUTS, OPENINFERENCE_HIDE_OUTPUTS and the other"
        " OPENINFERENCE_HIDE_ variables",
    ),
    Switch(
        "Google ADK",
        r"gcp\.vertex\.agent",
        f"set {_CAPTURE}=SPAN_ONLY. Its older telemetry takes ADK_CAPTURE_MESSAGE_CONTENT_IN_SPANS=true",
    ),
    Switch(
        "Pydantic AI",
        r"pydantic[-_]ai",
        "pass include_content=True to InstrumentationSettings, or to logfire.instrument_pydantic_ai",
    ),
    Switch(
        "Logfire",
        r"logfire",
        "call its instrumentation, such as logfire.instrument_openai(), and let the prompts through its"
        " scrubbing with logfire.configure(scrubbing=logfire.ScrubbingOptions(callback=...))",
    ),
    Switch(
        "Anthropic's SDK", r"com\.anthropic\.sdk", "set ANTHROPIC_OPEN_TELEMETRY_TRACES_CONTENT_MODE=content"
    ),
    Switch(
        "Langfuse",
        r"langfuse",
        "set LANGFUSE_OBSERVE_DECORATOR_IO_CAPTURE_ENABLED=true, and give each observation its"
        " input and output",
    ),
    Switch("LangSmith", r"langsmith", "unset LANGSMITH_HIDE_INPUTS and LANGSMITH_HIDE_OUTPUTS"),
    Switch("OpenLIT", r"openlit", "pass capture_message_content=True to openlit.init"),
    Switch("LiteLLM", r"litellm", f"set {_CAPTURE}=SPAN_ONLY, and litellm.turn_off_message_logging = False"),
    Switch("Strands", r"strands", "remove gen_ai_unredacted_attributes from OTEL_SEMCONV_STABILITY_OPT_IN"),
    Switch(
        "The Vercel AI SDK",
        r"ai$|ai\.operationId",
        "set recordInputs and recordOutputs to true in its telemetry",
    ),
    Switch("MLflow", r"mlflow", "use its autolog(), or call set_inputs and set_outputs on each span"),
    Switch(
        "Claude Code",
        r"com\.anthropic\.claude_code|claude_code|cache_creation_tokens",
        "set OTEL_LOG_USER_PROMPTS=1, OTEL_LOG_ASSISTANT_RESPONSES=1 and OTEL_LOG_TOOL_DETAILS=1, and export"
        " logs. Its tools' results are not read",
    ),
    Switch("Codex", r"codex", "set log_user_prompt = true under [otel], and export logs. It logs no answers"),
    Switch("Gemini CLI", r"gemini[-_]cli", "set telemetry.logPrompts to true, and export logs"),
    Switch("OpenRouter", r"openrouter", "turn off Privacy Mode for the Broadcast destination"),
    Switch(
        "LiveKit Agents",
        r"livekit|lk\.",
        f"pass allow_pii=True to set_tracer_provider, and set {_CAPTURE}=true",
    ),
    Switch(
        "Spring AI",
        r"org\.springframework|spring\.ai",
        "set spring.ai.chat.observations.log-prompt, spring.ai.chat.observations.log-completion and"
        " spring.ai.tools.observations.include-content to true, and export logs",
    ),
    Switch("OpenSearch's SDK", r"opensearch", "wrap the agent and its tools in @observe"),
    Switch(
        "OpenTelemetry's openai-v2",
        r"opentelemetry\.instrumentation\.openai_v2",
        f"set {_CAPTURE}=true, and export logs."
        " With OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental, set it to SPAN_ONLY instead",
    ),
    Switch(
        "OpenTelemetry GenAI",
        r"opentelemetry\.(util\.genai|instrumentation\.(genai|google_genai))",
        f"set {_CAPTURE}=SPAN_ONLY",
    ),
    Switch(
        "Traceloop",
        r"@?traceloop|gen_ai\.is_streaming|llm\.request\.type|opentelemetry\.instrumentation\.(openai|anthropic)",
        "set TRACELOOP_TRACE_CONTENT=true",
    ),
    Switch(
        "Truecount's SDK",
        r"truecount$",
        "call record_content(prompt=..., answer=...), and give record_tool the arguments and the result",
    ),
)
_OTHERWISE = (
    "Record gen_ai.input.messages and gen_ai.output.messages on calls, and gen_ai.tool.call.arguments and"
    f" gen_ai.tool.call.result on tools. Many libraries do so with {_CAPTURE}=SPAN_ONLY."
)


def for_content(spans: Iterable[Span]) -> list[str]:
    """A sentence for each library that made any of the spans."""
    signs = {
        frozenset(
            name
            for record in (span, *span["events"])
            for name in (record["scope"], record["name"] * (record is not span), *record["attributes"])
        )
        for span in spans
    }
    found = {next((its for its in SWITCHES if _fits(its, names)), None) for names in signs}
    return [f"{its.library}: {its.how}." for its in SWITCHES if its in found] or [_OTHERWISE]


def _fits(switch: Switch, names: Iterable[str]) -> bool:
    return any(map(re.compile(switch.sign).match, names))
