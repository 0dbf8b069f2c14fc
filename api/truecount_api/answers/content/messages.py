"""The one reader of prompts and answers, in any dialect. The pages and drafted cases both use it."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from truecount_api.answers.content.json_text import for_reading, is_cut, parsed
from truecount_api.answers.content.spans import Attributes, Span, first, is_a_graders

Role = Literal["system", "user", "assistant", "tool_call", "tool_result"]


class Message(NamedTuple):
    role: Role
    content: str
    tool: str | None = None  # which a `tool_call` calls


class Exchange(NamedTuple):
    heard: tuple[Message, ...]
    said: tuple[Message, ...]


class Side(NamedTuple):
    """Where attributes hold a prompt, or an answer."""

    role: Role  # of text that states none
    lists: tuple[str, ...]  # of messages
    numbered: str  # a pattern for the names that a message's number follows
    texts: tuple[str, ...]  # which may be plain text too


INPUT = Side(
    "user",
    ("gen_ai.input.messages", "ai.prompt.messages"),
    r"gen_ai\.prompt|llm\.input_messages",
    ("input.value", "gen_ai.prompt", "langfuse.observation.input", "gcp.vertex.agent.llm_request"),
)
OUTPUT = Side(
    "assistant",
    ("gen_ai.output.messages",),
    r"gen_ai\.completion|llm\.output_messages",
    (
        "ai.response.text",
        "output.value",
        "gen_ai.completion",
        "langfuse.observation.output",
        "gcp.vertex.agent.llm_response",
    ),
)
ARGUMENTS = (
    "gen_ai.tool.call.arguments",
    "ai.toolCall.args",
    "tool_arguments",
    "gcp.vertex.agent.tool_call_args",
    *INPUT.texts[:3],
)
RESULT = (
    "gen_ai.tool.call.result",
    "ai.toolCall.result",
    "tool_response",
    "gcp.vertex.agent.tool_response",
    *OUTPUT.texts[1:4],
)
INSTRUCTIONS = "gen_ai.system_instructions"

_ROLES: dict[str, Role] = {
    "system": "system",
    "developer": "system",
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "tool": "tool_result",
}
# The conventions once had an event for each message, and some libraries still send those.
_MESSAGE_EVENT = re.compile(r"gen_ai\.(?:(system|user|assistant|tool)\.message|choice)")
_NUMBERED = (
    r"\.(?P<message>[0-9]{1,6})\.(?:message\.)?"
    r"(?:(?P<field>role|content)|contents\.(?P<part>[0-9]{1,6})\.message_content\.text)"
)


def exchanges(span: Span) -> list[Exchange]:
    """Those in a span's attributes, then those in its events and log records. Each is given once."""
    found = [_stated(span["attributes"])]
    heard: list[Message] = []
    for event in _own_events(span):
        if not (named := _MESSAGE_EVENT.fullmatch(event["name"])):
            found.append(_stated(event["attributes"]))
        elif named[1]:
            heard += _read(_body(event) | {"role": named[1]}, "user")
        else:
            answer = _body(event).get("message", _body(event))
            answer = answer if isinstance(answer, dict) else {"content": answer}
            found.append(Exchange(tuple(heard), tuple(_read(answer, "assistant"))))
            heard = []
    return [its for its in dict.fromkeys([*found, Exchange(tuple(heard), ())]) if its.heard or its.said]


def instructions(span: Span) -> tuple[Message, ...]:
    """The system prompt, where it is stated apart from the messages."""
    stated = (record["attributes"].get(INSTRUCTIONS) for record in (span, *_own_events(span)))
    text = next(filter(None, stated), "")
    return tuple(_read({"content": parts if isinstance(parts := parsed(text), list) else text}, "system"))


def tool_result(text: str) -> Message:
    """The SDK sends a text as JSON, and LangChain wraps it in the message that takes it to the model."""
    match parsed(text):
        case str(plain):
            return Message("tool_result", plain)
        case {"output": {"type": "tool", "content": inner}} | {"type": "tool", "content": inner}:
            return Message("tool_result", for_reading(inner))
    return Message("tool_result", for_reading(text))


def _own_events(span: Span) -> list[Mapping[str, Any]]:
    """A grade may carry its judge's prompt, which may hold the right answer."""
    return [event for event in span["events"] if not is_a_graders(event["attributes"])]


def _body(event: Mapping[str, Any]) -> dict[str, Any]:
    """A log record has the message in its body, and a span's event in its attributes."""
    text = event["body"] or event["attributes"].get("gen_ai.event.content")
    if not text:
        return {name: _structured(value) for name, value in event["attributes"].items()}
    return body if isinstance(body := parsed(text), dict) else {"content": text}


def _structured(text: str) -> Any:
    """Parts and messages are unpacked. A user's own JSON stays the text that it was."""
    data = parsed(text)
    is_parts = isinstance(data, list) and data and all(isinstance(its, dict) for its in data)
    return data if is_parts or _is_a_message(data) else text


def _stated(attributes: Attributes) -> Exchange:
    return Exchange(_messages(attributes, INPUT), _messages(attributes, OUTPUT))


def _messages(attributes: Attributes, side: Side) -> tuple[Message, ...]:
    numbered = _numbered(attributes, side)
    stated = first(attributes, side.lists) or first(attributes, () if numbered else side.texts)
    if stated and is_cut(stated):
        return ()
    found = _unwrapped(parsed(stated)) if stated else numbered
    if not (isinstance(found, list) and all(map(_is_a_message, found))):
        return (Message(side.role, found if isinstance(found, str) else str(stated)),)
    return tuple(message for its in found for message in _read(its, side.role))


def _numbered(attributes: Attributes, side: Side) -> list[dict[str, Any]]:
    found: defaultdict[int, dict[str, Any]] = defaultdict(dict)
    parts: defaultdict[int, dict[int, dict[str, str]]] = defaultdict(dict)
    for name, value in attributes.items():
        if match := re.fullmatch(f"(?:{side.numbered}){_NUMBERED}", name):
            message = found[int(match["message"])]
            if match["field"]:
                message[match["field"]] = value
            else:
                parts[int(match["message"])][int(match["part"])] = {"text": value}
    # A library may state the same text both whole and in parts.
    return [{"content": [its for _, its in sorted(parts[at].items())]} | found[at] for at in sorted(found)]


def _unwrapped(data: Any) -> Any:
    """The list of messages inside a provider's request or response, or inside LangChain's."""
    match data:
        case {"messages": inner} | {"contents": list(inner)} | {"generations": [list(inner)]}:
            return _unwrapped(inner)
        case {"choices": [{"message": dict(one)}, *_]} | {"content": {"role": _, "parts": _} as one}:
            return [one]
        case {"role": _, "content": _}:
            return [data]
        case [list(inner)]:
            return _unwrapped(inner)
        case list():
            return [_deserialised(item) for item in data]
    return data


def _deserialised(item: Any) -> Any:
    match item:
        case {"message": {"lc": _, "kwargs": fields}} | {"lc": _, "kwargs": fields}:
            return fields
    return item


def _is_a_message(item: object) -> bool:
    return isinstance(item, dict) and not item.keys().isdisjoint(("role", "content", "parts", "tool_calls"))


def _read(message: Mapping[str, Any], default: Role) -> Iterator[Message]:
    """A message's text, and then the tools that it calls or answers for."""
    role = _ROLES.get(str(message.get("role", message.get("type", default))))
    body = message.get("parts", message.get("content"))
    parts = [
        part for part in (body if isinstance(body, list) else [{"text": body}]) if isinstance(part, dict)
    ]
    texts = (part.get("content", part.get("text")) for part in parts if part.get("type", "text") == "text")
    if role and (text := "\n".join(text for text in texts if isinstance(text, str))):
        yield Message(role, for_reading(text) if role == "tool_result" else text)
    # LangChain states a call both among the parts and apart from them.
    in_parts, apart = [*filter(None, map(_tool_part, parts))], message.get("tool_calls")
    yield from in_parts or filter(None, map(_tool_part, apart if isinstance(apart, list) else ()))


def _tool_part(part: Any) -> Message | None:
    match part:
        case (
            {"function": {"name": name, "arguments": given}}
            | {"function_call": {"name": name, "args": given}}
            | {"type": "tool_call", "name": name, "arguments": given}
            | {"type": "tool_use", "name": name, "input": given}
            | {"type": "tool-call", "toolName": name, "input": given}
            | {"name": name, "args": given}
        ):
            return Message("tool_call", for_reading(given), str(name))
        case (
            {"type": "tool_call_response", "response": result}
            | {"type": "tool_call_response", "result": result}
            | {"type": "tool_result", "content": result}
            | {"type": "tool-result", "output": result}
            | {"function_response": {"response": result}}
        ):
            return Message("tool_result", for_reading(result))
    return None
