"""Prompts and answers in the message format of OpenTelemetry's GenAI conventions."""

import json
from collections.abc import Mapping


def messages_json(content: object, role: str) -> str:
    """Encodes `content`, which is a list of chat messages, or else the body of one message from `role`."""
    if isinstance(content, list | tuple) and all(isinstance(m, Mapping) and "role" in m for m in content):
        messages = [m if "parts" in m else _message(m["role"], m.get("content")) for m in content]
    else:
        messages = [_message(role, content)]
    return json.dumps(messages, default=str)


def _message(role: str, body: object) -> dict[str, object]:
    text = body if isinstance(body, str) else json.dumps(body, default=str)
    return {"role": role, "parts": [{"type": "text", "content": text}]}
