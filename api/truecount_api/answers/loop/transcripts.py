"""What one decision was asked, did and answered, read from the content of its spans."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from truecount_queries.rules.inputs import dialects

Span = Mapping[str, Any]
Message = dict[str, str]

_ARGUMENTS = ("gen_ai.tool.call.arguments", "ai.toolCall.args", "tool_arguments", "input.value")
_RESULT = ("gen_ai.tool.call.result", "ai.toolCall.result", "tool_response", "output.value")
_ROLES = {"human": "user", "user": "user", "system": "system", "developer": "system"} | dict.fromkeys(
    ("assistant", "ai", "model"), "assistant"
)
# The attributes that hold a list of messages, those that are numbered, and those of plain text.
_INPUT = (
    ("gen_ai.input.messages", "ai.prompt.messages"),
    r"gen_ai\.prompt|llm\.input_messages",
    ("input.value",),
)
_OUTPUT = (
    ("gen_ai.output.messages",),
    r"gen_ai\.completion|llm\.output_messages",
    ("ai.response.text", "output.value"),
)
_STATE = "truecount.state.initial"
_JSON = (*_INPUT[0], *_OUTPUT[0], *_ARGUMENTS, *_RESULT, _STATE)
_MEDIA = re.compile(r'"type": ?"(?:blob|file|uri|document|(?:input_)?(?:image|audio)(?:_url)?)"')


@dataclass
class Transcript:
    messages: list[Message] = field(default_factory=list)
    answer: str | None = None
    state: Any = None
    tools: list[str] = field(default_factory=list)
    recordings: list[dict[str, Any]] = field(
        default_factory=list
    )  # of the tool calls that have their content
    expired: bool = False
    is_cut: bool = False
    has_media: bool = False


def read(spans: Sequence[Span], own_ids: Sequence[str]) -> Transcript:
    """`own_ids` are the decision's own spans. The spans above them may hold its input and its state."""
    by_id = {span["span_id"]: span for span in spans}
    own = _beneath(spans, own_ids)
    around = [*own, *_above(by_id, own[0])] if own else []
    calls = [
        (name, span)
        for span in own
        if (name := _tool_of(span)) and name != _tool_of(by_id.get(span["parent_span_id"], {}))
    ]
    inside_tools = {span["span_id"] for span in _beneath(spans, [span["span_id"] for _, span in calls])}
    talking = [span for span in own if span["span_id"] not in inside_tools]
    heard = [_messages(span, *_INPUT, "user") for span in talking]
    heard = heard if any(heard) else [_messages(span, *_INPUT, "user") for span in around[len(own) :]]
    # That of the decision's own span, else of its last call, else of a span above.
    speakers = (*(talking[:1] if len(own_ids) == 1 else ()), *reversed(talking), *around[len(own) :])
    answers = (_messages(span, *_OUTPUT, "assistant") for span in speakers)
    stated = (span["attributes"].get(_STATE) for span in around)
    return Transcript(
        messages=max(heard, key=lambda messages: sum(its["role"] == "user" for its in messages), default=[]),
        answer=next((said[-1]["content"] for said in answers if said), None),
        state=next((_data(state) for state in stated if state), None),
        tools=[name for name, _ in calls],
        recordings=[found for name, span in calls if (found := _recording(name, span))],
        expired=any(span["is_expired"] for span in around),
        is_cut=any(_is_cut(span["attributes"].get(name, "")) for span in around for name in _JSON),
        has_media=any(_MEDIA.search(_first(span["attributes"], _INPUT[0]) or "") for span in around),
    )


def _beneath(spans: Sequence[Span], tops: Sequence[str]) -> list[Span]:
    """In the order given, with no grader's spans: a judge's prompt may hold the right answer."""
    children = defaultdict(list)
    for span in spans:
        if not _is_a_graders(span["attributes"]):
            children[span["parent_span_id"]].append(span["span_id"])
    found, pending = set(), list(tops)
    while pending:
        found.add(id := pending.pop())
        pending += children.pop(id, ())
    return sorted(
        (span for span in spans if span["span_id"] in found), key=lambda s: s["span_id"] not in tops
    )


def _above(by_id: Mapping[str, Span], span: Span) -> Iterator[Span]:
    left = dict(by_id)
    while parent := left.pop(span["parent_span_id"], None):
        yield (span := parent)


def _is_a_graders(attributes: Mapping[str, str]) -> bool:
    return (
        attributes.get("truecount.grader", "").lower() in ("true", "1")
        or attributes.get("gen_ai.agent.name") in dialects.JUDGE_AGENTS
        or ("gen_ai.evaluation.name" in attributes and not _is_model(attributes))
    )


def _is_model(attributes: Mapping[str, str]) -> bool:
    kinds = {
        attributes.get(str(name), "").lower()
        for field in ("operation", "span_kind")
        for name in dialects.FIELDS[field]
    }
    return not kinds.isdisjoint(dialects.INFERENCE | dialects.AGENT)


def _tool_of(span: Span) -> str | None:
    attributes = span.get("attributes", {})
    return None if _is_model(attributes) else _first(attributes, dialects.FIELDS["tool"])


def _recording(tool: str, span: Span) -> dict[str, Any] | None:
    attributes = span["attributes"]
    arguments, result = (_first(attributes, names) for names in (_ARGUMENTS, _RESULT))
    if arguments is None or not isinstance(given := _data(arguments or "{}"), dict):
        return None
    call = {"tool": tool, "arguments": given}
    if span["failed"] or "error.type" in attributes:
        return call | {
            "error": span["status_message"] or result or attributes.get("error.type") or "The tool failed."
        }
    return None if result is None else call | {"result": _data(result)}


def _messages(
    span: Span, lists: Sequence[str], numbered: str, texts: Sequence[str], role: str
) -> list[Message]:
    attributes = span["attributes"]
    parts: defaultdict[int, dict[str, str]] = defaultdict(dict)
    for name, value in attributes.items():
        if match := re.fullmatch(rf"(?:{numbered})\.([0-9]{{1,6}})\.(?:message\.)?(role|content)", name):
            parts[int(match[1])][match[2]] = value
    stated = _first(attributes, lists) or _first(attributes, () if parts else texts)
    if stated and _is_cut(stated):
        return []
    found = _data(stated) if stated else [parts[number] for number in sorted(parts)]
    found = found.get("messages", found) if isinstance(found, dict) else found
    if not (isinstance(found, list) and all(map(_is_a_message, found))):
        return [{"role": role, "content": found if isinstance(found, str) else str(stated)}]
    messages = (
        {"role": _ROLES.get(str(its.get("role", its.get("type", role))), ""), "content": _text(its)}
        for its in found
    )
    return [message for message in messages if message["role"] and message["content"]]


def _is_a_message(item: object) -> bool:
    return isinstance(item, dict) and not item.keys().isdisjoint(("role", "content", "parts"))


def _text(message: Mapping[str, Any]) -> str:
    body = message.get("parts", message.get("content"))
    parts = body if isinstance(body, list) else [{"text": body}]
    texts = (
        part.get("content", part.get("text"))
        for part in parts
        if isinstance(part, dict) and part.get("type", "text") == "text"
    )
    return "\n".join(text for text in texts if isinstance(text, str))


def _first(attributes: Mapping[str, str], names: Sequence[object]) -> str | None:
    return next((attributes[str(name)] for name in names if str(name) in attributes), None)


def _is_cut(text: str) -> bool:
    """It begins as JSON, and does not end so: exporters limit the length of an attribute."""
    return bool(re.match(r'\[?\s*\{\s*"', text)) and isinstance(_data(text), str)


def _data(text: str) -> Any:
    """Text that is no JSON, or nests too deeply for a case, stays text."""
    try:
        data = json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
    level = [data]
    for _ in range(40):
        level = [
            item
            for its in level
            if isinstance(its, dict | list)
            for item in (its.values() if isinstance(its, dict) else its)
        ]
    return text if level else data
