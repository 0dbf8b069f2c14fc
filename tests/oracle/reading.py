"""How the recount reads one record's attributes. Absent and unreadable values are None, but for costs."""

from datetime import UTC, date, datetime
from decimal import Decimal, InvalidOperation
from time import time_ns

from tests.support.records import ATTRIBUTES, PLACEHOLDERS, SECOND

TOKENS = ("input", "output", "cache_read", "cache_write", "cache_write_1h", "reasoning")
UNREADABLE = Decimal(-1)  # below every amount, so any copy's readable one is the greatest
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


def usage(attributes):
    """One record's token counts, with their parts inside the input and the output (R9)."""
    counts = {name: tokens(attributes, name) for name in TOKENS}
    counts["cache_write"] = greatest([counts["cache_write"], counts["cache_write_1h"]])
    input, output, total = counts["input"], counts["output"] or 0, tokens(attributes, "total")
    cache, reasoning = (counts["cache_read"] or 0) + (counts["cache_write"] or 0), counts["reasoning"] or 0
    if reasoning > output:
        counts["output"] = output + reasoning
    if input is not None:
        without, with_it = ((input + its + output, input + its + output + reasoning) for its in (0, cache))
        if cache > input or (total in with_it and total not in without):
            counts["input"] += cache
        if total and total - counts["input"] > (counts["output"] or 0):
            counts["output"] = total - counts["input"]
    return counts


def money(attributes, name):
    value = number(attributes, name)
    if value is not None and 0 <= value <= 10**9:
        return round(value, 12)
    return None if lower(attributes, name) in PLACEHOLDERS else UNREADABLE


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


def is_tool(attributes):
    named = text(attributes, "tool") or text(attributes, "op") == "execute_tool"
    return bool(named) and not (is_inference(attributes) or is_agent(attributes) or is_grade_span(attributes))


def is_graders_span(attributes):
    marked = lower(attributes, "grader") == "true" or text(attributes, "agent") == "judge_output"
    return marked or text(attributes, "openinference.span.kind") == "EVALUATOR" or is_grade_span(attributes)


def states_tokens(attributes):
    return any(has(attributes, name) for name in ("input", "output")) or any(usage(attributes).values())


def states_a_cost(attributes):
    return money(attributes, "cost") is not None or bool(money(attributes, "library_cost"))


def is_call_like(attributes):
    return not is_grade_span(attributes) and bool(
        states_tokens(attributes)
        or (states_a_cost(attributes) and not is_tool(attributes))
        or is_inference(attributes)
        or (model(attributes) and response_id(attributes))
    )


def can_be(time):
    return instant("1971-01-01") <= time <= time_ns() + 86400 * SECOND


def sound(*times):
    """The first that can be true (R1). The present stands for the time at which the record was received."""
    return next(filter(can_be, times), time_ns())


def clamp(time):
    return min(time, LAST_INSTANT)


def instant(moment, zone=UTC):
    """Nanoseconds since 1970 for an RFC 3339 time, or for the midnight that starts a date."""
    parsed = datetime.fromisoformat(moment.isoformat() if isinstance(moment, date) else moment)
    return int(parsed.replace(tzinfo=parsed.tzinfo or zone).timestamp()) * SECOND + parsed.microsecond * 1000
