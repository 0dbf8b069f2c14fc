"""Raw rows, with the columns and the encoding of SigNoz's tables, so that one reader serves both."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from typing import Protocol, TypedDict

import orjson

from truecount_queries.errors import TooLarge

MAX_REQUEST_BYTES = 256 * 2**20  # as rows, each of which repeats its resource
SIGNOZ_TABLES = {
    "spans": "signoz_traces.distributed_signoz_index_v3",
    "logs": "signoz_logs.distributed_logs_v2",
}


class Attributed(TypedDict):
    attributes_string: dict[str, str]
    attributes_number: dict[str, float]  # finite; NaN and the infinities are kept as text
    attributes_bool: dict[str, bool]
    resources_string: dict[str, str]
    scope_name: str


class RawSpan(Attributed):
    timestamp: int  # the start, in nanoseconds
    duration_nano: int
    trace_id: str  # lower-case hex, like every id
    span_id: str
    parent_span_id: str
    name: str
    kind: int
    status_code: int
    status_message: str
    trace_state: str
    events: list[str]  # JSON objects: name, timeUnixNano, attributeMap
    links: str  # a JSON array of objects: traceId, spanId, refType


class RawLog(Attributed):
    timestamp: int  # nanoseconds, or 0 when unset
    observed_timestamp: int
    trace_id: str
    span_id: str
    body: str


class Sink(Protocol):
    def submit(self, spans: Sequence[bytes] = (), logs: Sequence[bytes] = ()) -> Future[None]:
        """Queues `encoded` rows.

        The future resolves once they are on disk. Both the call and the future may raise `Unavailable`.
        """
        ...


def encoded(rows: Iterable[RawSpan | RawLog]) -> list[bytes]:
    """Encodes each row as JSON without its opening brace, so that its batch's number can be put in front."""
    lines, size = [], 0
    for row in rows:
        # Slicing also frees orjson's buffer, which takes kilobytes for each row.
        lines.append(orjson.dumps(row)[1:])
        size += len(lines[-1])
        if size > MAX_REQUEST_BYTES:
            raise TooLarge(
                f"These records take over {MAX_REQUEST_BYTES:,} bytes, counting each one's resource;"
                " send fewer at a time."
            )
    return lines
