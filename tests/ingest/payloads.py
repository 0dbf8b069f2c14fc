"""OTLP requests, written once as JSON and turned into protobuf by protobuf's own parser."""

import json
from base64 import b64encode

from google.protobuf import json_format
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

TRACE = "0af7651916cd43dd8448eb211c80319c"
SPAN = "b7ad6b7169203331"


def pairs(values):
    return [{"key": key, "value": value} for key, value in values.items()]


RESOURCE = {"attributes": pairs({"service.name": {"stringValue": "shop"}, "pid": {"intValue": "7"}})}


def span(**fields):
    times = {"startTimeUnixNano": "1000", "endTimeUnixNano": "1500"}
    return {"traceId": TRACE, "spanId": SPAN, "name": "chat", **times, **fields}


def traces(*spans):
    scope = {"scope": {"name": "lib"}, "spans": list(spans)}
    return {"resourceSpans": [{"resource": RESOURCE, "scopeSpans": [scope]}]}


def logs(*records):
    scope = {"scope": {"name": "lib"}, "logRecords": list(records)}
    return {"resourceLogs": [{"resource": RESOURCE, "scopeLogs": [scope]}]}


def as_json(request):
    return json.dumps(request).encode()


def as_protobuf(request):
    def ids_in_base64(fields):
        return {k: b64encode(bytes.fromhex(v)).decode() if k.endswith("Id") else v for k, v in fields.items()}

    message = ExportLogsServiceRequest() if "resourceLogs" in request else ExportTraceServiceRequest()
    fields = json.loads(as_json(request), object_hook=ids_in_base64)
    return json_format.ParseDict(fields, message).SerializeToString()
