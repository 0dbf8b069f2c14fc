{% from 'macros/content.sql' import as_text %}
{% macro stated(field) -%} stored.attributes_string['{{ attribute_names(field) | first }}'] {%- endmacro %}
-- The last grade on each topic (rules/decisions/replacement.py), if it counts and its grader is gone, or the reverse.
CREATE TABLE {{ table }} ENGINE = MergeTree ORDER BY nth AS
SELECT
    rowNumberInAllBlocks() AS nth, is_gone, last.1 AS timestamp, last.2 AS observed_timestamp, trace_id, span_id, '' AS body,
    last.3 AS attributes_string, last.4 AS attributes_number, last.5 AS attributes_bool, last.6 AS resources_string
FROM (
    SELECT
        trace_id, span_id,
        NOT has({in_force:Array(String)}, {{ stated('grader') }} || ' ' || {{ stated('grader_revision') }}) AS is_gone,
        argMax((timestamp, observed_timestamp, mapUpdate({{ as_text('attributes_string') }}, {{ as_text('content') }}),
            attributes_number, attributes_bool, resources_string, {{ stated('retired') }} != ''),
            toUInt64OrZero({{ stated('sequence') }})) AS last
    FROM raw_logs AS stored
    WHERE scope_name = {scope:String} AND (writer, seq) IN (SELECT writer, seq FROM inbox)
    GROUP BY trace_id, span_id, is_gone
    {% for field in ['grader', 'grader_revision', 'source', 'evaluation', 'response_id', 'key', 'conversation', 'key_service', 'scope'] %}
        , {{ stated(field) }}
    {% endfor %}
)
WHERE last.7 != is_gone
