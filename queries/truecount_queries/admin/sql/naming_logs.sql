{% from 'macros/erasure.sql' import has_value %}
{% from 'macros/records.sql' import is_grade, log_name %}
{% macro planned(what) -%} (SELECT id FROM {{ plan }} WHERE what IN ({{ what }})) {%- endmacro %}
-- The other log records that name an erased response id, or a key that only erased spans state.
INSERT INTO {{ plan }} (what, trace, id)
WITH kept_keys AS (
    SELECT arrayJoin(mapValues({{ has_value('keys') }})) AS key
    FROM raw_spans
    WHERE key IN {{ planned("'key'") }} AND trace_id NOT IN {{ planned("'trace'") }} AND trace_id || span_id NOT IN {{ planned("'span'") }}
        AND NOT {{ is_grade() }}
), erased_keys AS (SELECT id FROM {{ planned("'key'") }} WHERE id NOT IN kept_keys)
SELECT DISTINCT 'log', unit, unit || its_name AS its_id
FROM (
    SELECT {{ log_name() }} AS its_name, if(trace_id = '', its_name, trace_id) AS unit
    FROM raw_logs
    WHERE {{ has_value('response_ids', 'IN ' ~ planned("'response_id'")) }}
        OR ({{ has_value('keys', 'IN erased_keys') }} AND empty({{ has_value('response_ids') }}))
)
WHERE its_id NOT IN {{ planned("'grade', 'log'") }} AND unit NOT IN {{ planned("'trace'") }}
