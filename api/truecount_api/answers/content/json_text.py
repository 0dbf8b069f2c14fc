"""Attributes that hold JSON as text."""

import ast
import json
import re
from typing import Any

MAX_DEPTH = 40
MAX_PYTHON = 200_000  # characters; Python's parser takes far more memory than JSON's


def parsed(text: str) -> Any:
    """Text that is no JSON, or nests too deeply for a case, stays text."""
    try:
        # Some libraries record a tool's result as Python prints it. Redaction needs to see its fields.
        is_python = text.startswith(("{'", "[{'")) and len(text) <= MAX_PYTHON
        data = json.loads(json.dumps(ast.literal_eval(text)) if is_python else text, parse_constant=str)
    except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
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
    """It begins as JSON, and that never ends: exporters limit the length of an attribute."""
    if not re.match(r'\[?\s*\{\s*"', text):
        return False
    try:
        json.JSONDecoder().raw_decode(text)
    except (ValueError, RecursionError):
        return True
    return False


def structured(value: Any) -> Any:
    """The object or list in a text. Any other value stays as it is, so the text "4" is no number."""
    return data if isinstance(value, str) and isinstance(data := parsed(value), dict | list) else value


def for_reading(value: Any) -> str:
    """Data is laid out in one way however it was written, so that two records of it compare equal."""
    data = structured(value)
    return data if isinstance(data, str) else json.dumps(data, indent=2, ensure_ascii=False, sort_keys=True)
