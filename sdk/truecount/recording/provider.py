"""The tracer provider for a process that has none of its own, set up from the OTEL_* variables."""

import logging
import math
import os
import secrets

from opentelemetry.sdk.resources import OTELResourceDetector, Resource
from opentelemetry.sdk.trace import SpanLimits, SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.export import ConsoleSpanExporter, SimpleSpanProcessor
from opentelemetry.sdk.trace.id_generator import IdGenerator

from truecount.errors import TruecountError

# Events may be grades, so 128 are too few. A span that never ends must still not grow without bound.
_MAX_EVENTS = 10_000

_log = logging.getLogger("truecount")


def provider_from_environment() -> TracerProvider:
    provider = TracerProvider(
        resource=_resource(), id_generator=UnseededIds(), span_limits=span_limits(), shutdown_on_exit=False
    )
    try:
        match exporter_name():
            case "otlp":
                # Imported late, since the runner's processes import this module too and send nothing.
                from truecount.recording.delivery.destination import Destination
                from truecount.recording.delivery.processor import Delivery

                delivery = Delivery(Destination.from_environment(), provider.resource, _max_spans())
                provider.add_span_processor(delivery)
            case "console":
                provider.add_span_processor(SimpleSpanProcessor(ConsoleSpanExporter()))
    except Exception as error:
        # A deployment's telemetry settings are no reason to take its agent down.
        _log.error("Truecount will send nothing: %s", error)
        provider.add_span_processor(_Undeliverable())
    return provider


def exporter_name() -> str:
    stated = os.environ.get("OTEL_TRACES_EXPORTER", "").strip().lower() or "otlp"
    if "otlp" in map(str.strip, stated.split(",")):
        return "otlp"
    if stated not in ("console", "none"):
        raise TruecountError("bad_setting", "OTEL_TRACES_EXPORTER must be otlp, console or none.")
    return stated


def span_limits() -> SpanLimits:
    """Lifts OpenTelemetry's limits of 128, except those that a variable sets.

    OpenInference writes several attributes for each message, so a long conversation's call would lose
    its model and its token counts.
    """

    def unless_set(limit: int, *variables: str) -> int | None:
        return None if any(os.environ.get(f"OTEL_{name}_COUNT_LIMIT") for name in variables) else limit

    return SpanLimits(
        max_span_attributes=unless_set(SpanLimits.UNSET, "SPAN_ATTRIBUTE", "ATTRIBUTE"),
        max_event_attributes=unless_set(SpanLimits.UNSET, "EVENT_ATTRIBUTE", "ATTRIBUTE"),
        max_events=unless_set(_MAX_EVENTS, "SPAN_EVENT"),
    )


def _resource() -> Resource:
    try:
        return Resource.create()
    except RuntimeError:
        # `Resource.create` needs a pool of threads, which Python refuses to an exit handler.
        return Resource({"service.name": "unknown_service"}).merge(OTELResourceDetector().detect())


def _max_spans() -> float:
    size = os.environ.get("OTEL_BSP_MAX_QUEUE_SIZE", "").strip()
    if size and not (size.isdecimal() and int(size)):
        raise TruecountError(
            "bad_setting", f"OTEL_BSP_MAX_QUEUE_SIZE must be a positive number, not {size!r}."
        )
    return int(size) if size else math.inf


class UnseededIds(IdGenerator):
    """Ids that no seed affects.

    With the stock ids, two runs that call `random.seed(0)` would count as one.
    """

    def generate_span_id(self) -> int:
        return secrets.randbits(64) or 1

    def generate_trace_id(self) -> int:
        return secrets.randbits(128) or 1


class _Undeliverable(SpanProcessor):
    def force_flush(self, timeout_millis: int = 30_000) -> bool:
        return False
