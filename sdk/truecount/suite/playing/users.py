"""Simulated users. Each hears the conversation, and replies or leaves."""

from collections.abc import Callable, Mapping
from typing import Any

from truecount.suite.expectations import plain
from truecount.suite.interface import Turn
from truecount.suite.playing.endpoints import ChatModel, text_of

User = Callable[[list[dict[str, str]]], str | None]

SCRIPTED_REVISION = "scripted-1"
MODEL_REVISION = 1  # raise it with any change to the prompt

_LEAVES = "[END]"
_PROMPT = """You play a user who talks to an assistant. Write the user's next message, and nothing else.
Tell only what you are asked for, and invent no facts.
When you have what you came for, or it cannot be had, write {}.
"""


def scripted(policy: Mapping[str, Any]) -> User:
    left = list(policy.get("replies", ()))

    def reply(messages: list[dict[str, str]]) -> str | None:
        heard = plain(messages[-1]["content"])
        fitting = (at for at, rule in enumerate(left) if plain(rule.get("when", "")) in heard)
        return None if (at := next(fitting, None)) is None else str(left.pop(at)["say"])

    return reply


def played_by(model: ChatModel, policy: Mapping[str, Any], turn: Turn) -> User:
    lines = [_PROMPT.format(_LEAVES), *([f"Your goal: {policy['goal']}"] if "goal" in policy else [])]
    lines += [f"At the right moment, say in effect: {rule['say']}" for rule in policy.get("replies", ())]

    has_left = False

    def reply(messages: list[dict[str, str]]) -> str | None:
        nonlocal has_left
        if has_left:
            return None
        spoken = (
            f"{message['role']}: {message['content']}" for message in messages if message["role"] != "system"
        )
        asked = [
            {"role": "system", "content": "\n".join(lines)},
            {"role": "user", "content": "\n\n".join(spoken)},
        ]
        text = text_of(model.complete(turn, asked)).strip()
        has_left = _LEAVES in text
        return text.replace(_LEAVES, "").strip() or None

    return reply
