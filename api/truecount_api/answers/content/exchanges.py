"""Finds what a model heard and said among a span's attributes, events and log records."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from truecount_api.answers.content import messages
from truecount_api.answers.content.json_text import is_cut, parsed, structured
from truecount_api.answers.content.messages import Message, Result, Role
from truecount_api.answers.content.spans import Attributes, is_a_graders
from truecount_queries.reports.loop.content import Event, Span


class Exchange(NamedTuple):
    heard: tuple[Message, ...] = ()
    said: tuple[Message, ...] = ()
    is_event: bool = False  # It tells of one thing as it happened, and repeats no history.


class Side(NamedTuple):
    """Where attributes hold a prompt, or an answer."""

    role: Role  # of text that states none
    lists: tuple[str, ...]  # of messages
    numbered: str  # a pattern for the names that a message's number follows
    bodies: tuple[str, ...]  # which are of use only if they hold messages
    texts: tuple[str, ...]  # which may be plain text or any data too


INPUT = Side(
    "user",
    ("gen_ai.input.messages", "ai.prompt.messages"),
    r"gen_ai\.prompt|llm\.input_messages|llm\.prompts",
    ("gcp.vertex.agent.llm_request", "request_data", "lk.pii.chat_ctx", "lk.chat_ctx"),
    (
        "input.value",
        "gen_ai.prompt",
        "langfuse.observation.input",
        "mlflow.spanInputs",
        "traceloop.entity.input",
        "user_prompt",
    ),
)
OUTPUT = Side(
    "assistant",
    ("gen_ai.output.messages",),
    r"gen_ai\.completion|llm\.output_messages|llm\.completions",
    ("gcp.vertex.agent.llm_response", "response_data"),
    (
        "output.value",
        "gen_ai.completion",
        "langfuse.observation.output",
        "mlflow.spanOutputs",
        "traceloop.entity.output",
        "ai.response.text",
        "ai.response.object",
        "lk.pii.response.text",
        "lk.response.text",
        "final_result",
    ),
)
INSTRUCTIONS = "gen_ai.system_instructions"
_CALLS_APART = "ai.response.toolCalls"
_EVENTS = "events"  # Logfire and older Pydantic AI list the events in this attribute.

# The conventions once had an event for each message, and some libraries still send those.
_MESSAGE_EVENT = re.compile(r"gen_ai\.(?:(system|developer|user|assistant|tool)\.message|choice)")
_NUMBERED = (
    r"\.(?P<message>[0-9]{1,6})\.(?:message\.)?(?:(?P<field>role|content|tool_call_id)"
    r"|contents\.(?P<part>[0-9]{1,6})\.message_content\.(?P<of_part>text|type)"
    r"|tool_calls\.(?P<call>[0-9]{1,6})\.(?:tool_call\.)?(?:function\.)?(?P<of_call>id|name|arguments))"
)
_BARE_CALL = {"type": "tool_call", "arguments": "{}"}  # OpenInference leaves out empty arguments.
# Spring AI logs the texts of the messages, in quotes and with no roles.
_SPRING = re.compile(r'Chat Model (?P<side>Prompt Content|Completion):\n\["(?P<texts>.*)"\]\s*', re.DOTALL)


def of(span: Span) -> list[Exchange]:
    """Those in a span's attributes, then those in its events and log records."""
    # A grade may carry its judge's prompt, which may hold the right answer.
    events = [event for event in span["events"] if not is_a_graders(event["attributes"])]
    named = [(event["name"], _body(event)) for event in events if _MESSAGE_EVENT.fullmatch(event["name"])]
    listed = parsed(span["attributes"].get(_EVENTS, ""))
    if isinstance(listed, list):
        named += [(str(its.get("event.name")), its) for its in listed if isinstance(its, dict)]
    found = [_stated(span["attributes"]), *_of_message_events(named)]
    found += [
        _of_coding_agent(event) or _of_spring(event) or _stated(event["attributes"]) for event in events
    ]
    kept: list[Exchange] = []
    for exchange in found:
        # Some libraries state an exchange both on the span and in a log record.
        if (exchange.heard or exchange.said) and (exchange.is_event or exchange not in kept[-1:]):
            kept.append(exchange)
    return kept


def is_a_prompt(event: Event) -> bool:
    """It is a coding agent's record of what its user typed."""
    return event["name"].rpartition(".")[2] == "user_prompt"


def holders(attributes: Attributes) -> Iterator[str]:
    """The texts that messages are read from."""
    for side in (INPUT, OUTPUT):
        yield from (
            attributes[name] for name in (*side.lists, *side.bodies, *side.texts) if name in attributes
        )
    yield attributes.get(_EVENTS, "")


def _stated(attributes: Attributes) -> Exchange:
    heard, said = _messages(attributes, INPUT), _messages(attributes, OUTPUT)
    if calls := attributes.get(_CALLS_APART):
        said += messages.read({"tool_calls": parsed(calls)}, "assistant")
    if heard and INSTRUCTIONS in attributes and heard[0].role != "system":
        stated = attributes[INSTRUCTIONS]
        heard[:0] = messages.read({"content": _parts(stated)}, "system")
    return _exchange(heard, said)


def _exchange(heard: list[Message], said: list[Message]) -> Exchange:
    """Logfire may list the answer after the prompt, with nothing to tell them apart."""
    end = len(heard)
    while not said and end and heard[end - 1].role in ("assistant", "tool_call"):
        end -= 1
    # A framework's output is often its whole state, of which the last message is new.
    start = max((at + 1 for at, its in enumerate(said) if its.role in ("system", "user")), default=0)
    return Exchange(tuple(heard[:end]), (*heard[end:], *said[start:]))


def _messages(attributes: Attributes, side: Side) -> list[Message]:
    def usable(names: Iterable[str]) -> list[str]:
        found = (attributes.get(name, "") for name in names)
        return [text for text in found if text and not (is_cut(text) or messages.is_withheld(text))]

    lists, texts = usable(side.lists), usable(side.texts)
    for data in (*map(parsed, lists), _numbered(attributes, side), *map(parsed, usable(side.bodies) + texts)):
        if (found := messages.within(data, side.role)) is not None:
            return found
    for text in lists + texts:
        if (data := parsed(text)) not in ({}, [], None):
            return [Message(side.role, data if isinstance(data, str) else text)]
    return []


def _numbered(attributes: Attributes, side: Side) -> list[dict[str, Any]]:
    fields: defaultdict[int, dict[str, Any]] = defaultdict(dict)
    parts: defaultdict[int, defaultdict[int, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    calls: defaultdict[int, defaultdict[int, dict[str, str]]] = defaultdict(lambda: defaultdict(dict))
    pattern = re.compile(f"(?:{side.numbered}){_NUMBERED}")
    for name, value in attributes.items():
        if match := pattern.fullmatch(name):
            message = fields[at := int(match["message"])]
            if match["field"]:
                message[match["field"]] = _parts(value) if match["field"] == "content" else value
            elif match["part"]:
                parts[at][int(match["part"])][match["of_part"]] = value
            else:
                calls[at][int(match["call"])][match["of_call"]] = value
    has_roles = any("role" in message for message in fields.values())
    return [
        # A library may state the same text both whole and in parts.
        {"content": [part for _, part in sorted(parts[at].items())]}
        | {"tool_calls": [_BARE_CALL | call for _, call in sorted(calls[at].items())]}
        | fields[at]
        for at in sorted(fields)
        if "role" in fields[at] or not has_roles  # A limit on attributes may have dropped its role.
    ]


def _of_message_events(events: Iterable[tuple[str, dict[str, Any]]]) -> Iterator[Exchange]:
    heard: list[Message] = []
    for name, body in events:
        if not (named := _MESSAGE_EVENT.fullmatch(name)):
            continue
        if named[1]:
            heard += messages.read(body | {"role": named[1]}, "user")
        else:
            answer = body.get("message", body)
            answer = answer if isinstance(answer, dict) else {"content": answer}
            yield Exchange(tuple(heard), tuple(messages.read(answer, "assistant")))
            heard = []
    yield _exchange(heard, [])


def _body(event: Event) -> dict[str, Any]:
    """A log record has the message in its body, and a span's event in its attributes."""
    text = event["body"] or event["attributes"].get("gen_ai.event.content")
    if not text:
        return {name: _parts(value) for name, value in event["attributes"].items()}
    return body if isinstance(body := parsed(text), dict) else {"content": text}


def _parts(text: str) -> Any:
    """Parts and messages are unpacked. A user's own JSON stays the text that it was."""
    match data := parsed(text):
        case {"role": _} | {"tool_calls": _}:
            return data
        case [_, *_] if all(isinstance(its, dict) and ("type" in its or len(its) == 1) for its in data):
            is_unspoken = data[0].get("type") in ("text", "reasoning", "thinking")
            return data if is_unspoken or any(messages.read({"content": data}, "user")) else text
    return text


def _of_coding_agent(event: Event) -> Exchange | None:
    """Claude Code, Codex and Gemini CLI log each prompt, reply and tool call by itself."""
    stated = {name: text for name, text in event["attributes"].items() if not messages.is_withheld(text)}
    match event["name"].rpartition(".")[2], stated:
        case "user_prompt", {"prompt": text}:
            return Exchange(heard=(Message("user", text),), is_event=True)
        case "assistant_response", {"response": text}:
            return Exchange(said=(Message("assistant", text),), is_event=True)
        case "tool_result", {"tool_name": tool}:
            failed = stated.get("success") == "false"
            output = stated.get("output", stated.get("error", "") if failed else None)
            call = Message(
                "tool_call",
                tool=tool,
                arguments=structured(stated.get("arguments", stated.get("tool_input"))),
                result=None if output is None else Result(structured(output), failed),
            )
            return Exchange(said=(call,), is_event=True)
    return None


def _of_spring(event: Event) -> Exchange | None:
    if not (logged := _SPRING.fullmatch(event["body"])):
        return None
    last = [text for text in logged["texts"].split('", "') if text][-1:]
    if logged["side"] == "Completion":
        return Exchange(said=tuple(Message("assistant", text) for text in last))
    return Exchange(heard=tuple(Message("user", text) for text in last))
