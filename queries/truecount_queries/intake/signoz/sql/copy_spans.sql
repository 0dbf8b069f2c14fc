{% from 'macros/signoz.sql' import batch, changed, digest, in_little_memory, marked_attributes, tables with context %}
{% set columns = 'span_id, parent_span_id, duration_nano, name, kind, status_code, status_message, trace_state,
    attributes_number, attributes_bool, resources_string, events, links' %}
-- The spans of some wanted traces that are not here yet.
INSERT INTO arriving_spans_{{ arrivals }} (writer, seq, digest, trace_id, timestamp, scope_name, attributes_string, {{ columns }})
WITH wanted AS (
    SELECT trace_id FROM pulled
    WHERE digest = 0 AND step BETWEEN {first_step:UInt64} AND {step:UInt64}
        AND cityHash64(trace_id) % {parts:UInt64} = {part:UInt64}
    {% if signal == 'spans' %}
    UNION ALL
    SELECT trace_id FROM pulled
    WHERE digest = 0 AND trace_id IN (SELECT toString(trace_id) FROM {{ changed('spans') }})
    {% endif %}
), forgotten_here AS (SELECT id FROM forgotten WHERE trace IN wanted)
SELECT {{ batch() }}, digest, id, start, scope_name, {{ marked_attributes('spans') }}, {{ columns }}
FROM (
    SELECT
        toString(trace_id) AS id, toUnixTimestamp64Nano(timestamp) AS start, attributes_string, {{ columns }},
        {{ 'scope.name' if uses('scope') else "''" }} AS scope_name,
        {{ digest('span_id, parent_span_id, start, duration_nano, status_code, events, links') }} AS digest
    FROM {{ tables.spans }}
    PREWHERE trace_id GLOBAL IN (SELECT toFixedString(trace_id, 32) FROM wanted)
    {% if uses('nearby') %}
        AND ts_bucket_start IN {nearby:Array(UInt64)}
    {% endif %}
)
WHERE (id, digest) GLOBAL NOT IN (SELECT trace_id, digest FROM pulled WHERE trace_id IN wanted)
    AND id GLOBAL NOT IN forgotten_here AND id || span_id GLOBAL NOT IN forgotten_here
{{ in_little_memory() }}
