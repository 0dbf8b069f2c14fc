"""Attributes that hold JSON as text."""

import json
import re
from typing import Any

MAX_DEPTH = 40


def parsed(text: str) -> Any:
    """Text that is no JSON, or nests too deeply for a case, stays text."""
    try:
        data = json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return text
    level = [data]
    for _ in range(MAX_DEPTH):
        level = [
            item
            for its in level
            if isinstance(its, dict | list)
            for item in (its.values() if isinstance(its, dict) else its)
        ]
    return text if level else data


def is_cut(text: str) -> bool:
    """It begins as JSON, and does not end so: exporters limit the length of an attribute."""
    return bool(re.match(r'\[?\s*\{\s*"', text)) and isinstance(parsed(text), str)


def for_reading(value: Any) -> str:
    """Data is laid out in one way however it was written, so that two records of it compare equal."""
    data = parsed(value) if isinstance(value, str) else value
    if isinstance(value, str) and not isinstance(data, dict | list):
        return value
    return json.dumps(data, indent=2, ensure_ascii=False, sort_keys=True)
