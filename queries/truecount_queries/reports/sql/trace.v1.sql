-- One trace's spans, earliest first, each once and with no content.
SELECT
    span_id, parent_span_id, name, toUnixTimestamp64Nano(timestamp) AS time_ns, duration_nano / 1e9 AS seconds,
    status_code = 2 AS failed
FROM (
    SELECT * FROM raw_spans_v1 WHERE trace_id = {trace_id:String}
    ORDER BY duration_nano DESC, name
    LIMIT 1 BY span_id
)
ORDER BY timestamp, seconds DESC, span_id
LIMIT {limit:UInt64}
