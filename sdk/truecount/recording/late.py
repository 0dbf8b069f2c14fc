"""Grades given after the fact, from any process."""

import logging
from typing import Unpack

from opentelemetry.context import Context
from opentelemetry.trace import Link, TracerProvider

from truecount import arguments
from truecount.recording import references, tracing
from truecount.recording.grades import Details, Source, grade_attributes

_log = logging.getLogger("truecount")


def grade(
    name: str,
    correct: bool | None = None,
    *,
    source: Source,
    reference: str | None = None,
    response_id: str | None = None,
    key: str | int | None = None,
    service: str | None = None,
    tracer_provider: TracerProvider | None = None,
    **details: Unpack[Details],
) -> None:
    """Grade an earlier decision, named by its `reference`, its `key` or a call's `response_id`.

    `service` names the service whose key it is, where several use the same keys.
    """
    attributes = grade_attributes(name, correct, source, details)
    if sum(subject is not None for subject in (reference, response_id, key)) != 1:
        raise arguments.invalid("Name the decision by exactly one of reference, response_id and key.")
    if service is not None:
        if key is None:
            raise arguments.invalid("service says whose key it is, so it needs key.")
        attributes["truecount.grade.service"] = arguments.text("service", service)
    links = []
    if reference is not None:
        # With its type stated, a decision counts even if none of its calls was recorded.
        span, attributes["augmentloop.decision.type"] = references.read(reference)
        if not span.is_valid:
            _log.warning("Truecount dropped the grade %r: its decision was made with tracing off.", name)
            return
        links.append(Link(span))
    elif response_id is not None:
        attributes["gen_ai.response.id"] = arguments.text("response_id", response_id)
    else:
        attributes["truecount.key"] = arguments.text("key", key)
    # The grade gets a trace of its own. Beneath the current span, it would be about that span's calls.
    tracer = tracing.tracer(tracer_provider)
    tracer.start_span(f"grade {name}", Context(), attributes=attributes, links=links).end()


def outcome(
    name: str,
    correct: bool | None = None,
    *,
    reference: str | None = None,
    response_id: str | None = None,
    key: str | int | None = None,
    service: str | None = None,
    tracer_provider: TracerProvider | None = None,
    **details: Unpack[Details],
) -> None:
    """Record how an earlier decision turned out: a grade whose source is `reality`."""
    grade(
        name,
        correct,
        source="reality",
        reference=reference,
        response_id=response_id,
        key=key,
        service=service,
        tracer_provider=tracer_provider,
        **details,
    )
