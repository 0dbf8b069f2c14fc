{% from 'macros/erasure.sql' import has_value %}
{% from 'macros/records.sql' import is_grade, known, log_name, may_count %}
{% set wanted = "if({field:String} = 'trace', trace_id = {value:String}, %s)" % has_value('names', '= {value:String}') %}
INSERT INTO {{ plan }} (what, trace, id)
-- Every unit in which the value stands anywhere. Each is then read, to see what it describes.
SELECT DISTINCT 'candidate', '', trace_id
FROM raw_spans
WHERE {{ wanted }} OR arrayExists(event -> mapExists((name, value) -> name IN {names:Array(String)} AND trimBoth(value) = {value:String},
    {{ known("JSONExtract(event, 'attributeMap', 'Map(String, String)')") }}), events)
UNION ALL
-- A log record that is no grade may tell of a call, or may have no record in the count.
SELECT DISTINCT entry.1, entry.2, entry.3
FROM (
    SELECT {{ is_grade() }} AS is_grade, {{ may_count() }} AS may_count, {{ log_name() }} AS its_name, if(trace_id = '', its_name, trace_id) AS unit
    FROM raw_logs
    WHERE {{ wanted }}
)
ARRAY JOIN arrayFilter((_, holds) -> holds, [('candidate', '', unit), ('log', unit, unit || its_name)], [may_count, NOT is_grade]) AS entry
