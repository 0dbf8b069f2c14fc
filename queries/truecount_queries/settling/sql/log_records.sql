{% from 'macros/records.sql' import attributes, clamped, known, tidy %}
-- R1: a log record is named by its value, so identical ones are one. With no trace, it is its own.
INSERT INTO {{ work }} (kind, key, sub, body)
SELECT 'record', if(trace_id = '', digest, trace_id), digest || '@', json
FROM (
    WITH {{ clamped('if(timestamp = 0, observed_timestamp, timestamp)') }} AS happened
    SELECT trace_id, 'L' || substring(hex(sipHash128(json)), 1, 24) AS digest, toJSONString(CAST((
        true, trace_id, if(trace_id = '', '', span_id), happened, happened,
        {{ attributes() }},
        {{ tidy(known('resources_string')) }}
    ), 'Tuple(is_log Bool, trace_id String, span_id String, start Int64, end Int64,
        attributes Map(String, String), resource Map(String, String))')) AS json
    FROM {{ logs }}
    WHERE (writer, seq) IN {batches:Array(Tuple(String, UInt64))}
        AND (mapContains(attributes_string, 'gen_ai.evaluation.name')
            OR mapContains(attributes_number, 'gen_ai.evaluation.name'))
)
