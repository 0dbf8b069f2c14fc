"""Read OTLP's JSON encoding.

Protobuf's own JSON parser will not do: it takes hex ids for base64, refuses a batch for one bad record,
and is many times slower. As in protobuf's JSON mapping, a null is a missing field.
"""

import re
from base64 import urlsafe_b64decode
from collections.abc import Callable, Mapping
from typing import Any, TypeAlias, TypeVar

from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from truecount_ingest.otlp import limits, repair, rows
from truecount_ingest.otlp.rows import Batch, Origin, Value
from truecount_queries.errors import Undecodable
from truecount_queries.intake.raw import RawLog, RawSpan

Object: TypeAlias = dict[str, Any]
T = TypeVar("T")

_KINDS = dict(Span.SpanKind.items())
_STATUS_CODES = dict(Status.StatusCode.items())
_HEX = re.compile("[0-9a-fA-F]+")
_INT64 = range(-(2**63), 2**64)  # senders put unsigned numbers in intValue too
_UINT64 = range(2**64)
_JSON_TYPES = {str: "a string", bool: "true or false", list: "an array", dict: "an object"}
# TypeError is orjson's answer to a value nested too deep to write.
_MISFITS = (ValueError, TypeError, RecursionError)


def traces(body: bytes) -> Batch:
    batch = Batch()
    batch.spans = _records(body, batch, "Spans", "spans", _span)
    return batch


def logs(body: bytes) -> Batch:
    batch = Batch()
    batch.logs = _records(body, batch, "Logs", "logRecords", _log)
    return batch


def _records(
    body: bytes, batch: Batch, signal: str, key: str, read: Callable[[Origin, Object], T]
) -> list[T]:
    request = repair.parse_json(body or b"{}")
    if not isinstance(request, dict):
        raise Undecodable("The body is not an OTLP request: it must be a JSON object.")
    groups, scopes = f"resource{signal}", f"scope{signal}"
    try:
        nests = [
            (f"{groups}[{g}].{scopes}[{s}]", group, scope, _field(scope, key, list))
            for g, group in enumerate(_objects(request, groups))
            for s, scope in enumerate(_objects(group, scopes))
        ]
    except ValueError as error:
        raise Undecodable(f"The body is not an OTLP request: {error}.") from None
    limits.check_records(size := sum(len(records) for *_, records in nests))
    if not size and (misfit := _in_place_of_records(request, groups, scopes, key)):
        # Unknown fields must be ignored, but a wrong format or route would then lose everything silently.
        batch.reject(f"Nothing was stored: the body holds no OTLP {signal.lower()}. {misfit}", 0)
    found = []
    for path, group, scope, records in nests:
        try:
            resource = rows.texts(_attributes(_field(group, "resource", dict)))
            origin = Origin(resource, _field(_field(scope, "scope", dict), "name", str))
        except _MISFITS as error:
            batch.reject(f"{path} was rejected for its resource or scope: {error}.", len(records))
            continue
        for index, record in enumerate(records):
            try:
                if not isinstance(record, dict):
                    raise ValueError("it must be an object")
                found.append(read(origin, record))
            except _MISFITS as error:
                batch.reject(f"{path}.{key}[{index}] was rejected: {error}.")
    return found


def _in_place_of_records(owner: Object, field: str, *inner: str) -> str:
    """Describes the field that a request has where its records should be, or gives '' if it is just empty."""
    if owner.get(field):
        misfits = (_in_place_of_records(its, *inner) for its in owner[field])
        return next(filter(None, misfits), "")
    others = [name for name in owner if name not in (field, "resource", "scope", "schemaUrl")]
    if field in owner or not others:
        return ""
    return f"This route reads the field {field}, and in its place is {others[0][:80]!r}."


def _span(origin: Origin, span: Object) -> RawSpan:
    status = _field(span, "status", dict)
    return rows.span(
        origin,
        trace_id=_id(span, "traceId", 32),
        span_id=_id(span, "spanId", 16),
        parent_span_id=_id(span, "parentSpanId", 16),
        name=_field(span, "name", str),
        kind=_enum(span, "kind", _KINDS),
        start=_integer(span, "startTimeUnixNano", _UINT64),
        end=_integer(span, "endTimeUnixNano", _UINT64),
        status_code=_enum(status, "code", _STATUS_CODES),
        status_message=_field(status, "message", str),
        trace_state=_field(span, "traceState", str),
        attributes=_attributes(span),
        dropped_attributes=_dropped_attributes(span),
        events=[_event(event) for event in _objects(span, "events")],
        links=[(_id(link, "traceId", 32), _id(link, "spanId", 16)) for link in _objects(span, "links")],
    )


def _dropped_attributes(span: Object) -> int:
    try:
        return _integer(span, "droppedAttributesCount", _UINT64)
    except ValueError:
        return 0  # A malformed count is no reason to lose its span.


def _event(event: Object) -> str:
    return rows.event(
        _field(event, "name", str), _integer(event, "timeUnixNano", _UINT64), _attributes(event)
    )


def _log(origin: Origin, record: Object) -> RawLog:
    body = _field(record, "body", dict)
    # A bytes body is stored raw. Senders leave out base64's padding, and extra padding does no harm.
    raw = urlsafe_b64decode(_field(body, "bytesValue", str) + "==")
    return rows.log(
        origin,
        trace_id=_id(record, "traceId", 32),
        span_id=_id(record, "spanId", 16),
        time=_integer(record, "timeUnixNano", _UINT64),
        observed_time=_integer(record, "observedTimeUnixNano", _UINT64),
        event_name=_field(record, "eventName", str),
        body=raw.decode(errors="replace") or _value(body),
        attributes=_attributes(record),
    )


def _attributes(owner: Object, name: str = "attributes") -> dict[str, Value]:
    return {_field(pair, "key", str): _value(_field(pair, "value", dict)) for pair in _objects(owner, name)}


def _value(held: Object) -> Value:
    for kind, value in held.items():
        if value is None:
            continue
        match kind:
            case "stringValue" | "bytesValue":
                return _field(held, kind, str)
            case "intValue":
                return _int_value(held)
            case "doubleValue":
                return _double(value)
            case "boolValue":
                return _field(held, kind, bool)
            case "arrayValue":
                return [_value(item) for item in _objects(_field(held, kind, dict), "values")]
            case "kvlistValue":
                return _attributes(_field(held, kind, dict), "values")
    return None


def _int_value(held: Object) -> Value:
    try:
        return _integer(held, "intValue", _INT64)
    except ValueError:
        # A token count that is no number must leave that number unknown, and keep its span.
        return str(held["intValue"])


def _double(value: object) -> Value:
    try:
        return rows.double(float(str(value)))
    except ValueError:
        return str(value)


def _id(owner: Object, name: str, digits: int) -> str:
    text = owner.get(name)
    if type(text) is str and len(text) == digits and _HEX.fullmatch(text) and text.strip("0"):
        return text.lower()
    return ""


def _enum(owner: Object, name: str, numbers: Mapping[str, int]) -> int:
    value = owner.get(name)
    if type(value) is str and not value.isdigit():
        return numbers.get(value, 0)  # a name from a newer OTLP is ignored, like any unknown field
    return _integer(owner, name, _INT64)


def _integer(owner: Object, name: str, allowed: range) -> int:
    value = owner.get(name)
    if value is None:
        return 0
    if type(value) is str:
        try:
            value = int(value)
        except ValueError:
            value = _double(value)  # "1e3" and "12.0" are allowed
    if type(value) is float and value.is_integer():
        value = int(value)
    if type(value) is not int or value not in allowed:
        raise ValueError(f"{name} must be a whole number from {allowed[0]} to {allowed[-1]}")
    return value


def _objects(owner: Object, name: str) -> list[Object]:
    items: list[Object] = _field(owner, name, list)
    for item in items:
        if type(item) is not dict:
            raise ValueError(f"{name} must be an array of objects")
    return items


def _field(owner: Object, name: str, kind: type[T]) -> T:
    value = owner.get(name)
    if isinstance(value, kind):
        return value
    if value is None:
        return kind()
    raise ValueError(f"{name} must be {_JSON_TYPES[kind]}")
