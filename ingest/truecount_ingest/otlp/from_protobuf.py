"""Read OTLP's binary protobuf encoding."""

from base64 import b64encode
from collections.abc import Iterable

from google.protobuf.message import Message
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.logs.v1.logs_pb2 import LogRecord
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from truecount_ingest.otlp import limits, repair, rows
from truecount_ingest.otlp.rows import Batch, Origin, Value
from truecount_queries.intake.raw import RawLog, RawSpan

_UNSET_IDS = (bytes(8), bytes(16))


def traces(body: bytes) -> Batch:
    batch = Batch()
    request = repair.parse_protobuf(ExportTraceServiceRequest, body)
    groups = request.resource_spans
    scopes = [scope for group in groups for scope in group.scope_spans]
    limits.check_records(sum(len(scope.spans) for scope in scopes))
    if len(body) > limits.MAX_ITEMS:
        limits.check_items(
            sum(len(span.events) + len(span.links) for scope in scopes for span in scope.spans)
        )
    for group in groups:
        resource = rows.texts(_attributes(group.resource.attributes))
        for scope in group.scope_spans:
            origin = Origin(resource, scope.scope.name)
            for span in scope.spans:
                try:
                    batch.spans.append(_span(origin, span))
                except ValueError as error:
                    batch.reject(f"Span {span.name[:80]!r} was rejected: {error}.")
    return batch if batch.spans or batch.rejected else _without_records(request, "spans")


def logs(body: bytes) -> Batch:
    batch = Batch()
    request = repair.parse_protobuf(ExportLogsServiceRequest, body)
    groups = request.resource_logs
    limits.check_records(sum(len(scope.log_records) for group in groups for scope in group.scope_logs))
    for group in groups:
        resource = rows.texts(_attributes(group.resource.attributes))
        for scope in group.scope_logs:
            origin = Origin(resource, scope.scope.name)
            batch.logs.extend(_log(origin, record) for record in scope.log_records)
    return batch if batch.logs else _without_records(request, "logs")


def _without_records(request: Message, records: str) -> Batch:
    """Accepts an empty export, but complains of unknown fields, which show another kind of message."""
    batch, size = Batch(), request.ByteSize()
    request.DiscardUnknownFields()
    if request.ByteSize() < size:
        batch.reject(f"Nothing was stored: the body holds no OTLP {records}, but fields of another kind.", 0)
    return batch


def _span(origin: Origin, span: Span) -> RawSpan:
    status, events, links = span.status, span.events, span.links
    return rows.span(
        origin,
        trace_id=_id(span.trace_id, 16),
        span_id=_id(span.span_id, 8),
        parent_span_id=_id(span.parent_span_id, 8),
        name=span.name,
        kind=span.kind,
        start=span.start_time_unix_nano,
        end=span.end_time_unix_nano,
        status_code=status.code,
        status_message=status.message,
        trace_state=span.trace_state,
        attributes=_attributes(span.attributes),
        dropped_attributes=span.dropped_attributes_count,
        # Most spans have no events or links, and testing for that is much cheaper than iterating.
        events=[_event(event) for event in events] if events else [],
        links=[(_id(link.trace_id, 16), _id(link.span_id, 8)) for link in links] if links else (),
    )


def _event(event: Span.Event) -> str:
    return rows.event(event.name, event.time_unix_nano, _attributes(event.attributes))


def _log(origin: Origin, record: LogRecord) -> RawLog:
    return rows.log(
        origin,
        trace_id=_id(record.trace_id, 16),
        span_id=_id(record.span_id, 8),
        time=record.time_unix_nano,
        observed_time=record.observed_time_unix_nano,
        event_name=record.event_name,
        body=record.body.bytes_value.decode(errors="replace") or _value(record.body),
        attributes=_attributes(record.attributes),
    )


def _id(raw: bytes, size: int) -> str:
    return raw.hex() if len(raw) == size and raw not in _UNSET_IDS else ""


def _attributes(pairs: Iterable[KeyValue]) -> dict[str, Value]:
    # The hot loop. Trying the two usual types first spares most values the slower `WhichOneof`.
    return {pair.key: (held := pair.value).string_value or held.int_value or _value(held) for pair in pairs}


def _value(held: AnyValue) -> Value:
    match held.WhichOneof("value"):
        case "double_value":
            return rows.double(held.double_value)
        case "bool_value":
            return held.bool_value
        case "string_value":
            return held.string_value
        case "int_value":
            return held.int_value
        case "array_value":
            return [_value(item) for item in held.array_value.values]
        case "kvlist_value":
            return _attributes(held.kvlist_value.values)
        case "bytes_value":
            return b64encode(held.bytes_value).decode()
    return None
