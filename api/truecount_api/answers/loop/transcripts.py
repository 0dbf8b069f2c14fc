"""What one decision was asked, did and answered, in the form that a case needs."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from truecount_api.answers.content import messages
from truecount_api.answers.content.json_text import is_cut, parsed
from truecount_api.answers.content.messages import ARGUMENTS, INPUT, OUTPUT, RESULT, exchanges
from truecount_api.answers.content.spans import Span, above, beneath, first, tool_calls

Message = dict[str, str]

_STATE = "truecount.state.initial"
_JSON = (*INPUT.lists, *OUTPUT.lists, *ARGUMENTS, *RESULT, _STATE)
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
    own = beneath(spans, own_ids)
    outer = list(above({span["span_id"]: span for span in spans}, own[0])) if own else []
    around, calls = [*own, *outer], tool_calls(own)
    inside_tools = {span["span_id"] for span in beneath(spans, [span["span_id"] for _, span in calls])}
    talking = [span for span in own if span["span_id"] not in inside_tools]
    heard = _heard(talking) or _heard(outer)
    # That of the decision's own span, else of its last call, else of a span above.
    speakers = (*(talking[:1] if len(own_ids) == 1 else ()), *reversed(talking), *outer)
    answers = (_spoken(its.said) for span in speakers for its in reversed(exchanges(span)))
    stated = (span["attributes"].get(_STATE) for span in around)
    return Transcript(
        messages=max(heard, key=lambda spoken: sum(its["role"] == "user" for its in spoken), default=[]),
        answer=next((said[-1]["content"] for said in answers if said), None),
        state=next((parsed(state) for state in stated if state), None),
        tools=[name for name, _ in calls],
        recordings=[found for name, span in calls if (found := _recording(name, span))],
        expired=any(span["is_expired"] for span in around),
        is_cut=any(is_cut(span["attributes"].get(name, "")) for span in around for name in _JSON),
        has_media=any(_MEDIA.search(first(span["attributes"], INPUT.lists) or "") for span in around),
    )


def _heard(spans: Sequence[Span]) -> list[list[Message]]:
    return [spoken for span in spans for its in exchanges(span) if (spoken := _spoken(its.heard))]


def _spoken(stated: Iterable[messages.Message]) -> list[Message]:
    """A case has its tool calls as recordings, and not among its messages."""
    roles = ("system", "user", "assistant")
    return [{"role": its.role, "content": its.content} for its in stated if its.role in roles]


def _recording(tool: str, span: Span) -> dict[str, Any] | None:
    attributes = span["attributes"]
    arguments, result = (first(attributes, names) for names in (ARGUMENTS, RESULT))
    if arguments is None or not isinstance(given := parsed(arguments or "{}"), dict):
        return None
    call = {"tool": tool, "arguments": given}
    if span["failed"] or "error.type" in attributes:
        return call | {
            "error": span["status_message"] or result or attributes.get("error.type") or "The tool failed."
        }
    return None if result is None else call | {"result": parsed(result)}
