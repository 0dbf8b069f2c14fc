"""Reads from the raw rows what a promotion needs: a trace's content, and when a failure became known."""

from typing import Any

from truecount_queries.clickhouse.engine import Engine

MAX_SPANS = 5000
MAX_BYTES = 64 * 2**20

_SPANS = """
SELECT span_id, parent_span_id, toUnixTimestamp64Nano(timestamp) AS start, status_code = 2 AS failed,
    status_message, expired != 'nothing' AS is_expired,
    mapConcat(CAST(attributes_string, 'Map(String, String)'), CAST(content, 'Map(String, String)'),
        mapApply((name, value) -> (toString(name), toString(value)), attributes_bool)) AS attributes
FROM raw_spans
WHERE trace_id = {trace_id:String} AND (writer, seq) IN (SELECT writer, seq FROM inbox)
ORDER BY is_expired, duration_nano DESC, sipHash64(toString(attributes))
LIMIT 1 BY span_id
"""
_SIZE = """
SELECT uniqExact(span_id) AS spans, sum(byteSize(content, attributes_string)) AS bytes
FROM raw_spans WHERE trace_id = {trace_id:String}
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


def spans_of(engine: Engine, trace_id: str) -> list[dict[str, Any]] | None:
    """Each once, earliest first. None if the trace is too large to draft a case from."""
    [size] = engine.rows(_SIZE, {"trace_id": trace_id})
    if size["spans"] > MAX_SPANS or size["bytes"] > MAX_BYTES:
        return None
    return sorted(
        engine.rows(_SPANS, {"trace_id": trace_id}), key=lambda span: (span["start"], span["span_id"])
    )


def known_since(engine: Engine, decision_id: str) -> int | None:
    """The second in which a decision's first incorrect grade was received."""
    second: int | None = engine.rows(_KNOWN_SINCE, {"id": decision_id})[0]["second"]
    return second
