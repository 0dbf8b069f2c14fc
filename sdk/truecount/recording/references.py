"""The short text by which another process finds a decision: TRACE-SPAN-TYPE."""

import re

from opentelemetry.trace import SpanContext, TraceFlags

from truecount import arguments

_FORM = re.compile(r"([0-9a-f]{32})-([0-9a-f]{16})-(.+)", re.DOTALL)


def write(span: SpanContext, decision_type: str) -> str:
    return f"{span.trace_id:032x}-{span.span_id:016x}-{decision_type}"


def read(reference: str) -> tuple[SpanContext, str]:
    """The decision's span and its type."""
    match = _FORM.fullmatch(reference.strip()) if isinstance(reference, str) else None
    if match is None:
        raise arguments.invalid(f"reference must be the text of a decision's `reference`, not {reference!r}.")
    flags = TraceFlags(TraceFlags.SAMPLED)
    return SpanContext(int(match[1], 16), int(match[2], 16), is_remote=True, trace_flags=flags), match[3]
