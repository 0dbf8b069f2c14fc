"""How the recount reads one record's attributes. Absent and unreadable values are both None."""

from datetime import UTC, date, datetime
from decimal import Decimal, InvalidOperation

from .records import ATTRIBUTES, PLACEHOLDERS, SECOND

TOKENS = ("input", "output", "cache_read", "cache_write")
INFERENCE = {"chat", "text_completion", "generate_content", "embeddings", "completion", "acompletion"}
AGENT = {"invoke_agent", "invoke_workflow"}
LAST_INSTANT = int(datetime(2100, 1, 1, tzinfo=UTC).timestamp()) * SECOND


def first(values):
    return next((value for value in values if value is not None), None)


def greatest(values):
    return max((value for value in values if value is not None), default=None)


def has(attributes, name):
    return ATTRIBUTES.get(name, name) in attributes


def text(attributes, name):
    value = attributes.get(ATTRIBUTES.get(name, name))
    return None if value in (None, "") else str(value)


def lower(attributes, name):
    return (text(attributes, name) or "").strip().lower()


def number(attributes, name):
    try:
        value = Decimal(text(attributes, name) or "")
    except InvalidOperation:
        return None
    return value if value.is_finite() else None


def tokens(attributes, name):
    value = number(attributes, name)
    return int(value) if value is not None and 0 <= value <= 10**12 and value == int(value) else None


def money(attributes, name):
    value = number(attributes, name)
    return round(value, 12) if value is not None and 0 <= value <= 10**9 else None


def response_id(attributes):
    return None if lower(attributes, "id") in PLACEHOLDERS else text(attributes, "id")


def model(attributes):
    return text(attributes, "model") or text(attributes, "responder")


def is_inference(attributes):
    kind = text(attributes, "openinference.span.kind")
    return text(attributes, "op") in INFERENCE or kind in ("LLM", "EMBEDDING")


def is_agent(attributes):
    return text(attributes, "op") in AGENT or text(attributes, "openinference.span.kind") in (
        "AGENT",
        "CHAIN",
    )


def is_grade_span(attributes):
    return bool(text(attributes, "evaluation")) and not is_inference(attributes) and not is_agent(attributes)


def is_graders_span(attributes):
    marked = lower(attributes, "grader") == "true" or text(attributes, "agent") == "judge_output"
    return marked or is_grade_span(attributes)


def is_call_like(attributes):
    return not is_grade_span(attributes) and bool(
        any(has(attributes, name) for name in TOKENS)
        or money(attributes, "cost") is not None
        or money(attributes, "library_cost")
        or is_inference(attributes)
        or (model(attributes) and response_id(attributes))
    )


def clamp(time):
    return min(time, LAST_INSTANT)


def instant(moment, zone=UTC):
    """Nanoseconds since 1970 for an RFC 3339 time, or for the midnight that starts a date."""
    parsed = datetime.fromisoformat(moment.isoformat() if isinstance(moment, date) else moment)
    return int(parsed.replace(tzinfo=parsed.tzinfo or zone).timestamp()) * SECOND + parsed.microsecond * 1000
