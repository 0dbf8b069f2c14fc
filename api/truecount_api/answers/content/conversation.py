"""One decision's prompts and answers, as a conversation. It shows no grade, so that an audit stays blind."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from typing_extensions import TypedDict

from truecount_api.answers.content import messages, ownership
from truecount_api.answers.content.dialogue import Dialogue
from truecount_api.answers.content.json_text import for_reading
from truecount_api.answers.content.spans import Span, is_a_graders
from truecount_api.answers.decisions import listing
from truecount_api.answers.envelope import Answer, answer, coded, not_sql
from truecount_api.answers.parameters import Parameters, Versioned
from truecount_api.answers.shapes import CodedWarning, DecisionDetail
from truecount_api.server.service import Service
from truecount_queries import periods
from truecount_queries.reports.loop import content
from truecount_queries.rules.inputs import dialects

MAX_TRACES = 20
MAX_CHARACTERS = 2_000_000  # of the messages, and as many of the recorded texts

_OF_GRADES = ("gen_ai.evaluation.", "augmentloop.grade.", *map(str, dialects.FIELDS["explanation"]))
_WARNINGS = {
    "truncated": "This decision is too large to show whole. The views of content have the rest.",
    "content_expired": "Some of this decision's content has expired.",
    "shared_content": "Some of this was recorded on a span around the decision, which holds other calls too.",
}


class Turn(TypedDict):
    """`tool` is the one that a `tool_call` calls."""

    role: messages.Role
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
        dialogue, shown, codes = Dialogue(), list[Span](), set[str]()
        traces = _calls_by_trace(decision)
        for trace_id, call_ids in list(traces.items())[:MAX_TRACES]:
            if (spans := _spans(service, decision, trace_id)) is None:
                codes.add("truncated")
                continue
            own, shared = ownership.of_calls(spans, call_ids)
            if not any(map(messages.exchanges, own)) and (around := [*filter(messages.exchanges, shared)]):
                own = [around[0], *_moved_under(around[0], own)]
                codes.add("shared_content")
            dialogue.add(own, call_ids)
            shown += own
        turns: list[Turn] = [
            {"role": m.role, "content": m.content, "tool": m.tool} for m in dialogue.messages
        ]
        texts = [text for span in shown for text in _recorded(span)]
        data: Conversation = {
            "decision_id": decision["id"],
            "messages": turns[: _fitting([turn["content"] for turn in turns])],
            "recorded": texts[: _fitting([text["text"] for text in texts])],
        }
        if len(traces) > MAX_TRACES or (data["messages"], data["recorded"]) != (turns, texts):
            codes.add("truncated")
        if any(span["is_expired"] for span in shown):
            codes.add("content_expired")
        several = [warning for warning in found["warnings"] if warning["code"] == "several_decisions"]
        return data, [*several, *(coded(code, _WARNINGS[code]) for code in sorted(codes))]

    return answer(service, not_sql("conversation", "id"), {"id": decision["id"]}, 0, read)


def _calls_by_trace(decision: DecisionDetail) -> dict[str, set[str]]:
    """With the other records of the same calls. A decision with no call has a span that stands for one."""
    places = [(decision["trace_id"], decision["span_id"])]
    for call in decision["calls"]:
        places.append((call["trace_id"], call["span_id"]))
        copies = (its for its in call["related"] if its["joined"] and its["reason"] != "replay")
        places += [(its["trace_id"], its["span_id"]) for its in copies]
    found = defaultdict(set)
    for trace_id, span_id in places:
        found[trace_id or ""].add(span_id or "")
    return found


def _spans(service: Service, decision: DecisionDetail, trace_id: str) -> list[Span] | None:
    """Calls that are log records may share a span, so those with another response id are left out."""
    times = [periods.parse("time", call["time"], periods.zone("UTC"), 0) for call in decision["calls"]]
    own_ids = {None, *(call["response_id"] for call in decision["calls"])}

    def is_own(event: Span) -> bool:
        stated = event["attributes"].get("gen_ai.response.id")
        return stated in own_ids or ownership.is_a_grade(event)

    spans = content.spans_of(service.store.engine, trace_id, times)
    return None if spans is None else [its | {"events": [*filter(is_own, its["events"])]} for its in spans]


def _moved_under(parent: Span, spans: Sequence[Span]) -> Iterator[Span]:
    ids = {span["span_id"] for span in spans}
    for span in spans:
        yield span if span["parent_span_id"] in ids else {**span, "parent_span_id": parent["span_id"]}


def _recorded(span: Span) -> Iterator[RecordedText]:
    for record in (span, *(event for event in span["events"] if not is_a_graders(event["attributes"]))):
        on = span["name"] if record is span or not record["name"] else f"{span['name']}, {record['name']}"
        texts = {name: record["attributes"][name] for name in sorted(record["content_names"])}
        for name, text in (texts | {"body": record.get("body") or texts.get("body", "")}).items():
            if text and not name.startswith(_OF_GRADES):
                yield {"on": on, "name": name, "text": for_reading(text)}


def _fitting(texts: Sequence[str]) -> int:
    """How many of the texts fit in an answer. The first always does."""
    total = 0
    for count, text in enumerate(texts):
        if (total := total + len(text)) > MAX_CHARACTERS:
            return max(count, 1)
    return len(texts)
