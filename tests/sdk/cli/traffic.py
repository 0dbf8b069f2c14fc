"""Small OTLP requests for the command line to send and read back."""

import hashlib
import json

from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.metrics.v1.metrics_service_pb2 import ExportMetricsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

NOON = 1_772_366_400 * 10**9  # 2026-03-01T12:00:00Z


def attributes(values):
    kinds = {str: "stringValue", int: "intValue", float: "doubleValue"}
    return [{"key": key, "value": {kinds[type(value)]: value}} for key, value in values.items()]


def call(service, id, model="gpt-4o-mini", **span):
    """A request with one model call, whose response id is `id`."""
    digest = hashlib.sha256(id.encode()).hexdigest()
    stated = {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": model,
        "gen_ai.response.id": id,
        "gen_ai.usage.input_tokens": 1000,
        "gen_ai.usage.output_tokens": 100,
    }
    span = {
        "traceId": digest[:32],
        "spanId": digest[32:48],
        "name": "chat",
        "startTimeUnixNano": str(NOON),
        "endTimeUnixNano": str(NOON + 10**9),
        "attributes": attributes(stated),
    } | span
    resource = {"attributes": attributes({"service.name": service})}
    return {"resourceSpans": [{"resource": resource, "scopeSpans": [{"spans": [span]}]}]}


def lines(*requests):
    return "".join(f"{json.dumps(request)}\n" for request in requests)


def protobuf(signal):
    if signal == "traces":
        request = ExportTraceServiceRequest()
        spans = request.resource_spans.add().scope_spans.add().spans
        spans.add(trace_id=b"t" * 16, span_id=b"s" * 8, name="chat", start_time_unix_nano=NOON)
    elif signal == "logs":
        request = ExportLogsServiceRequest()
        request.resource_logs.add().scope_logs.add().log_records.add(time_unix_nano=NOON, event_name="graded")
    else:
        request = ExportMetricsServiceRequest()
        metric = request.resource_metrics.add().scope_metrics.add().metrics.add(name="tokens")
        metric.sum.data_points.add(as_int=3)
    return request.SerializeToString()
