{% from 'macros/erasure.sql' import planned, stays %}
{% from 'macros/records.sql' import attributes, is_grade, known, tidy %}
-- The response ids and keys that only erased spans state. A cache hit, say, keeps the id of an erased call.
INSERT INTO {{ plan }} (what, trace, id)
{% for what in ['response_id', 'key'] %}
SELECT DISTINCT 'erased_{{ what }}', '', id
FROM {{ plan }}
WHERE what = '{{ what }}' AND id NOT IN (
    SELECT arrayJoin(mapValues(mapFilter((name, _) -> name IN {{ '{%ss:Array(String)}' % what }},
        mapConcat({{ attributes() }}, {{ tidy(known('resources_string')) }})))) AS stated
    FROM raw_spans
    WHERE stated IN {{ planned(plan, what) }} AND {{ stays(plan) }} AND NOT {{ is_grade() }}
)
{{ 'UNION ALL' if not loop.last }}
{% endfor %}
