"""Reads a tool's span, and the definitions of the tools that a model was offered."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from truecount_api.answers.content import messages
from truecount_api.answers.content.exchanges import INPUT, OUTPUT
from truecount_api.answers.content.json_text import is_cut, parsed
from truecount_api.answers.content.messages import Message, Result
from truecount_api.answers.content.spans import Attributes, first
from truecount_queries.reports.loop.content import Span
from truecount_queries.rules.inputs import dialects

ARGUMENTS = (
    "gen_ai.tool.call.arguments",
    "ai.toolCall.args",
    "tool_arguments",
    "tool_input",
    "gcp.vertex.agent.tool_call_args",
    "spring.ai.tool.call.arguments",
    "lk.pii.function_tool.arguments",
    "lk.function_tool.arguments",
    *INPUT.texts,
)
RESULT = (
    "gen_ai.tool.call.result",
    "ai.toolCall.result",
    "tool_response",
    "gcp.vertex.agent.tool_response",
    "spring.ai.tool.call.result",
    "lk.pii.function_tool.output",
    "lk.function_tool.output",
    *OUTPUT.texts,
)
_DEFINITIONS = re.compile(
    r"gen_ai\.tool\.definitions|ai\.prompt\.tools|mlflow\.chat\.tools|llm\.tools\.[0-9]+\.tool\.json_schema"
)


class Definition(NamedTuple):
    name: str
    description: str
    parameters: dict[str, Any] | None


def call_of(span: Span, tool: str) -> Message:
    attributes = span["attributes"]
    # With its content turned off, older ADK writes an empty object for both.
    is_blanked = attributes.get("gcp.vertex.agent.tool_response") == "{}"
    given, returned = (None if is_blanked else _whole(attributes, names) for names in (ARGUMENTS, RESULT))
    result = None if returned is None else messages.result_in(_output(attributes, parsed(returned)))
    if span["failed"] or "error.type" in attributes or attributes.get("lk.function_tool.is_error") == "true":
        why = span["status_message"] or (result and result.value) or attributes.get("error.type", "")
        result = Result(why, failed=True)
    return Message(
        "tool_call",
        tool=tool,
        call_id=first(attributes, dialects.FIELDS["tool_call_id"]) or "",
        arguments=None if given is None else _arguments(parsed(given or "{}")),
        result=result,
    )


def holders(attributes: Attributes) -> Iterator[str]:
    """The texts that a call is read from."""
    return (attributes[name] for name in (*ARGUMENTS, *RESULT) if name in attributes)


def definitions(spans: Iterable[Span]) -> dict[str, Definition]:
    texts = {
        text: None
        for span in spans
        for attributes in (span["attributes"], *(event["attributes"] for event in span["events"]))
        for name, text in attributes.items()
        if _DEFINITIONS.fullmatch(name)
    }
    return {its.name: its for text in texts for its in _defined(parsed(text))}


def _defined(data: Any) -> Iterator[Definition]:
    for item in data if isinstance(data, list) else [data]:
        match parsed(item) if isinstance(item, str) else item:
            case {"function": {"name": str(name)} as fields} | ({"name": str(name)} as fields) if name:
                schemas = (fields.get(key) for key in ("parameters", "input_schema", "inputSchema"))
                schema = next((its for its in schemas if isinstance(its, dict)), None)
                yield Definition(name, str(fields.get("description") or ""), schema)


def _whole(attributes: Attributes, names: Iterable[str]) -> str | None:
    text = first(attributes, names)
    return None if text is None or is_cut(text) or messages.is_withheld(text) else text


def _arguments(data: Any) -> Any:
    match data:
        case {"args": [], "kwargs": dict(named)} | {"input_str": _, "inputs": dict(named)}:  # of decorators
            return named
        case {"args": list(), "kwargs": dict()}:
            return None  # Arguments by position have no names to be recorded under.
    return data


def _output(attributes: Attributes, data: Any) -> Any:
    match data:
        case {"output": inner} if "langsmith.span.kind" in attributes and len(data) == 1:
            return inner
        case {"output": inner, "kwargs": _}:  # Traceloop's
            return inner
    return data
