"""Reads from the raw rows a trace's content, and when a failure became known."""

import json
from collections.abc import Sequence
from typing import Any

from truecount_queries.clickhouse.engine import Engine

MAX_SPANS = 5000
MAX_LOGS = 20_000
MAX_BYTES = 64 * 2**20

_ATTRIBUTES = """
    mapConcat(CAST(attributes_string, 'Map(String, String)'), CAST(content, 'Map(String, String)'),
        CAST(attributes_number, 'Map(String, String)'),
        mapApply((name, value) -> (toString(name), toString(value)), attributes_bool)) AS attributes,
    CAST(mapKeys(content), 'Array(String)') AS content_names, expired != 'nothing' AS is_expired
"""
_ACKNOWLEDGED = "(writer, seq) IN (SELECT writer, seq FROM inbox)"
_SPANS = f"""
SELECT span_id, parent_span_id, name, toUnixTimestamp64Nano(timestamp) AS start, status_code = 2 AS failed,
    status_message, arrayConcat(events, content_events) AS stated_events, {_ATTRIBUTES}
FROM raw_spans
WHERE trace_id = {{trace_id:String}} AND {_ACKNOWLEDGED}
ORDER BY is_expired, duration_nano DESC, sipHash64(toString(attributes))
LIMIT 1 BY span_id
"""
# No index finds a trace's log records. They cannot have arrived long before it began, so earlier weeks are
# not read.
_ITS_LOGS = """
received >= toDateTime({since:UInt32}) - INTERVAL 1 DAY AND trace_id = {trace_id:String}
AND (trace_id != '' OR toInt64(if(timestamp = 0, observed_timestamp, timestamp)) IN {times:Array(Int64)})
"""
# Messages may share their time, and then only the order in which they were stored tells theirs.
_LOGS = f"""
SELECT span_id, toInt64(if(timestamp = 0, observed_timestamp, timestamp)) AS time, content_body AS body,
    {_ATTRIBUTES}
FROM raw_logs
WHERE {_ITS_LOGS} AND {_ACKNOWLEDGED}
ORDER BY time, writer, seq, _part_offset
LIMIT 1 BY span_id, time, body, attributes
"""
_SPANS_SIZE = """
SELECT uniqExact(span_id) AS rows, sum(byteSize(content, content_events, attributes_string)) AS bytes,
    toUInt32(min(least(toDateTime(timestamp), received))) AS since
FROM raw_spans WHERE trace_id = {trace_id:String}
"""
_LOGS_SIZE = f"""
SELECT count() AS rows, sum(byteSize(content, content_body, attributes_string)) AS bytes
FROM raw_logs WHERE {_ITS_LOGS}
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


def spans_of(engine: Engine, trace_id: str, times: Sequence[int] = ()) -> list[dict[str, Any]] | None:
    """Each once, earliest first, with its log records among its `events`. None if the trace is too large.

    Log records whose span is not here get one that states nothing. With an empty `trace_id`, those are
    the records of no trace that were made at `times`.
    """
    [size] = engine.rows(_SPANS_SIZE, {"trace_id": trace_id})
    bound = {"trace_id": trace_id, "since": max(size["since"], 86_400), "times": list(times)}
    [logs] = engine.rows(_LOGS_SIZE, bound)
    if size["rows"] > MAX_SPANS or logs["rows"] > MAX_LOGS or size["bytes"] + logs["bytes"] > MAX_BYTES:
        return None
    spans = {span["span_id"]: span for span in engine.rows(_SPANS, {"trace_id": trace_id})}
    for span in spans.values():
        span["events"] = [_event(json.loads(text)) for text in span.pop("stated_events")]
    for log in engine.rows(_LOGS, bound) if logs["rows"] else ():
        span = spans.setdefault(log["span_id"], _absent_span(log))
        span["events"].append(log | {"name": log["attributes"].get("event.name", "")})
        span["is_expired"] |= log["is_expired"]
    return sorted(spans.values(), key=lambda span: (span["start"], span["span_id"]))


def _event(stated: dict[str, Any]) -> dict[str, Any]:
    attributes = {name: str(value) for name, value in (stated.get("attributeMap") or {}).items()}
    return {
        "name": stated.get("name", ""),
        "attributes": attributes,
        "content_names": [*attributes],
        "body": "",
    }


def _absent_span(log: dict[str, Any]) -> dict[str, Any]:
    return {
        "span_id": log["span_id"],
        "parent_span_id": "",
        "name": "log records",
        "start": log["time"],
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
