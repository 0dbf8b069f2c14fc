"""OTLP's three signals: how each is read, stored and answered."""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass

from google.protobuf.message import Message
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceResponse
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceResponse
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from truecount_ingest.otlp import from_json, from_protobuf
from truecount_ingest.otlp.rows import Batch
from truecount_queries.errors import Problem, Unavailable
from truecount_queries.raw import Sink

logger = logging.getLogger(__name__)

MAX_BODY_BYTES = 64 * 2**20
STORE_TIMEOUT_SECONDS = 60


@dataclass(frozen=True)
class Signal:
    name: str
    service: str
    from_protobuf: Callable[[bytes], Batch]
    from_json: Callable[[bytes], Batch]
    response: Callable[..., Message]
    rejected_field: str

    def reply(self, batch: Batch) -> Message:
        if not batch.complaint:
            return self.response()
        more = f" {batch.rejected} records were rejected in all." if batch.rejected > 1 else ""
        return self.response(
            partial_success={self.rejected_field: batch.rejected, "error_message": batch.complaint + more}
        )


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


def store(sink: Sink, batch: Batch) -> Future[None]:
    if batch.spans or batch.logs:
        return sink.submit(spans=batch.spans, logs=batch.logs)
    nothing_to_wait_for: Future[None] = Future()
    nothing_to_wait_for.set_result(None)
    return nothing_to_wait_for


def as_problem(error: Exception) -> Problem:
    """Any fault of ours must read as "try again": a client drops its batch on every other error."""
    if isinstance(error, Problem) and type(error) is not Problem:
        return error
    logger.error("An OTLP export failed.", exc_info=error)
    return Unavailable("The batch could not be stored; send it again.")
