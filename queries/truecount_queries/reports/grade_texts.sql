{% from 'macros/content.sql' import as_text, attributes_of, with_inherited %}
{% set fields = ['evaluation', 'response_id', 'key', 'source', 'grader', 'label', 'value', 'reason', 'explanation'] %}
{% macro own_attributes() -%}
    mapConcat({% for map in ['attributes_string', 'content', 'attributes_number', 'attributes_bool'] %}
        {{ as_text("mapFilter((name, _) -> name IN ('%s'), %s)" % (attribute_names(*fields) | join("', '"), map)) }}{{ ',' if not loop.last }}
    {% endfor %})
{%- endmacro %}
{% set here = 'trace_id IN {traces:Array(String)} AND (writer, seq) IN (SELECT writer, seq FROM inbox)' %}
-- The grades that were stated at some places. Those with their content come first, as a row may have been sent again.
SELECT DISTINCT
    expired, carrier, trace_id, span_id, time_ns,
    {% for field in fields %}
    trimBoth(leftUTF8(toValidUTF8(arrayFirst(text -> text != '',
        [{% for name in attribute_names(field) %}attributes['{{ name }}']{{ ', ' if not loop.last }}{% endfor %}])), 4096))
        AS {{ field }}{{ ',' if not loop.last }}
    {% endfor %}
FROM (
    WITH toUnixTimestamp64Nano(timestamp) AS start, {{ own_attributes() }} AS own
    SELECT stated.1 AS carrier, trace_id, span_id, if(stated.2 = 0, start, stated.2) AS time_ns, stated.3 AS attributes, expired
    FROM raw_spans
    ARRAY JOIN arrayPushBack(
        arrayMap(event -> ('event', JSONExtractInt(event, 'timeUnixNano'), {{ with_inherited('own', attributes_of('event')) }}), events),
        ('span', 0, own)) AS stated
    WHERE {{ here }} AND span_id IN {spans:Array(String)}
    UNION ALL
    SELECT 'log', trace_id, if(trace_id = '', '', span_id), toInt64(if(timestamp = 0, observed_timestamp, timestamp)) AS time_ns,
        {{ own_attributes() }}, expired
    FROM raw_logs
    PREWHERE time_ns IN {times:Array(Int64)}
    WHERE {{ here }}
)
-- The rows of an outcome file may share their time, and differ only in what they are about.
WHERE carrier != 'log' OR (
    response_id IN (SELECT stated_response_id FROM grades_v1 WHERE decision_id = {id:String} UNION ALL SELECT '')
    AND key IN (SELECT stated_key FROM grades_v1 WHERE decision_id = {id:String} UNION ALL SELECT ''))
ORDER BY expired, explanation, reason
