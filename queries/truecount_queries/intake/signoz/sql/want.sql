{% from 'macros/signoz.sql' import changed, states with context %}
{% from 'macros/records.sql' import is_feedback, may_count, unread_in %}
{% set may_count = may_count(['attributes_string', 'attributes_number']) %}
{% macro is_kind(words) -%}
    {% for name in attribute_names('operation', 'span_kind') %}
            OR lower(trimBoth(replaceAll(attributes_string['{{ name }}'], '"', ''))) IN ('{{ words | sort | join("', '") }}')
    {% endfor %}
{%- endmacro %}
-- A trace is wanted whole once it holds a call, a grade or a crashed decision, or a grader links to it.
INSERT INTO pulled (trace_id, digest, step)
WITH found AS (
{% if signal == 'spans' %}
    WITH
        {{ states('evaluation is_grader dropped_records') }}
        {% for name in attribute_names('agent_name') %}
            OR trimBoth(attributes_string['{{ name }}']) IN ('{{ dialects.JUDGE_AGENTS | sort | join("', '") }}')
        {% endfor %}
            OR arrayExists(name -> {{ is_feedback('name') }}, mapKeys(attributes_string))
            OR arrayExists(event -> position(event, 'gen_ai.evaluation.name') > 0, events) AS grades,
        {{ may_count }} OR notEmpty({{ unread_in('events') }}) OR {{ states('output_tokens cache_read_tokens cache_write_tokens stated_cost reported_cost
            added_cost request_model response_model') }}
        {% for name in dialects.FIELDS.request_model + dialects.FIELDS.cost_object if name.sql is defined %}
            OR mapContains(attributes_string, '{{ name.attribute }}')
        {% endfor %}
        {{ is_kind(dialects.INFERENCE) }} AS calls,
        status_code = 2 AND ({{ states('decision_type case') }} {{ is_kind(dialects.AGENT) }}
            OR hasAny(CAST(arrayConcat(mapKeys(attributes_string), mapKeys(attributes_number)), 'Array(String)'),
                {own_names:Array(String)})) AS crashes
    SELECT DISTINCT arrayJoin(arrayPushBack(
        JSONExtract(if(grades, links, '[]'), 'Array(Tuple(traceId String))').1, toString(trace_id))) AS id
    FROM {{ changed('spans') }}
    WHERE grades OR calls OR crashes
{% else %}
    SELECT DISTINCT trace_id AS id FROM {{ changed('logs') }} WHERE {{ may_count }}
{% endif %}
)
SELECT id, 0, {step:UInt64}
FROM found
WHERE length(id) = 32 AND id GLOBAL NOT IN (SELECT trace_id FROM pulled WHERE digest = 0 AND trace_id IN found)
