"""OTLP's three signals: how each is read, stored and answered."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

from google.protobuf.message import Message
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from truecount_ingest.otlp import from_json, from_protobuf
from truecount_ingest.otlp.rows import Batch
from truecount_queries import meters
from truecount_queries.errors import Problem, Unavailable
from truecount_queries.intake.raw import Sink, encoded
from truecount_queries.worker import Worker

logger = logging.getLogger(__name__)

MAX_BODY_BYTES = 64 * 2**20
STORE_TIMEOUT_SECONDS = 60
MEDIUM_BODY_BYTES = 64 * 2**10  # smaller bodies are decoded in this process, so they start no worker
LARGE_BODY_BYTES = 4 * 2**20

# Rows take many times a body's memory, so one body of each size is decoded at a time, and a large body holds
# up no smaller one. Medium bodies go to the worker.
_SMALL, _MEDIUM, _LARGE = (ThreadPoolExecutor(1, "decoder") for _ in range(3))
_WORKER = Worker()


class Decoded(NamedTuple):
    spans: list[bytes]
    logs: list[bytes]
    rejected: int
    complaint: str


@dataclass(frozen=True)
class Signal:
    name: str
    service: str
    from_protobuf: Callable[[bytes], Batch]
    from_json: Callable[[bytes], Batch]
    response: Callable[..., Message]
    rejected_field: str

    def take(
        self, body: bytes, decode: Callable[[bytes], Batch], sink: Sink
    ) -> Future[tuple[Message, Future[None]]]:
        """Decodes and stores a body. The result is the reply, and a future to wait for before sending it."""

        def work() -> tuple[Message, Future[None]]:
            batch = _WORKER.run(_decoded, decode, body) if lane is _MEDIUM else _decoded(decode, body)
            stored = _store(sink, batch)
            meters.REJECTED.inc(batch.rejected)
            return self.reply(batch), stored

        lane = (
            _SMALL if len(body) < MEDIUM_BODY_BYTES else _LARGE if len(body) > LARGE_BODY_BYTES else _MEDIUM
        )
        return lane.submit(work)

    def reply(self, batch: Decoded) -> Message:
        if not batch.complaint:
            return self.response()
        more = f" {batch.rejected} records were rejected in all." if batch.rejected > 1 else ""
        return self.response(
            partial_success={self.rejected_field: batch.rejected, "error_message": batch.complaint + more}
        )


def _decoded(decode: Callable[[bytes], Batch], body: bytes) -> Decoded:
    batch = decode(body)
    return Decoded(encoded(batch.spans), encoded(batch.logs), batch.rejected, batch.complaint)


def _drop(body: bytes) -> Batch:
    return Batch()


SIGNALS = (
    Signal(
        "traces",
        "opentelemetry.proto.collector.trace.v1.TraceService",
        from_protobuf.traces,
        from_json.traces,
        ExportTraceServiceResponse,
        "rejected_spans",
    ),
    Signal(
        "logs",
        "opentelemetry.proto.collector.logs.v1.LogsService",
        from_protobuf.logs,
        from_json.logs,
        ExportLogsServiceResponse,
        "rejected_log_records",
    ),
    # One endpoint setting sends all three signals here, so a refusal would only fill the sender's log.
    Signal(
        "metrics",
        "opentelemetry.proto.collector.metrics.v1.MetricsService",
        _drop,
        _drop,
        ExportMetricsServiceResponse,
        "rejected_data_points",
    ),
)


def _store(sink: Sink, batch: Decoded) -> Future[None]:
    if batch.spans or batch.logs:
        return sink.submit(spans=batch.spans, logs=batch.logs)
    nothing_to_wait_for: Future[None] = Future()
    nothing_to_wait_for.set_result(None)
    return nothing_to_wait_for


def refused(error: Exception) -> Problem:
    """Turns any fault of ours into "try again", since a client drops its batch on every other error."""
    if not isinstance(error, Problem) or type(error) is Problem:
        logger.error("An OTLP export failed.", exc_info=error)
        error = Unavailable("The batch could not be stored; send it again.")
    meters.REFUSED.labels(error.code).inc()
    # The traceback holds all that was decoded, in a cycle that might not be collected for a long time.
    return error.with_traceback(None)
