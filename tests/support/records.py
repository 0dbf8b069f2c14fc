"""A neutral model of traffic, a short way to write it, and its encoding as OTLP request bodies."""

import base64
import hashlib
import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from google.protobuf.json_format import MessageToDict
from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, ArrayValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Status

SECOND = 10**9
MONDAY_NOON = int(datetime(2026, 3, 2, 12, tzinfo=UTC).timestamp()) * SECOND
PROTOBUF = "application/x-protobuf"
JSON = "application/json"
GRADE_EVENT = "gen_ai.evaluation.result"
PLACEHOLDERS = {"", "none", "null", "undefined"}

# Cases are written with the short names. Any other name is sent as it stands.
ATTRIBUTES = {
    "op": "gen_ai.operation.name",
    "agent": "gen_ai.agent.name",
    "id": "gen_ai.response.id",
    "model": "gen_ai.request.model",
    "responder": "gen_ai.response.model",
    "input": "gen_ai.usage.input_tokens",
    "output": "gen_ai.usage.output_tokens",
    "cache_read": "gen_ai.usage.cache_read.input_tokens",
    "cache_write": "gen_ai.usage.cache_creation.input_tokens",
    "cache_write_1h": "anthropic.usage.cache_creation.ephemeral_1h_input_tokens",
    "reasoning": "gen_ai.usage.reasoning.output_tokens",
    "total": "gen_ai.usage.total_tokens",
    "tier": "truecount.service_tier",
    "tool": "gen_ai.tool.name",
    "tool_call_id": "gen_ai.tool.call.id",
    "added_cost": "truecount.cost.usd",
    "cost_kind": "truecount.cost.kind",
    "library_cost": "gen_ai.usage.cost",
    "cost": "augmentloop.cost.usd",
    "evaluation": "gen_ai.evaluation.name",
    "label": "gen_ai.evaluation.score.label",
    "value": "gen_ai.evaluation.score.value",
    "direction": "truecount.grade.direction",
    "evaluator_type": "gen_ai.evaluation.evaluator.type",
    "evaluator_id": "gen_ai.evaluation.evaluator.id",
    "error": "error.type",
    "source": "augmentloop.grade.source",
    "reason": "augmentloop.grade.reason",
    "scope": "truecount.grade.scope",
    "key": "truecount.key",
    "key_service": "truecount.grade.service",
    "conversation": "gen_ai.conversation.id",
    "grader": "truecount.grader",
    "grader_id": "truecount.grader.id",
    "grader_cost": "truecount.grader.cost.usd",
    "decision_type": "augmentloop.decision.type",
    "difficulty": "augmentloop.decision.difficulty",
    "case": "truecount.case.id",
    "run": "truecount.run.id",
    "layer": "truecount.layer",
    "agent_revision": "truecount.revision.agent",
    "environment_revision": "truecount.revision.environment",
    "simulator_revision": "truecount.revision.simulator",
    "grader_revision": "truecount.revision.grader",
    "deployment": "deployment.environment.name",
    "service": "service.name",
    "version": "service.version",
}


class Ref(NamedTuple):
    """A span's address, in hexadecimal. The span itself may never arrive."""

    trace: str
    span: str


@dataclass
class Event:
    time: int
    attributes: dict


@dataclass
class Span:
    name: str
    ref: Ref
    parent: Ref | None
    start: int
    end: int
    attributes: dict
    resource: dict
    links: list[Ref] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)
    failed: bool = False
    library: str = ""


@dataclass
class Log:
    on: Ref | None
    time: int
    observed: int
    attributes: dict
    resource: dict
    library: str = ""


class Case:
    """Traffic that keeps apart from every other case's: it has its own service name, ids and keys.

    Spans are known by name; `b/call` lies in trace `b`, a bare name in the case's main trace. Times
    are seconds after the case's start. Without one, a record comes a second after the one before.
    """

    def __init__(self, name, start=MONDAY_NOON):
        self.name = name
        self.start = start
        self.records = []
        self.spans = {}
        self.clock = 0

    def span(
        self,
        name,
        parent=None,
        *,
        at=None,
        end=None,
        links=(),
        failed=False,
        resource=None,
        service=None,
        library="",
        **attributes,
    ):
        start = self._time(at)
        self.spans[name] = Span(
            name=name,
            ref=self.ref(name),
            parent=self.ref(parent) if parent else None,
            start=start,
            end=start + SECOND // 2 if end is None else self._time(end),
            attributes=self._attributes(attributes),
            resource=self._resource(resource, service),
            links=[self.ref(link) for link in links],
            failed=failed,
            library=library,
        )
        self.records.append(self.spans[name])
        return self.spans[name]

    def event(self, on, *, at=None, **attributes):
        event = Event(self._time(at), self._attributes(attributes))
        self.spans[on].events.append(event)
        return event

    def log(self, on=None, *, at=None, resource=None, service=None, library="", **attributes):
        time = self._time(at)
        ref = self.ref(on) if on else None
        log = Log(
            ref, time, time + SECOND, self._attributes(attributes), self._resource(resource, service), library
        )
        self.records.append(log)
        return log

    def ref(self, name):
        trace = name.rpartition("/")[0]
        return Ref(self._digest(f"trace {trace}")[:32], self._digest(f"span {name}")[:16])

    def _digest(self, text):
        return hashlib.sha256(f"{self.name} {text}".encode()).hexdigest()

    def _time(self, at):
        self.clock = self.clock + 1 if at is None else at
        return self.start + round(self.clock * SECOND)

    def _attributes(self, short):
        stated = {name: value for name, value in short.items() if value is not None}
        for name in ("id", "key", "conversation"):
            if name in stated and stated[name].strip().lower() not in PLACEHOLDERS:
                stated[name] = f"{self.name}:{stated[name]}"
        return {ATTRIBUTES.get(name, name): value for name, value in stated.items()}

    def _resource(self, short, service=None):
        return self._attributes({"service": service or self.name, **(short or {})})


def bodies(records, content_type=PROTOBUF):
    """The records as (signal, request body) pairs: at most one of traces and one of logs."""
    spans = [record for record in records if isinstance(record, Span)]
    logs = [record for record in records if isinstance(record, Log)]
    requests = [("traces", _traces(spans))] if spans else []
    requests += [("logs", _logs(logs))] if logs else []
    if content_type == JSON:
        return [(signal, _json(request)) for signal, request in requests]
    return [(signal, request.SerializeToString()) for signal, request in requests]


def send(service, records, content_type=PROTOBUF):
    for signal, body in bodies(records, content_type):
        service.send(signal, body, content_type=content_type)


def _traces(spans):
    request = ExportTraceServiceRequest()
    for span in spans:
        group = request.resource_spans.add(resource={"attributes": _pairs(span.resource)})
        message = group.scope_spans.add(scope={"name": span.library}).spans.add(
            **_ids(span.ref),
            parent_span_id=bytes.fromhex(span.parent.span) if span.parent else b"",
            name=span.name,
            start_time_unix_nano=span.start,
            end_time_unix_nano=span.end,
            attributes=_pairs(span.attributes),
            links=[_ids(link) for link in span.links],
            status=Status(code=Status.STATUS_CODE_ERROR if span.failed else Status.STATUS_CODE_UNSET),
        )
        for event in span.events:
            message.events.add(
                name=GRADE_EVENT, time_unix_nano=event.time, attributes=_pairs(event.attributes)
            )
    return request


def _logs(logs):
    request = ExportLogsServiceRequest()
    for log in logs:
        is_grade = ATTRIBUTES["input"] not in log.attributes or ATTRIBUTES["evaluation"] in log.attributes
        group = request.resource_logs.add(resource={"attributes": _pairs(log.resource)})
        group.scope_logs.add(scope={"name": log.library}).log_records.add(
            **(_ids(log.on) if log.on else {}),
            event_name=GRADE_EVENT if is_grade else "",
            time_unix_nano=log.time,
            observed_time_unix_nano=log.observed,
            attributes=_pairs(log.attributes),
        )
    return request


def _ids(ref):
    return {"trace_id": bytes.fromhex(ref.trace), "span_id": bytes.fromhex(ref.span)}


def _pairs(attributes):
    return [KeyValue(key=key, value=_value(value)) for key, value in attributes.items()]


def _value(value):
    if isinstance(value, list):
        return AnyValue(array_value=ArrayValue(values=[_value(item) for item in value]))
    if isinstance(value, dict):
        return AnyValue(kvlist_value={"values": _pairs(value)})
    kind = {bool: "bool_value", int: "int_value", float: "double_value", str: "string_value"}[type(value)]
    return AnyValue(**{kind: value})


def _json(request):
    return json.dumps(_hex_ids(MessageToDict(request, use_integers_for_enums=True))).encode()


def _hex_ids(node):
    """OTLP's JSON writes ids in hexadecimal, where protobuf's own mapping uses base64."""
    if isinstance(node, list):
        return [_hex_ids(item) for item in node]
    if not isinstance(node, dict):
        return node
    return {
        key: base64.b64decode(value).hex()
        if key in ("traceId", "spanId", "parentSpanId")
        else _hex_ids(value)
        for key, value in node.items()
    }
