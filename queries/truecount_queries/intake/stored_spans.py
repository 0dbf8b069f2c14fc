"""Finds spans among the raw rows, for an import whose rows name them by less than their ids."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from truecount_queries.clickhouse.engine import Engine

AT_ONCE = 20_000
MAX_SCORES_SINCE = 300_000

_ACKNOWLEDGED = "(writer, seq) IN (SELECT writer, seq FROM inbox)"
_IN_TRACES = f"""
SELECT trace_id, span_id, parent_span_id, scope_name,
    max(toUnixTimestamp64Nano(timestamp) + toInt64(duration_nano))
FROM raw_spans
WHERE trace_id IN {{wanted:Array(String)}} AND {_ACKNOWLEDGED}
GROUP BY ALL
"""
# A value that two spans share finds neither.
_ONLY_SPAN_WITH = f"""
SELECT %s AS sought, any(trace_id), any(span_id)
FROM raw_spans
WHERE sought IN {{wanted:Array(%s)}} AND %s AND {_ACKNOWLEDGED}
GROUP BY sought
HAVING uniqExact(trace_id, span_id) = 1
"""
_BY_SPAN_ID = _ONLY_SPAN_WITH % ("toString(span_id)", "String", "true")
_BY_ATTRIBUTE = _ONLY_SPAN_WITH % ("attributes_string[{attribute:String}]", "String", "true")
# Rounded, since a time that passed through a float is off by some nanoseconds.
_BY_START = _ONLY_SPAN_WITH % (
    "intDiv(toUnixTimestamp64Nano(timestamp) + 500, 1000)",
    "Int64",
    "mapContains(attributes_string, {attribute:String})",
)
# An imported score is a trace of one span, whose first link is to its subject. Its last copy counts (R1).
_SCORES = f"""
WITH attributes_string['gen_ai.evaluation.name'] AS evaluation,
    JSONExtractString(links, 2, 'traceId') AS subject_trace
SELECT * FROM (
    SELECT concat(trace_id, span_id) AS id, toString(scope_name),
        toUnixTimestamp64Nano(timestamp) AS start, start + toInt64(duration_nano) AS end, evaluation,
        if(mapContains(attributes_number, 'gen_ai.evaluation.score.value'),
            attributes_number['gen_ai.evaluation.score.value'], NULL),
        attributes_string['gen_ai.evaluation.score.label'], attributes_string['augmentloop.grade.source'],
        subject_trace, JSONExtractString(links, 2, 'spanId'),
        attributes_string['gen_ai.conversation.id'], attributes_string['truecount.key']
    FROM raw_spans
    WHERE startsWith(scope_name, {{scope:String}}) AND {_ACKNOWLEDGED}
        AND trace_id IN (SELECT trace_id FROM raw_spans WHERE startsWith(scope_name, {{scope:String}}) AND %s)
    ORDER BY end DESC
    LIMIT 1 BY id
)
%s
"""
_SCORES_OF_TRACES = _SCORES % ("subject_trace IN {wanted:Array(String)}", "")
_SCORES_SINCE = _SCORES % (
    "evaluation IN {wanted:Array(String)} AND toUnixTimestamp64Nano(timestamp) >= {since:Int64}",
    f"ORDER BY start LIMIT {MAX_SCORES_SINCE}",
)


class StoredSpan(NamedTuple):
    trace_id: str
    span_id: str
    parent_id: str
    scope: str
    end: int


class StoredScore(NamedTuple):
    id: str
    scope: str
    start: int
    end: int
    evaluation: str
    value: float | None
    label: str
    source: str
    trace_id: str  # from here on, of its subject
    span_id: str
    conversation: str
    key: str


class Address(NamedTuple):
    trace_id: str
    span_id: str


class StoredSpans:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def in_traces(self, trace_ids: Collection[str]) -> list[StoredSpan]:
        """Of a span's copies from one scope, only the one that ends last."""
        return [StoredSpan(*row) for row in self._rows(_IN_TRACES, trace_ids)]

    def scores_of_traces(self, scope: str, trace_ids: Collection[str]) -> list[StoredScore]:
        """Of the scores whose scope begins with this one."""
        return [StoredScore(*row) for row in self._rows(_SCORES_OF_TRACES, trace_ids, scope=scope)]

    def scores_since(self, scope: str, evaluations: Collection[str], since: int) -> list[StoredScore]:
        return [StoredScore(*row) for row in self._rows(_SCORES_SINCE, evaluations, scope=scope, since=since)]

    def traces_of(self, span_ids: Collection[str]) -> dict[str, str]:
        return {span_id: trace_id for span_id, trace_id, _ in self._rows(_BY_SPAN_ID, span_ids)}

    def by_attribute(self, attribute: str, values: Collection[str]) -> dict[str, Address]:
        rows = self._rows(_BY_ATTRIBUTE, values, attribute=attribute)
        return {value: Address(*ids) for value, *ids in rows}

    def by_start(self, attribute: str, microseconds: Collection[int]) -> dict[int, Address]:
        """Seeks only among the spans that have this attribute."""
        rows = self._rows(_BY_START, microseconds, attribute=attribute)
        return {start: Address(*ids) for start, *ids in rows}

    def _rows(self, sql: str, wanted: Collection[str | int], **more: str | int) -> Iterator[Sequence[Any]]:
        values = list(wanted)
        for start in range(0, len(values), AT_ONCE):
            bound = {"wanted": values[start : start + AT_ONCE], **more}
            yield from zip(*self._engine.columns(sql, bound), strict=True)
