"""OTLP/HTTP requests, and how one is delivered."""

import time
from dataclasses import dataclass
from typing import Any

import httpx
from google.protobuf import json_format
from google.protobuf.message import DecodeError
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.logs.v1 import logs_service_pb2 as logs
from opentelemetry.proto.collector.metrics.v1 import metrics_service_pb2 as metrics
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as traces

from truecount.client.connection import Connection

JSON_KEYS = {"traces": "resourceSpans", "logs": "resourceLogs", "metrics": "resourceMetrics"}
_MESSAGES: dict[str, tuple[Any, Any]] = {
    "traces": (traces.ExportTraceServiceRequest, traces.ExportTraceServiceResponse),
    "logs": (logs.ExportLogsServiceRequest, logs.ExportLogsServiceResponse),
    "metrics": (metrics.ExportMetricsServiceRequest, metrics.ExportMetricsServiceResponse),
}
ATTEMPTS = 6
_RETRIED = (429, 502, 503, 504)
_LONGEST_PAUSE_SECONDS = 30
_JSON, _PROTOBUF = "application/json", "application/x-protobuf"


@dataclass(frozen=True)
class Protobuf:
    signal: str
    body: bytes


@dataclass(frozen=True)
class JsonLines:
    """Each line's number, and its resources as JSON without the list's brackets."""

    signal: str
    lines: list[tuple[int, str]]

    @property
    def body(self) -> bytes:
        return f'{{"{JSON_KEYS[self.signal]}":[{",".join(text for _, text in self.lines)}]}}'.encode()


Request = Protobuf | JsonLines


@dataclass(frozen=True)
class Complaint:
    """What the service did not take: all of a request, with a `status`, or some of its records."""

    message: str
    status: int | None = None


def signal_of(body: bytes) -> str | None:
    """One signal's protobuf often parses as another's, but then with fields that the schema lacks."""
    understood = {}
    for signal, (message, _) in _MESSAGES.items():
        try:
            request = message.FromString(body)
        except DecodeError:
            continue
        request.DiscardUnknownFields()
        understood[signal] = request.ByteSize()
    return max(understood, key=understood.__getitem__, default=None)


def deliver(connection: Connection, request: Request) -> Complaint | None:
    """Raises `TruecountError` for a failure that the next request would meet too."""
    kind = _PROTOBUF if isinstance(request, Protobuf) else _JSON
    response = _post(connection, request, kind)
    if response.status_code == 413:
        return Complaint("refused as too large", 413)
    try:
        if response.headers.get("content-type", "").startswith(kind):
            if response.status_code == 400:
                return Complaint(f"refused: {_decode(response, Status, kind).message}", 400)
            if response.status_code == 200:
                return _partial_success(response, request.signal, kind)
    except (DecodeError, json_format.ParseError):
        pass
    raise connection.failure(response)


def _post(connection: Connection, request: Request, kind: str) -> httpx.Response:
    body = request.body
    for attempt in range(1, ATTEMPTS + 1):
        response = connection.request(
            "POST", f"/v1/{request.signal}", content=body, headers={"content-type": kind}
        )
        if response.status_code not in _RETRIED or attempt == ATTEMPTS:
            break
        asked = response.headers.get("retry-after", "")
        time.sleep(min(int(asked) if asked.isdecimal() else 2**attempt / 4, _LONGEST_PAUSE_SECONDS))
    return response


def _partial_success(response: httpx.Response, signal: str, kind: str) -> Complaint | None:
    partial = _decode(response, _MESSAGES[signal][1], kind).partial_success
    # Each signal has its own name for the first field.
    rejected = getattr(partial, partial.DESCRIPTOR.fields_by_number[1].name)
    if rejected or partial.error_message:
        return Complaint(
            f"{rejected:,} of its records rejected: {partial.error_message or 'no reason was given'}"
        )
    return None


def _decode(response: httpx.Response, message: Any, kind: str) -> Any:
    if kind == _PROTOBUF:
        return message.FromString(response.content)
    return json_format.Parse(response.text, message(), ignore_unknown_fields=True)
