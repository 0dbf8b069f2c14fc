"""Collects a run's spans and sends them by OTLP, knowing whether every one arrived."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

import requests
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import (
    ConsoleSpanExporter,
    SimpleSpanProcessor,
    SpanExporter,
    SpanExportResult,
)
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from truecount import TruecountError
from truecount.recording.delivery.destination import Destination
from truecount.recording.provider import UnseededIds, exporter_name, span_limits

BATCH = 2048


class Outbox:
    """Spans recorded on `provider` wait here until `send`. A background queue could drop some unseen.

    With an `endpoint`, no OTEL_* variable counts: they may turn tracing off, or hold the key to
    another service. With none, they say where to send.
    """

    def __init__(self, endpoint: str | None, timeout: float = 10) -> None:
        self._destination = endpoint or "the OTLP endpoint"
        self._spans = InMemorySpanExporter()
        with _without_otel_variables():
            self.provider = TracerProvider(
                resource=Resource.create({"service.name": "toyworld"}),
                id_generator=UnseededIds(),
                span_limits=span_limits(),
                shutdown_on_exit=False,
            )
            self.provider.add_span_processor(SimpleSpanProcessor(self._spans))
            exporter = None if endpoint is None else _exporter(endpoint, timeout)
        self._exporter = exporter or _exporter_from_environment()

    def send(self) -> None:
        spans = self._spans.get_finished_spans()
        try:
            for sent in range(0, len(spans), BATCH):
                if self._exporter.export(spans[sent : sent + BATCH]) is not SpanExportResult.SUCCESS:
                    raise TruecountError(
                        "undelivered",
                        f"Only {sent} of {len(spans)} spans reached {self._destination}. "
                        "Is `truecount serve` running there?",
                    )
        finally:
            self._exporter.shutdown()


def _exporter_from_environment() -> SpanExporter:
    if exporter_name() == "none":
        raise TruecountError("bad_setting", "OTEL_TRACES_EXPORTER is none, so give an endpoint.")
    if exporter_name() == "console":
        return ConsoleSpanExporter()
    if Destination.from_environment().protocol == "http":
        return OTLPSpanExporter()
    from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as grpc

    return grpc.OTLPSpanExporter()


def _exporter(endpoint: str, timeout: float) -> SpanExporter:
    try:
        url = urlsplit(endpoint)
        valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        valid = False
    if not valid:
        raise TruecountError(
            "invalid_argument", f"The endpoint must be a URL such as http://127.0.0.1:8420, not {endpoint!r}."
        )
    session = requests.Session()
    # A proxy from the environment cannot reach this machine's own ports.
    session.trust_env = url.hostname not in ("localhost", "127.0.0.1", "::1")
    traces = f"{endpoint.rstrip('/').removesuffix('/v1/traces')}/v1/traces"
    return OTLPSpanExporter(traces, timeout=timeout, session=session)


@contextmanager
def _without_otel_variables() -> Iterator[None]:
    """Hides the OTEL_* variables, which OpenTelemetry reads in constructors that cannot override them all."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("OTEL_")}
    try:
        yield
    finally:
        os.environ.update(hidden)
