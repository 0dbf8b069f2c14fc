{% from 'macros/records.sql' import attributes, clamped, known, rows_of, tidy %}
-- R1: the copies of a span are named so that the one that ends last sorts last, with ties broken by value.
INSERT INTO {{ work }} (kind, key, sub, body)
SELECT 'record', trace_id, span_id || '@' || leftPad(toString(end), 19, '0') || hex(cityHash64(json)), json
FROM (
    WITH
        {{ clamped('toUnixTimestamp64Nano(timestamp)') }} AS start,
        -- SigNoz's duration wraps around when a span ends before it starts.
        {{ clamped('toUInt64(start) + if(duration_nano > 0x7FFFFFFFFFFFFFFF, 0, duration_nano)') }} AS ends,
        arrayFirst(link -> link.refType = 'FOLLOWS_FROM' AND link.traceId != '' AND link.spanId != '',
            JSONExtract(if(position(links, 'FOLLOWS_FROM') > 0, links, '[]'),
                'Array(Tuple(traceId String, spanId String, refType String))')) AS first_link
    SELECT trace_id, span_id, ends AS end, toJSONString(CAST((
        false, trace_id, span_id, parent_span_id, [first_link.traceId, first_link.spanId], start, ends,
        status_code = 2,
        {{ attributes() }},
        {{ tidy(known('resources_string')) }},
        arrayMap(event -> (
            if(event.timeUnixNano = 0, start, {{ clamped('event.timeUnixNano') }}),
            {{ tidy(known('event.attributeMap')) }}
        ), arrayMap(text -> JSONExtract(text, 'Tuple(timeUnixNano UInt64, attributeMap Map(String, String))'), events))
    ), 'Tuple(is_log Bool, trace_id String, span_id String, parent_id String, link Array(String), start Int64,
        end Int64, error Bool, attributes Map(String, String), resource Map(String, String),
        events Array(Tuple(Int64, Map(String, String))))')) AS json
    FROM raw_spans
    WHERE {{ rows_of(source) }}
)
