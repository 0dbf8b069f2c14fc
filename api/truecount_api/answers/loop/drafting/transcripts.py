"""What one decision was asked, did and answered, in the form that a case needs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from truecount_analysis.triage import ranking
from truecount_api.answers.content import tools
from truecount_api.answers.content.dialogue import Step
from truecount_api.answers.content.json_text import for_reading, parsed
from truecount_api.answers.content.messages import Result
from truecount_api.answers.content.reading import Content

_HANDOFF = "transfer_to_agent"  # ADK's
_STATE = "truecount.state.initial"
_ANSWERING_TOOL = "final_result"  # Pydantic AI has a model give its structured answer to this.


class Said(NamedTuple):
    role: str
    content: str


class Call(NamedTuple):
    """None is what was not recorded."""

    tool: str
    arguments: dict[str, Any] | None
    result: Result | None
    is_handoff: bool  # The framework makes it by itself, so a replay never sees it.
    is_pending: bool  # A model asked for it, and the decision ended before it was made.

    @property
    def is_recorded(self) -> bool:
        return self.arguments is not None and self.result is not None

    @property
    def has_failed(self) -> bool:
        return bool(self.result and self.result.failed)

    @property
    def changes_state(self) -> bool:
        return not self.is_handoff and ranking.changes_state(self.tool)


class Turn(NamedTuple):
    asked: str
    replies: list[str]  # More than one if the trace does not tell which the user was given.


@dataclass(frozen=True)
class Transcript:
    before: list[Said]  # the user's first turn
    turns: list[Turn]
    calls: list[Call]
    state: Any
    definitions: dict[str, tools.Definition]
    asides: int  # prompts that the program wrote for its models
    has_crashed: bool
    content: Content


def of(content: Content) -> Transcript:
    steps = [step for step in content.dialogue.steps if step.message.text or step.message.tool]
    starts = [at for at, step in enumerate(steps) if step.is_users]
    # Several messages at once are one opening.
    while starts[1:] and starts[1] == starts[0] + 1 and steps[starts[0]].run == steps[starts[1]].run:
        del starts[0]
    ids = {span["span_id"] for span in content.spans}
    states = (span["attributes"].get(_STATE) for span in (*content.spans, *content.around))
    return Transcript(
        before=[
            Said(step.message.role, step.message.text)
            for step in steps[: starts[0] if starts else 0]
            if step.message.text and not step.is_aside
        ],
        turns=[
            Turn(steps[start].message.text, _replies(steps[start + 1 : end]))
            for start, end in zip(starts, [*starts[1:], len(steps)], strict=False)
        ],
        calls=list(_calls(steps)),
        state=next((parsed(state) for state in states if state), None),
        definitions=tools.definitions(content.spans),
        asides=sum(step.is_aside and step.message.role == "user" for step in steps),
        has_crashed=any(span["failed"] and span["parent_span_id"] not in ids for span in content.spans),
        content=content,
    )


def _replies(turn: Sequence[Step]) -> list[str]:
    """What is said on the way to a tool call is no reply. After an aside, the answer before it may be."""
    replies: dict[bool, str] = {}
    for step in turn:
        message = step.message
        if message.role == "assistant":
            replies[step.is_aside] = message.text
        elif message.tool == _ANSWERING_TOOL and message.arguments is not None:
            replies = {step.is_aside: for_reading(message.arguments)}
        elif message.role == "tool_call" and step.is_asked_for:
            replies = {}
    return list(dict.fromkeys(replies.values()))


def _calls(steps: Sequence[Step]) -> Iterator[Call]:
    last_words = max((at for at, step in enumerate(steps) if step.message.role != "tool_call"), default=-1)
    for at, step in enumerate(steps):
        message, is_traced = step.message, bool(step.traced_by)
        if message.role == "tool_call" and message.tool != _ANSWERING_TOOL:
            yield Call(
                message.tool,
                message.arguments if isinstance(message.arguments, dict) else None,
                message.result,
                # OpenAI Agents has a tool for each handoff, with no span under its name.
                is_handoff=message.tool == _HANDOFF
                or (message.tool.startswith("transfer_to_") and not is_traced),
                is_pending=at > last_words and not (is_traced or message.result),
            )
