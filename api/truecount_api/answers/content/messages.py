"""Reads messages from JSON, in the shapes of any provider or framework."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from truecount_api.answers.content.json_text import structured

Role = Literal["system", "user", "assistant", "tool_call", "tool_result"]


class Result(NamedTuple):
    value: Any
    failed: bool = False


class Message(NamedTuple):
    role: Role
    text: str = ""
    has_media: bool = False
    # The rest are a tool's. None is what was not recorded.
    tool: str = ""
    call_id: str = ""
    arguments: Any = None
    result: Result | None = None


# What libraries write in place of content that they were told to leave out.
_WITHHELD = re.compile(
    r"__REDACTED__|\[REDACTED\]|<REDACTED>|<elided>|<not specified>|redacted-by-litellm"
    r"|\[Scrubbed due to [^]]*\]"
)
_ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer", "SystemMessage"), "system"),
    **dict.fromkeys(("user", "human", "HumanMessage"), "user"),
    **dict.fromkeys(("assistant", "ai", "model", "AIMessage", "AIMessageChunk"), "assistant"),
    **dict.fromkeys(("tool", "function", "ToolMessage"), "tool_result"),
}
_TEXT = ("text", "input_text", "output_text")
_MEDIA = re.compile(
    r"blob|binary|uri|(input_)?(file|document|image|audio|video)([_-]url)?|(inline|file)_?[dD]ata"
)
# With this, ADK passes on what another agent did, as though the user had said it.
_FROM_ANOTHER_AGENT = re.compile(r"For context:($| below is a transcript| \[)")


def is_withheld(value: object) -> bool:
    return isinstance(value, str) and bool(_WITHHELD.fullmatch(value.strip('"')))


def within(data: Any, default: Role) -> list[Message] | None:
    """The messages in a request, a response or a framework's state. None if it has none in a known shape."""
    listed = _listed(data)
    items = [_plain(item) for item in listed] if isinstance(listed, list) else []
    if not any(map(_is_a_message, items)):
        return None
    return [
        *_system_prompt(data),
        *(message for item in items if isinstance(item, dict) for message in read(item, default)),
    ]


def read(message: Mapping[str, Any], default: Role) -> Iterator[Message]:
    """One message's text, and then the tools that it calls or answers for."""
    if item := _tool_part(message):  # the Responses API lists these among the messages
        yield item
        return
    kind = str(message.get("role") or message.get("type") or default)
    if not (role := default if kind == "message" else _ROLES.get(kind)):
        return
    body = message.get("parts", message.get("content"))
    if isinstance(body, dict) and "parts" in body:  # ADK's log records
        yield from read(body, role)
        return
    parts = [{"text": part} if isinstance(part, str) else part for part in _as_list(body)]
    parts = [part for part in parts if isinstance(part, dict)]
    tools = [*filter(None, map(_tool_part, parts))]
    if role == "tool_result":
        yield from tools or _tool_message(message, body)
        return
    texts = [text for text in map(_text, parts) if text.strip()]
    if role == "user" and texts and _FROM_ANOTHER_AGENT.match(texts[0]):
        return
    has_media = any(_MEDIA.fullmatch(str(name)) for part in parts for name in _kinds(part))
    # Anthropic puts results in the user's next message, before any text.
    yield from (its for its in tools if its.role == "tool_result")
    if texts or has_media:
        yield Message(role, "\n".join(texts), has_media)
    # LangChain states a call both among the parts and apart from them, where it is whole even in a stream.
    apart = [*filter(None, map(_tool_part, _as_list(message.get("tool_calls"))))]
    yield from apart or (its for its in tools if its.role == "tool_call")


def result_in(data: Any) -> Result | None:
    """What a tool returned. LangChain wraps it in the message that takes it to the model."""
    match data:
        case {"output": dict(inner)} if _is_langchains(_plain(inner)):
            return result_in(inner)
        case {"update": {"messages": [*_, last]}, "goto": _}:
            return result_in(last)
    if _is_langchains(message := _plain(data)):
        return _result(message["content"], message.get("status") == "error")
    return None if is_withheld(data) else Result(data)


def _listed(data: Any) -> Any:
    match data:
        case {"role": _} | {"lc": _, "kwargs": _} | {"type": "ai" | "human", "content": _}:
            return [data]
        case (
            {"messages": inner}
            | {"contents": list(inner)}
            | {"generations": [list(inner)]}
            | {"items": list(inner)}
            | {"model": _, "input": list(inner)}
            | {"model": _, "output": list(inner)}
            | {"inputs": {"messages": inner}}
            | {"outputs": {"messages": inner}}
            | {"kwargs": {"messages": inner}}
            | [list(inner)]
        ) if not _is_a_pair(inner):
            return _listed(inner)
        case (
            {"choices": [{"message": dict(one)}, *_]}
            | {"candidates": [{"content": dict(one)}, *_]}
            | {"content": {"parts": _} as one}
            | {"message": {"role": _} as one}
        ):
            return [one]
        case {"model": _, "input": str(text)}:
            return [{"role": "user", "content": text}]
    return data


def _plain(item: Any) -> Any:
    """A message, out of LangChain's ways of writing one."""
    match item:
        case {"message": dict(inner)}:
            return _plain(inner)
        case {"lc": _, "id": [*_, kind], "kwargs": dict(fields)}:
            return {"type": kind} | fields
        case {"type": str(kind), "data": {"content": _} as fields}:
            return {"type": kind} | fields
    return {"role": item[0], "content": item[1]} if _is_a_pair(item) else item


def _is_a_pair(item: Any) -> bool:
    return isinstance(item, list) and len(item) == 2 and isinstance(item[0], str) and item[0] in _ROLES


def _is_a_message(item: Any) -> bool:
    if not isinstance(item, dict):
        return False
    kind = item.get("role", item.get("type"))
    if kind is None:
        return "parts" in item or "tool_calls" in item or item.keys() == {"content"}
    return str(kind) in _ROLES or _tool_part(item) is not None


def _is_langchains(item: Any) -> bool:
    return isinstance(item, dict) and item.get("type") in ("tool", "ToolMessage") and "content" in item


def _system_prompt(request: Any) -> Iterator[Message]:
    match request:
        case {"model": _, "contents": _, "config": {"system_instruction": stated}} | {
            "messages": _,
            "system": stated,
        }:
            yield from read({"content": stated}, "system")


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _kinds(part: Mapping[str, Any]) -> list[Any]:
    """Gemini and Bedrock tell a part's kind by the name of its field."""
    return [part["type"]] if "type" in part else [name for name, value in part.items() if value]


def _text(part: Mapping[str, Any]) -> str:
    text = part.get("content", part.get("text"))
    is_spoken = part.get("type", "text") in _TEXT and not part.get("thought")
    return text if is_spoken and isinstance(text, str) and not is_withheld(text) else ""


def _tool_message(message: Mapping[str, Any], body: Any) -> list[Message]:
    match body:
        case {"type": "function", "function": _} | {"name": _, "input_schema": _}:
            return []  # Langfuse lists the tools on offer as messages.
    return [_answer(message, body, message.get("name"))]


def _tool_part(part: Any) -> Message | None:
    match part:
        case {"function": {"name": name} as inner} if "parameters" not in inner:
            return _call(part | inner, name)
        case (
            {"function_call": {"name": name} as inner}
            | {"functionCall": {"name": name} as inner}
            | {"toolUse": {"name": name} as inner}
        ) if "role" not in part:
            return _call(inner, name)
        case (
            {"type": "tool_call" | "tool_use" | "function_call", "name": name}
            | {"toolName": name, "input": _}
            | {"toolName": name, "args": _}
            | {"name": name, "args": _}
        ) if part.get("type") != "tool-result":
            return _call(part, name)
        case {"function_response": dict(inner)} | {"functionResponse": dict(inner)}:
            return _answer(inner, inner.get("response"), inner.get("name"))
        case {"toolResult": dict(inner)}:
            return _answer(inner, inner.get("content"), None)
        case {"type": "tool-result", "output": {"type": str(kind), "value": value}}:
            return _answer(part | {"is_error": kind.startswith("error")}, value, part.get("toolName"))
        case {"type": "tool_call_response" | "tool_result" | "tool-result" | "function_call_output"}:
            value = _any_of(part, "response", "result", "output", "content")
            return _answer(part, value, _any_of(part, "name", "toolName"))
    return None


def _call(fields: Mapping[str, Any], name: Any) -> Message:
    given = _any_of(fields, "arguments", "args", "input")
    arguments = None if is_withheld(given) else {} if given == "" else structured(given)
    return Message("tool_call", tool=str(name), call_id=_id(fields), arguments=arguments)


def _answer(fields: Mapping[str, Any], value: Any, name: Any) -> Message:
    failed = fields.get("is_error") is True or fields.get("status") == "error"
    return Message("tool_result", tool=str(name or ""), call_id=_id(fields), result=_result(value, failed))


def _result(value: Any, failed: bool) -> Result | None:
    """A model is sent a result as text, or as blocks of text."""
    match value:
        case [{"json": data} as block] if len(block) == 1:
            value = data
        case [_, *_] if all(_is_a_block(block) for block in value):
            value = "\n".join(map(_text, value))
    return None if value is None or is_withheld(value) else Result(structured(value), failed)


def _is_a_block(item: Any) -> bool:
    return isinstance(item, dict) and (item.keys() == {"text"} or item.get("type") in _TEXT)


def _id(fields: Mapping[str, Any]) -> str:
    return str(
        _any_of(fields, "tool_call_id", "call_id", "toolCallId", "tool_use_id", "toolUseId", "id") or ""
    )


def _any_of(fields: Mapping[str, Any], *names: str) -> Any:
    return next((fields[name] for name in names if fields.get(name) is not None), None)
