"""Posts one body, in as many parts as the endpoint needs, and finds what it would not take."""

from typing import NamedTuple

from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceResponse

from truecount.recording.delivery import bodies
from truecount.recording.delivery.transport import RefusedError, TooLargeError, Transport

_SHORTEST_PAUSE_SECONDS = 0.25
_LONGEST_PAUSE_SECONDS = 5
_LONGEST_ASKED_SECONDS = 60


class Loss(NamedTuple):
    records: int
    reason: str


def post(transport: Transport, body: bytes, timeout: float) -> list[Loss]:
    """Posts a body, and returns what the endpoint would not take.

    Raises `UndeliveredError` if the body must be sent again. A part that then arrives twice counts once.
    """
    try:
        partial = ExportTraceServiceResponse.FromString(transport.post(body, timeout)).partial_success
    except RefusedError as error:
        return [Loss(bodies.records_in(body), f"the endpoint refused them ({error})")]
    except TooLargeError:
        if parts := bodies.smaller(body):
            return [loss for part in parts for loss in post(transport, part, timeout)]
        return [Loss(bodies.records_in(body), "the endpoint refused them as too large")]
    except DecodeError:
        return []  # The status has already said that the request was taken.
    if partial.rejected_spans <= 0:
        return []
    return [Loss(partial.rejected_spans, f"the endpoint rejected them ({partial.error_message[:300]})")]


def pause(failures: int, retry_after: float | None) -> float:
    """The seconds to wait after so many failures in a row."""
    if retry_after is None:
        return min(_SHORTEST_PAUSE_SECONDS * 2.0 ** min(failures - 1, 10), _LONGEST_PAUSE_SECONDS)
    return min(max(retry_after, _SHORTEST_PAUSE_SECONDS), _LONGEST_ASKED_SECONDS)
