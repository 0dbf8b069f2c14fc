"""Reads the id, model, usage and tier of a provider's response, and none of its content.

The response may be an object or a dictionary. What cannot be read is left unknown.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from enum import Enum
from typing import Any

from truecount.pricing.usage_objects import counts_in, tier_in
from truecount.recording.tracing import Attributes, stated
from truecount.recording.usage_attributes import usage_attributes

_DEPTH = 3  # levels of a usage object: its details, a list of them, and each one's count


def response_attributes(response: object) -> Attributes:
    usage, counts = dict[str, Any](), None
    # The call was made and paid for, so no oddity of its response may fail the agent.
    with suppress(Exception):
        usage = _usage(response)
        counts = counts_in(usage)
    served = {"service_tier": _text(response, "service_tier", "serviceTier.type")}
    return stated(
        {
            "gen_ai.response.id": _text(response, "id", "response_id", "responseId"),
            "gen_ai.response.model": _text(response, "model", "model_version", "modelVersion"),
            **usage_attributes(counts or {}, tier_in(usage) or tier_in(served)),
        }
    )


def _usage(response: object) -> dict[str, Any]:
    found = (_at(response, name) for name in ("usage", "usage_metadata", "usageMetadata"))
    usage = next((its for its in found if its is not None), {})
    # Gemini's libraries spell in snake case what its API has in camel case.
    plain = _plain(usage, _DEPTH, camel_case=_at(usage, "prompt_token_count") is not None)
    return plain if isinstance(plain, dict) else {}


def _plain(value: object, depth: int, camel_case: bool) -> Any:
    """Converts a library's object to plain JSON data, down to `depth` levels."""
    if isinstance(value, Enum):
        return value.value if isinstance(value.value, str) else value.name
    if isinstance(value, str | int | float):
        return value
    if not depth:
        return None
    if isinstance(value, Sequence) and not hasattr(value, "_fields"):
        return [_plain(item, depth - 1, camel_case) for item in value]
    return {
        _camel(name) if camel_case else name: _plain(inner, depth - 1, camel_case)
        for name, inner in _fields(value)
        if inner is not None and not callable(inner)
    }


def _fields(value: Any) -> Iterable[tuple[str, object]]:
    if isinstance(value, Mapping):
        return value.items()
    # Pydantic; iterating also gives the fields that its class does not declare.
    if hasattr(type(value), "model_dump"):
        return list(value)
    if hasattr(type(value), "ListFields"):  # protobuf
        return ((field.name, inner) for field, inner in value.ListFields())
    return ((name, _at(value, name)) for name in dir(value) if not name.startswith("_"))


def _camel(name: str) -> str:
    return re.sub("_([a-z])", lambda match: match[1].upper(), name)


def _text(response: object, *paths: str) -> str | None:
    values = (_at(response, path) for path in paths)
    return next((str.__str__(value) for value in values if isinstance(value, str) and value), None)


def _at(value: object, path: str) -> object:
    with suppress(Exception):
        for name in path.split("."):
            value = value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)
        return value
    return None
