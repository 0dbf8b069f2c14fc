{% from 'macros/erasure.sql' import planned, stays %}
{% from 'macros/records.sql' import attributes, is_grade, known, log_name, tidy %}
{% set names = {'response_id': '{response_ids:Array(String)}', 'key': 'arrayConcat({keys:Array(String)}, {conversations:Array(String)})'} %}
-- The response ids and keys that only erased spans and calls state. A cache hit, say, keeps the id of an erased call.
INSERT INTO {{ plan }} (what, trace, id)
{% for what in names %}
SELECT DISTINCT 'erased_{{ what }}', '', id
FROM {{ plan }}
WHERE what = '{{ what }}' AND id NOT IN (
{% for signal in ['spans', 'logs'] %}
    SELECT arrayJoin(mapValues(mapFilter((name, _) -> has({{ names[what] }}, name),
        mapConcat({{ attributes() }}, {{ tidy(known('resources_string')) }})))) AS stated
    FROM raw_{{ signal }}
    WHERE stated IN {{ planned(plan, what) }} AND {{ stays(plan) }} AND NOT {{ is_grade() }}
    {% if signal == 'logs' %}
        AND arrayExists(name -> name IN ('{{ carriers('input_tokens', 'usage_object') | join("', '") }}'),
            CAST(arrayConcat(mapKeys(attributes_string), mapKeys(attributes_number), mapKeys(content)), 'Array(String)'))
        AND if(trace_id = '', repeat({{ log_name() }}, 2), trace_id || {{ log_name() }}) NOT IN {{ planned(plan, 'log') }}
    {% endif %}
    {{ 'UNION ALL' if not loop.last }}
{% endfor %}
)
{{ 'UNION ALL' if not loop.last }}
{% endfor %}
