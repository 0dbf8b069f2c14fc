"""The tracer provider for a process that has none of its own, set up from the OTEL_* variables."""

import atexit
import logging
import os
import secrets
import threading
import time
from collections.abc import Sequence

from opentelemetry.sdk.trace import ReadableSpan, SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.export import (
    BatchSpanProcessor,
    ConsoleSpanExporter,
    SpanExporter,
    SpanExportResult,
)
from opentelemetry.sdk.trace.id_generator import IdGenerator

from truecount.errors import TruecountError

EXIT_SECONDS = 2.0
# OpenTelemetry's 2,048 is too few for a job that records a day's outcomes in one loop.
QUEUE_SIZE = 32_768

_log = logging.getLogger("truecount")


def provider_from_environment() -> TracerProvider:
    provider = TracerProvider(id_generator=UnseededIds(), shutdown_on_exit=False)
    try:
        if exporter := exporter_from_environment():
            provider.add_span_processor(_Delivery(exporter, _queue_size()))
    except Exception as error:
        # A deployment's telemetry settings are no reason to take its agent down.
        _log.error("Truecount will send nothing: %s", error)
        provider.add_span_processor(_Undeliverable())
    return provider


def exporter_from_environment() -> SpanExporter | None:
    """The exporter that the variables ask for, or None if they turn export off."""
    names = {name.strip() for name in _variable("OTEL_TRACES_EXPORTER", default="otlp").split(",")}
    if "otlp" in names:
        return _otlp_exporter()
    if names == {"console"}:
        return ConsoleSpanExporter()
    if names == {"none"}:
        return None
    raise TruecountError("bad_setting", "OTEL_TRACES_EXPORTER must be otlp, console or none.")


def _otlp_exporter() -> SpanExporter:
    protocol = _variable(
        "OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "OTEL_EXPORTER_OTLP_PROTOCOL", default="http/protobuf"
    )
    # Python has no JSON exporter, and a receiver takes both encodings on one port.
    if protocol in ("http/protobuf", "http/json"):
        from opentelemetry.exporter.otlp.proto.http import trace_exporter as http

        return http.OTLPSpanExporter()
    if protocol != "grpc":
        raise TruecountError(
            "bad_setting", f"OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf or grpc, not {protocol!r}."
        )
    try:
        from opentelemetry.exporter.otlp.proto.grpc import trace_exporter as grpc
    except ImportError as error:
        raise TruecountError(
            "bad_setting", "The grpc protocol needs `pip install opentelemetry-exporter-otlp-proto-grpc`."
        ) from error
    return grpc.OTLPSpanExporter()


def _queue_size() -> int:
    size = _variable("OTEL_BSP_MAX_QUEUE_SIZE", default=str(QUEUE_SIZE))
    if not size.isdecimal():
        raise TruecountError("bad_setting", f"OTEL_BSP_MAX_QUEUE_SIZE must be a whole number, not {size!r}.")
    return int(size)


def _variable(*names: str, default: str) -> str:
    return next(filter(None, (os.environ.get(name, "").strip().lower() for name in names)), default)


class UnseededIds(IdGenerator):
    """The stock ids come from `random`, so two runs that call `random.seed(0)` would count as one."""

    def generate_span_id(self) -> int:
        return secrets.randbits(64) or 1

    def generate_trace_id(self) -> int:
        return secrets.randbits(128) or 1


class _Undeliverable(SpanProcessor):
    def force_flush(self, timeout_millis: int = 30_000) -> bool:
        return False


class _CountingExporter(SpanExporter):
    """Counts spans in and out, since a batch processor reports a flush as done whatever became of it."""

    def __init__(self, exporter: SpanExporter, capacity: int) -> None:
        self._exporter = exporter
        self._capacity = capacity
        self.reset()

    def reset(self) -> None:
        self._lock = threading.Lock()
        self.waiting = 0
        self._lost = 0

    def admit(self) -> bool:
        with self._lock:
            if self.waiting < self._capacity:
                self.waiting += 1
                return True
            self._lost += 1
            first = self._lost == 1
        if first:
            _log.warning("Truecount is dropping spans: %d are already waiting to be sent.", self._capacity)
        return False

    def take_lost(self) -> int:
        with self._lock:
            lost, self._lost = self._lost, 0
        return lost

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        result = SpanExportResult.FAILURE
        try:
            result = self._exporter.export(spans)
        finally:
            with self._lock:
                self.waiting -= len(spans)
                self._lost += 0 if result is SpanExportResult.SUCCESS else len(spans)
        return result

    def shutdown(self) -> None:
        self._exporter.shutdown()


class _Delivery(SpanProcessor):
    """Sends in the background, knows what it has lost, and holds up the interpreter's exit only briefly."""

    def __init__(self, exporter: SpanExporter, queue_size: int) -> None:
        self._counts = _CountingExporter(exporter, queue_size)
        self._batches = BatchSpanProcessor(self._counts, max_queue_size=queue_size)
        self._start()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._start)
        atexit.register(self.shutdown)

    def _start(self) -> None:
        self._counts.reset()
        self._closing = threading.Event()
        # Started ahead of need, because Python 3.12 can refuse a new thread during exit.
        self._closer = threading.Thread(target=self._close, name="truecount-exit", daemon=True)
        self._closer.start()

    def _close(self) -> None:
        self._closing.wait()
        self._batches.shutdown()  # type: ignore[no-untyped-call]

    def on_end(self, span: ReadableSpan) -> None:
        if span.context.trace_flags.sampled and not self._closing.is_set() and self._counts.admit():
            self._batches.on_end(span)

    def force_flush(self, timeout_millis: int = 30_000) -> bool:
        deadline = time.monotonic() + timeout_millis / 1000
        finished = self._batches.force_flush(timeout_millis)
        # Past the deadline nobody is listening, so a loss is left for the next flush to report.
        return finished and time.monotonic() < deadline and not self._counts.take_lost()

    def shutdown(self) -> None:
        atexit.unregister(self.shutdown)
        self._closing.set()
        self._closer.join(EXIT_SECONDS)
        if undelivered := self._counts.waiting + self._counts.take_lost():
            _log.warning("Truecount could not deliver %d spans.", undelivered)
