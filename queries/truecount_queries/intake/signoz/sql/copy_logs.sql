{% from 'macros/signoz.sql' import batch, changed, digest, in_little_memory, marked_attributes with context %}
{% from 'macros/records.sql' import may_count %}
{% set columns = 'trace_id, span_id, timestamp, observed_timestamp, body, scope_name,
    attributes_number, attributes_bool, resources_string' %}
-- The grades and calls among the log records that are not here yet.
INSERT INTO arriving_logs_{{ arrivals }} (writer, seq, digest, attributes_string, {{ columns }})
WITH wanted AS (
    SELECT {{ digest('span_id, if(timestamp = 0, observed_timestamp, timestamp)') }} AS digest,
        attributes_string, {{ columns }}
    FROM {{ changed('logs') }}
    WHERE {{ may_count(['attributes_string', 'attributes_number']) }}
), forgotten_here AS (SELECT id FROM forgotten WHERE trace IN (SELECT trace_id FROM wanted))
SELECT {{ batch() }}, digest, {{ marked_attributes('logs') }}, {{ columns }}
FROM wanted
WHERE (trace_id, digest) GLOBAL NOT IN (
    SELECT trace_id, digest FROM pulled WHERE (trace_id, digest) IN (SELECT trace_id, digest FROM wanted)
) AND trace_id GLOBAL NOT IN forgotten_here AND trace_id || span_id GLOBAL NOT IN forgotten_here
{{ in_little_memory() }}
