{% from 'macros/filters.sql' import cells, moment, telling_grade with context %}
{% from 'macros/headline.sql' import counted, grouped_key_columns, key_names, row_keys with context %}
{% macro in_period(side) -%} time >= {{ moment(side ~ '_from') }} AND time < {{ moment(side ~ '_to') }} {%- endmacro %}
{% set side %}
multiIf(
            {side_key:String} = 'period',
                multiIf({{ in_period('baseline') }}, {baseline:String}, {{ in_period('candidate') }}, {candidate:String}, ''),
            {% for dimension in dimensions if uses('side.' ~ dimension.name) %}
            {side_key:String} = '{{ dimension.name }}', toString({{ dimension.column }}),
            {% endfor %}
            {{ "labels[substring({side_key:String}, 7)]" if uses('side.label') else "''" }}) AS its_side
{%- endset %}
-- Two sides, case by case: how many cases' rates differ by each amount. It reads every decision of both.
SELECT
    grouped_by, {{ key_names() }},
    multiIf(its_case = '', 'without_case', size_b = 0, 'only_baseline', size_a = 0, 'only_candidate', 'both') AS sides,
    round(if(sides = 'both', passed_b / size_b - passed_a / size_a, 0), 3) AS rounded,
    avg(if(sides = 'both', passed_b / size_b - passed_a / size_a, 0)) AS difference,
    count() AS cases,
    groupArraySorted(50)((its_case, passed_a / greatest(size_a, 1), passed_b / greatest(size_b, 1))) AS examples,
    sum(x_a * x_b) AS xx, sum(x_a * y_b) AS xy, sum(y_a * x_b) AS yx, sum(y_a * y_b) AS yy
FROM (
    WITH
        {{ counted() }},
        {% if uses('grader_revision') %}
        if({side_key:String} = 'grader_revision', {{ telling_grade('source') }}.revision, its_side) AS side_value,
        {% else %}
        its_side AS side_value,
        {% endif %}
        side_value = {baseline:String} AS is_a,
        side_value = {candidate:String} AS is_b
    SELECT
        {{ grouped_key_columns() }}, its_case,
        {% for side in 'ab' %}
        sumIf(n, is_{{ side }}) AS size_{{ side }}, sumIf(n, is_{{ side }} AND is_correct) AS passed_{{ side }},
        toFloat64(sumIf(cost_usd, is_{{ side }})) AS x_{{ side }},
        sumIf(n - unpriced, is_{{ side }} AND is_correct) AS y_{{ side }}{{ ',' if loop.first }}
        {% endfor %}
    FROM {{ cells('decision', 'cost_usd unpriced', row_keys + [side, 'case_id AS its_case']) }} AS cell
    ARRAY JOIN {groupings:Array(Array(String))} AS grouped_by
    WHERE counted AND (is_a OR is_b)
    GROUP BY grouped_by, {{ key_names() }}, its_case
)
GROUP BY grouped_by, {{ key_names() }}, sides, rounded
LIMIT {limit:UInt64}
