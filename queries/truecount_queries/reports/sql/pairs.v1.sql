{% from 'macros/cases.sql' import spilling %}
{% from 'macros/filters.sql' import filtered, moment with context %}
{% from 'macros/headline.sql' import counted, key_columns, key_names, keys with context %}
{% macro is_side(side) -%}
    if({side_key:String} = 'period', time >= {{ moment(side ~ '_from') }} AND time < {{ moment(side ~ '_to') }},
        side_value = {{ '{%s:String}' % side }})
{%- endmacro %}
-- Two sides, case by case: how many cases' rates differ by each amount. It reads every decision of both.
SELECT
    {{ key_names() }},
    multiIf(case_id = '', 'without_case', size_b = 0, 'only_baseline', size_a = 0, 'only_candidate', 'both') AS sides,
    round(if(sides = 'both', passed_b / size_b - passed_a / size_a, 0), 3) AS rounded,
    avg(if(sides = 'both', passed_b / size_b - passed_a / size_a, 0)) AS difference,
    count() AS cases,
    groupArraySorted(50)((case_id, passed_a / greatest(size_a, 1), passed_b / greatest(size_b, 1))) AS examples,
    sum(x_a * x_b) AS xx, sum(x_a * y_b) AS xy, sum(y_a * x_b) AS yx, sum(y_a * y_b) AS yy
FROM (
    WITH
        {{ counted() }},
        multiIf(
            {% for name in ['service', 'model', 'deployment', 'agent_revision', 'environment_revision',
                'simulator_revision', 'run'] + (['grader_revision'] if uses('grader_revision') else []) %}
            {side_key:String} = '{{ name }}', toString({{ keys.get(name, name) }}),
            {% endfor %}
            about[{side_key:String}]) AS side_value,
        {{ is_side('baseline') }} AS is_a,
        {{ is_side('candidate') }} AS is_b
    SELECT
        {{ key_columns() }}, about['case'] AS case_id,
        {% for side in 'ab' %}
        sumIf(n, is_{{ side }}) AS size_{{ side }}, sumIf(n, is_{{ side }} AND is_correct) AS passed_{{ side }},
        toFloat64(sumIf(spend_usd, is_{{ side }})) AS x_{{ side }},
        sumIf(n - unpriced, is_{{ side }} AND is_correct) AS y_{{ side }}{{ ',' if loop.first }}
        {% endfor %}
    FROM {{ filtered(['decision']) }}
    WHERE counted AND (is_a OR is_b)
    GROUP BY {{ key_names() }}, case_id
)
GROUP BY {{ key_names() }}, sides, rounded
LIMIT {limit:UInt64}
{{ spilling() }}
