"""The bodies of OTLP requests: how they are made, joined and made smaller."""

import secrets
import time
from collections.abc import Iterable, Iterator

from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import ScopeSpans, Span
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.util.instrumentation import InstrumentationScope
from opentelemetry.trace import SpanContext

# A span must stay under the 64 MiB that the service takes in one request.
MAX_SPAN_BYTES = 60 * 2**20
_LONG_BYTES = 1024
_REPORT, _REPORTED = "truecount.dropped", "truecount.dropped.records"


def of_span(span: ReadableSpan) -> bytes:
    body: bytes = encode_spans([span]).SerializeToString()
    while len(body) > MAX_SPAN_BYTES and (parts := smaller(body)):
        (body,) = parts
    return body


def of_drops(count: int, resource: Resource) -> bytes:
    """Makes a span that reports dropped records to `doctor`. Its ids are fixed, so a resend counts once."""
    now = time.time_ns()
    report = ReadableSpan(
        _REPORT,
        SpanContext(secrets.randbits(128) or 1, secrets.randbits(64) or 1, is_remote=False),
        resource=resource,
        attributes={_REPORTED: count},
        start_time=now,
        end_time=now,
        instrumentation_scope=InstrumentationScope("truecount"),
    )
    return of_span(report)


def joined(bodies: Iterable[bytes]) -> bytes:
    """One body that states each resource and scope once, which the receiver reads much faster."""
    whole = ExportTraceServiceRequest()
    scopes: dict[tuple[bytes, bytes, str], ScopeSpans] = {}
    for group in ExportTraceServiceRequest.FromString(b"".join(bodies)).resource_spans:
        for scope in group.scope_spans:
            key = group.resource.SerializeToString(), scope.scope.SerializeToString(), scope.schema_url
            if key not in scopes:
                into = whole.resource_spans.add(resource=group.resource, schema_url=group.schema_url)
                scopes[key] = into.scope_spans.add(scope=scope.scope, schema_url=scope.schema_url)
            scopes[key].spans.extend(scope.spans)
    return whole.SerializeToString()


def smaller(body: bytes) -> list[bytes]:
    """Halves a body, or drops the longest texts of its only span. Returns nothing if neither is possible."""
    first, second = ExportTraceServiceRequest.FromString(body), ExportTraceServiceRequest.FromString(body)
    spans = list(_spans(first))
    if len(spans) == 1:
        return [first.SerializeToString()] if _shorten(spans[0]) else []
    wanted = len(spans) // 2
    for head, tail in zip(_scopes(first), _scopes(second), strict=True):
        taken = min(wanted, len(head.spans))
        del head.spans[taken:], tail.spans[:taken]
        wanted -= taken
    return [first.SerializeToString(), second.SerializeToString()] if spans else []


def records_in(body: bytes) -> int:
    """Counts the records lost with this body. A report of drops counts for all that it reports."""
    return sum(
        next((pair.value.int_value for pair in span.attributes if pair.key == _REPORTED), 1)
        for span in _spans(ExportTraceServiceRequest.FromString(body))
    )


def _shorten(span: Span) -> bool:
    """Drops a span's longest texts, and says whether it could. Costs and grades are short, and so stay."""
    owners: list[Span | Span.Event] = [span, *span.events]
    longest = max((pair.ByteSize() for owner in owners for pair in owner.attributes), default=0)
    if len(span.status.message) > max(longest, _LONG_BYTES):
        span.status.message = span.status.message[:_LONG_BYTES]
        return True
    for owner in owners:
        for at in reversed(range(len(owner.attributes))):
            if owner.attributes[at].ByteSize() > max(longest // 2, _LONG_BYTES):
                del owner.attributes[at]
                span.dropped_attributes_count += 1
    return longest > _LONG_BYTES


def _scopes(request: ExportTraceServiceRequest) -> Iterator[ScopeSpans]:
    return (scope for group in request.resource_spans for scope in group.scope_spans)


def _spans(request: ExportTraceServiceRequest) -> Iterator[Span]:
    return (span for scope in _scopes(request) for span in scope.spans)
