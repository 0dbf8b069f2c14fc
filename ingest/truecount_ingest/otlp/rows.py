"""SigNoz's encoding of a span and a log record, from plain values that either wire format can give."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import orjson

from truecount_queries.intake.raw import RawLog, RawSpan

Value: TypeAlias = "str | bool | int | float | list[Value] | dict[str, Value] | None"
Attributes: TypeAlias = Mapping[str, Value]

_EXACT_IN_A_FLOAT = 2**53
_KINDS = range(6)
_STATUS_CODES = range(3)


class Origin(NamedTuple):
    """What the records of one scope share."""

    resource: dict[str, str]
    scope_name: str


@dataclass
class Batch:
    """What one request held. Only the first complaint is kept, so that the reply stays small."""

    spans: list[RawSpan] = field(default_factory=list)
    logs: list[RawLog] = field(default_factory=list)
    rejected: int = 0
    complaint: str = ""

    def reject(self, complaint: str, count: int = 1) -> None:
        self.rejected += count
        self.complaint = self.complaint or complaint[:300]


def span(
    origin: Origin,
    *,
    trace_id: str,
    span_id: str,
    parent_span_id: str,
    name: str,
    kind: int,
    start: int,
    end: int,
    status_code: int,
    status_message: str,
    trace_state: str,
    attributes: Attributes,
    dropped_attributes: int,
    events: list[str],
    links: Iterable[tuple[str, str]],
) -> RawSpan:
    """Builds a span's row, or raises `ValueError` if it lacks an id. Ids are lower-case hex, or ''."""
    if not trace_id:
        raise ValueError("its trace id must be 16 bytes (32 hex digits in JSON), not all zero")
    if not span_id:
        raise ValueError("its span id must be 8 bytes (16 hex digits in JSON), not all zero")
    strings, numbers, bools = _by_type(attributes, flatten=True)
    if dropped_attributes > 0:
        numbers["truecount.dropped.attributes"] = float(dropped_attributes)
    # Ids need no escaping, so the JSON is written directly.
    parent = f'"spanId":"{parent_span_id}",' if parent_span_id else ""
    references = f'{{"traceId":"{trace_id}",{parent}"refType":"CHILD_OF"}}'
    for to_trace, to_span in links:
        if to_trace and to_span:
            references += f',{{"traceId":"{to_trace}","spanId":"{to_span}","refType":"FOLLOWS_FROM"}}'
    return {
        "timestamp": start,
        "duration_nano": end - start if end > start else 0,
        "trace_id": trace_id,
        "span_id": span_id,
        "parent_span_id": parent_span_id,
        "name": name,
        "kind": kind if kind in _KINDS else 0,
        "status_code": status_code if status_code in _STATUS_CODES else 0,
        "status_message": status_message,
        "trace_state": trace_state,
        "events": events,
        "links": f"[{references}]",
        "attributes_string": strings,
        "attributes_number": numbers,
        "attributes_bool": bools,
        "resources_string": origin.resource,
        "scope_name": origin.scope_name,
    }


def log(
    origin: Origin,
    *,
    trace_id: str,
    span_id: str,
    time: int,
    observed_time: int,
    event_name: str,
    body: Value,
    attributes: Attributes,
) -> RawLog:
    if event_name:
        attributes = {"event.name": event_name, **attributes}
    strings, numbers, bools = _by_type(attributes, flatten=False)
    return {
        "timestamp": time,
        "observed_timestamp": observed_time,
        "trace_id": trace_id,
        "span_id": span_id,
        "body": _text(body),
        "attributes_string": strings,
        "attributes_number": numbers,
        "attributes_bool": bools,
        "resources_string": origin.resource,
        "scope_name": origin.scope_name,
    }


def event(name: str, time: int, attributes: Attributes) -> str:
    fields = {"name": name, "timeUnixNano": time, "attributeMap": texts(attributes)}
    return _json({key: value for key, value in fields.items() if value})


def texts(attributes: Attributes) -> dict[str, str]:
    return {key: _text(value) for key, value in attributes.items()}


def double(number: float) -> float | str:
    """JSON cannot hold NaN or the infinities, and they would poison a sum, so they become text."""
    if math.isfinite(number):
        return number
    return "NaN" if math.isnan(number) else "Infinity" if number > 0 else "-Infinity"


def _by_type(
    attributes: Attributes, *, flatten: bool
) -> tuple[dict[str, str], dict[str, float], dict[str, bool]]:
    strings: dict[str, str] = {}
    numbers: dict[str, float] = {}
    bools: dict[str, bool] = {}
    for key, value in attributes.items():
        if type(value) is str:
            strings[key] = value
        elif type(value) is float or (type(value) is int and abs(value) <= _EXACT_IN_A_FLOAT):
            numbers[key] = float(value)
        elif type(value) is bool:
            bools[key] = value
        elif flatten and type(value) is dict:
            more_strings, more_numbers, more_bools = _by_type(dict(_leaves(key, value)), flatten=False)
            strings |= more_strings
            numbers |= more_numbers
            bools |= more_bools
        else:
            strings[key] = _text(value)
    return strings, numbers, bools


def _leaves(path: str, value: Value) -> Iterator[tuple[str, Value]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(f"{path}.{key}", inner)
    else:
        yield path, value


def _text(value: Value) -> str:
    if isinstance(value, str):
        return value
    # SigNoz is written in Go, which writes the double 1.0 as "1".
    return "" if value is None else _json(value).removesuffix(".0")


def _json(value: object) -> str:
    # Sorted, so that copies of a record are equal whatever order their sender kept a map in.
    return orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()
