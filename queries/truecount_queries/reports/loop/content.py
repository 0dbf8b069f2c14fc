"""Reads from the raw rows the content of traces, and when a failure became known."""

import json
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, TypedDict, cast

from truecount_queries.clickhouse.engine import Engine
from truecount_queries.periods import SECOND

# Each limit is for all the traces of one decision.
MAX_TRACES = 200
MAX_SPANS = 10_000
MAX_LOGS = 20_000
MAX_BYTES = 64 * 2**20

_DAY = 86_400
_ATTRIBUTES = """
    mapConcat(CAST(attributes_string, 'Map(String, String)'), CAST(content, 'Map(String, String)'),
        CAST(attributes_number, 'Map(String, String)'),
        mapApply((name, value) -> (toString(name), toString(value)), attributes_bool)) AS attributes,
    CAST(mapKeys(content), 'Array(String)') AS content_names, expired != 'nothing' AS is_expired,
    scope_name AS scope
"""
_ACKNOWLEDGED = "(writer, seq) IN (SELECT writer, seq FROM inbox)"
_ITS_SPANS = "trace_id IN {traces:Array(String)}"
_SPANS = f"""
SELECT trace_id, span_id, parent_span_id, name, toUnixTimestamp64Nano(timestamp) AS start,
    start + duration_nano AS end, status_code = 2 AS failed,
    status_message, arrayConcat(events, content_events) AS stated_events, {_ATTRIBUTES}
FROM raw_spans
WHERE {_ITS_SPANS} AND {_ACKNOWLEDGED}
ORDER BY is_expired, duration_nano DESC, sipHash64(toString(attributes))
LIMIT 1 BY trace_id, span_id
"""
_TIME = "if(timestamp = 0, observed_timestamp, timestamp)"  # as the index `by_time` has it
# A record may arrive late by any time, but early by only a day (R1). So earlier weeks are not read.
_NOT_EARLIER = f"received >= toDateTime({{since:UInt32}}) - INTERVAL {_DAY} SECOND"
_TRACED_LOGS = f"{_NOT_EARLIER} AND trace_id IN {{traces:Array(String)}}"
_UNTRACED_LOGS = f"""
{_NOT_EARLIER} AND trace_id = '' AND {_TIME} BETWEEN {{first:UInt64}} AND {{last:UInt64}}
AND ({_TIME} IN {{times:Array(UInt64)}} OR {{conversation:String}} != '' AND has(
    [attributes_string['session.id'], attributes_string['conversation.id']], {{conversation:String}}))
"""
# Messages may share their time, and then only the order in which they were stored tells theirs.
_LOGS = f"""
SELECT trace_id, span_id, toInt64({_TIME}) AS time, content_body AS body, {_ATTRIBUTES}
FROM raw_logs
WHERE %s AND {_ACKNOWLEDGED}
ORDER BY time, writer, seq, _part_offset
LIMIT 1 BY trace_id, span_id, time, body, attributes
"""
_SPANS_SIZE = f"""
SELECT trace_id, uniqExact(span_id) AS rows,
    sum(byteSize(content, content_events, attributes_string)) AS bytes,
    toUInt32(min(least(toDateTime(timestamp), received))) AS since
FROM raw_spans WHERE {_ITS_SPANS} GROUP BY trace_id
"""
_LOGS_SIZE = """
SELECT trace_id, count() AS rows, sum(byteSize(content, content_body, attributes_string)) AS bytes
FROM raw_logs WHERE %s GROUP BY trace_id
"""
_KNOWN_SINCE = """
WITH failing AS (
    SELECT trace_id, span_id, graded_at FROM grades_v1
    WHERE decision_id = {id:String} AND outcome = 'incorrect'
)
SELECT toUnixTimestamp(minOrNull(received)) AS second
FROM (
    SELECT received FROM raw_spans
    WHERE trace_id IN (SELECT trace_id FROM failing) AND span_id IN (SELECT span_id FROM failing)
    UNION ALL
    SELECT received FROM raw_logs
    WHERE (trace_id, if(timestamp = 0, observed_timestamp, timestamp))
        IN (SELECT trace_id, toUInt64(toUnixTimestamp64Nano(graded_at)) FROM failing)
)
"""


class Event(TypedDict):
    """A span's event, or a log record."""

    name: str
    time: int
    scope: str
    attributes: dict[str, str]
    content_names: list[str]
    body: str


class Span(TypedDict):
    span_id: str
    parent_span_id: str
    name: str
    scope: str
    start: int
    end: int
    failed: bool
    status_message: str
    is_expired: bool
    attributes: dict[str, str]
    content_names: list[str]
    events: list[Event]


class Untraced(NamedTuple):
    """Finds log records that are in no trace: those at these times, and their conversation's around them."""

    times: Sequence[int]
    conversation: str


def traces(engine: Engine, ids: Sequence[str], began: int, untraced: Untraced) -> dict[str, list[Span]]:
    """Each trace's spans, earliest first, with their log records among their `events`.

    Log records whose span is not here get one that states nothing. The id "" stands for the `untraced`
    records. Traces are taken in the order given, and any that would pass a limit is left out.
    `began` is the time of the decision.
    """
    ids = ids[:MAX_TRACES]
    bound: dict[str, Any] = {"traces": [id for id in ids if id]}
    spans = {row["trace_id"]: row for row in engine.rows(_SPANS_SIZE, bound)}
    bound["since"] = max(min([began // SECOND - _DAY, *(row["since"] for row in spans.values())]), _DAY)
    conditions = [_TRACED_LOGS] * bool(bound["traces"])
    if "" in ids and untraced.times:
        conditions.append(_UNTRACED_LOGS)
        first, last = min(untraced.times) - _DAY * SECOND, max(untraced.times) + _DAY * SECOND
        bound |= untraced._asdict() | {"first": max(first, 0), "last": last}
    logs = {row["trace_id"]: row for its in conditions for row in engine.rows(_LOGS_SIZE % its, bound)}
    kept = _within_limits(ids, spans, logs)
    bound["traces"] = [id for id in kept if id]

    found: defaultdict[str, dict[str, Span]] = defaultdict(dict)
    for row in engine.rows(_SPANS, bound) if bound["traces"] else ():
        events = [_event(json.loads(text), row["start"]) for text in row.pop("stated_events")]
        found[row.pop("trace_id")][row["span_id"]] = cast(Span, row | {"events": events})
    for condition in {_TRACED_LOGS if id else _UNTRACED_LOGS for id in kept if id in logs}:
        for row in engine.rows(_LOGS % condition, bound):
            span = found[row["trace_id"]].setdefault(row["span_id"], _absent_span(row))
            span["events"].append(cast(Event, row | {"name": row["attributes"].get("event.name", "")}))
            span["is_expired"] |= row["is_expired"]
    return {id: sorted(found[id].values(), key=lambda span: (span["start"], span["span_id"])) for id in kept}


def _within_limits(ids: Sequence[str], spans: dict[str, Any], logs: dict[str, Any]) -> list[str]:
    kept, spans_left, logs_left, bytes_left = [], MAX_SPANS, MAX_LOGS, MAX_BYTES
    for id in ids:
        its_spans, its_logs = (sizes.get(id, {"rows": 0, "bytes": 0}) for sizes in (spans, logs))
        size = its_spans["bytes"] + its_logs["bytes"]
        if its_spans["rows"] <= spans_left and its_logs["rows"] <= logs_left and size <= bytes_left:
            kept.append(id)
            spans_left -= its_spans["rows"]
            logs_left -= its_logs["rows"]
            bytes_left -= size
    return kept


def _event(stated: dict[str, Any], time: int) -> Event:
    attributes = {name: str(value) for name, value in (stated.get("attributeMap") or {}).items()}
    return {
        "name": stated.get("name", ""),
        "time": time,
        "scope": "",
        "attributes": attributes,
        "content_names": [*attributes],
        "body": "",
    }


def _absent_span(log: dict[str, Any]) -> Span:
    return {
        "span_id": log["span_id"],
        "parent_span_id": "",
        "name": "log records",
        "scope": log["scope"],
        "start": log["time"],
        "end": log["time"],
        "failed": False,
        "status_message": "",
        "is_expired": False,
        "attributes": {},
        "content_names": [],
        "events": [],
    }


def known_since(engine: Engine, decision_id: str) -> int | None:
    """The second in which a decision's first incorrect grade was received."""
    second: int | None = engine.rows(_KNOWN_SINCE, {"id": decision_id})[0]["second"]
    return second
