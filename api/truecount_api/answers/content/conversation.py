"""One decision's prompts and answers, as a conversation. It shows no grade, so that an audit stays blind."""

from collections.abc import Iterator, Sequence
from typing import Literal

from typing_extensions import TypedDict

from truecount_api.answers.content import reading, switches
from truecount_api.answers.content.json_text import for_reading
from truecount_api.answers.content.messages import Message
from truecount_api.answers.content.spans import is_a_graders
from truecount_api.answers.decisions import listing
from truecount_api.answers.envelope import Answer, answer, coded, not_sql
from truecount_api.answers.parameters import Parameters, Versioned
from truecount_api.answers.shapes import CodedWarning
from truecount_api.server.service import Service
from truecount_queries.reports.loop.content import Span
from truecount_queries.rules.inputs import dialects

MAX_CHARACTERS = 2_000_000  # of the messages, and as many of the recorded texts

_OF_GRADES = ("gen_ai.evaluation.", "augmentloop.grade.", *map(str, dialects.FIELDS["explanation"]))
_WARNINGS = {
    "truncated": "This decision is too large to show whole. The views of content have the rest.",
    "content_expired": "Some of this decision's content has expired.",
    "shared_content": "Some of this was recorded on a span around the decision, which holds other calls too.",
}


class Turn(TypedDict):
    """`tool` is the one that a `tool_call` calls."""

    role: Literal["system", "user", "assistant", "tool_call", "tool_result"]
    content: str
    tool: str | None


class RecordedText(TypedDict):
    """An attribute, or a log record's body. `on` names its span, and its event if it has one."""

    on: str
    name: str
    text: str


class Conversation(TypedDict):
    """`recorded` is all the content that the messages were read from, with what no reader knows."""

    decision_id: str
    messages: list[Turn]
    recorded: list[RecordedText]


def conversation(service: Service, id: str, asked: Parameters) -> Answer[Conversation]:
    found = listing.explain(service, id, Versioned.model_validate({"wait": asked.wait}))
    decision = found["data"]

    def read() -> tuple[Conversation, list[CodedWarning]]:
        content = reading.of_decision(service, decision)
        turns = [turn for step in content.dialogue.steps for turn in _turns(step.message)]
        texts = [text for span in content.spans for text in _recorded(span)]
        data: Conversation = {
            "decision_id": decision["id"],
            "messages": turns[: _fitting([turn["content"] for turn in turns])],
            "recorded": texts[: _fitting([text["text"] for text in texts])],
        }
        applies = {
            "content_expired": content.is_expired,
            "shared_content": content.is_shared,
            "truncated": content.traces_left_out or (data["messages"], data["recorded"]) != (turns, texts),
        }
        warnings = [warning for warning in found["warnings"] if warning["code"] == "several_decisions"]
        warnings += [coded(code, _WARNINGS[code]) for code in applies if applies[code]]
        said = (step.message for step in content.dialogue.steps)
        if count := sum(message.role == "tool_call" and not message.result for message in said):
            cause = "as it was not recorded, or is only among the recorded texts, like Claude Code's"
            warnings.append(
                coded("no_tool_results", f"Tool calls with no result, {cause}: {count:,}.", count)
            )
        has_words = any(step.message.text for step in content.dialogue.steps)
        if not (has_words or content.is_expired or content.traces_left_out):
            warnings.append(coded("content_off", " ".join(switches.for_content(content.spans))))
        return data, warnings

    return answer(service, not_sql("conversation", "id"), {"id": decision["id"]}, 0, read)


def _turns(message: Message) -> Iterator[Turn]:
    if message.role != "tool_call":
        yield {"role": message.role, "content": message.text, "tool": None}
        return
    arguments = "" if message.arguments is None else for_reading(message.arguments)
    yield {"role": "tool_call", "content": arguments, "tool": message.tool}
    if result := message.result:
        text = for_reading(result.value)
        if result.failed:
            text = f"The tool failed: {text}" if text else "The tool failed."
        yield {"role": "tool_result", "content": text, "tool": None}


def _recorded(span: Span) -> Iterator[RecordedText]:
    records = [(span["name"], span["attributes"], span["content_names"], "")]
    for event in span["events"]:
        if not is_a_graders(event["attributes"]):
            on = f"{span['name']}, {event['name']}" if event["name"] else span["name"]
            records.append((on, event["attributes"], event["content_names"], event["body"]))
    for on, attributes, names, body in records:
        texts = {name: attributes[name] for name in sorted(names)}
        for name, text in (texts | {"body": body or texts.get("body", "")}).items():
            if text and not name.startswith(_OF_GRADES):
                yield {"on": on, "name": name, "text": for_reading(text)}


def _fitting(texts: Sequence[str]) -> int:
    """How many of the texts fit in an answer. The first always does."""
    total = 0
    for count, text in enumerate(texts):
        if (total := total + len(text)) > MAX_CHARACTERS:
            return max(count, 1)
    return len(texts)
