{% from 'macros/erasure.sql' import names_erased, planned, stays %}
{% from 'macros/records.sql' import attributes, is_grade, known, tidy %}
-- The grades in spans that name an erased id or key, and that the count does not hold.
INSERT INTO {{ plan }} (what, trace, id)
SELECT DISTINCT 'grade', trace_id, trace_id || span_id || if(place = 0, '', '.' || toString(place - 1)) AS its_id
FROM (
    SELECT
        trace_id, span_id, {{ tidy(known('resources_string')) }} AS resource,
        arrayPushFront(
            arrayMap(event -> {{ tidy(known("JSONExtract(event, 'attributeMap', 'Map(String, String)')")) }}, events),
            mapFilter((_, value) -> {{ is_grade() }}, {{ attributes() }})) AS grades
    FROM raw_spans
    WHERE (notEmpty(events) OR {{ is_grade() }}) AND {{ stays(plan) }}
)
ARRAY JOIN grades AS stated, range(length(grades)) AS place
WHERE notEmpty(stated) AND {{ names_erased(plan) }} AND its_id NOT IN {{ planned(plan, 'grade') }}
