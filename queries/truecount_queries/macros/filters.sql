{# The filters that every query shares. An empty list means no filter.

   ClickHouse takes longer to plan these than to run them, so `uses` leaves out the parts that a
   request's parameters make idle. With everything left in, the answer is the same. #}
{% from 'macros/facts.sql' import described, not_in_totals %}
{% from 'macros/verdicts.sql' import is_from, scored, standing, verdict_columns %}

{% macro moment(name) -%} parseDateTime64BestEffort({{ '{%s:String}' % name }}, 9, 'UTC') {%- endmacro %}

{% macro among(column, name) -%}
    (empty({{ '{%s:Array(String)}' % name }}) OR has({{ '{%s:Array(String)}' % name }}, {{ column }}))
{%- endmacro %}

{# The facts of some kinds that pass the filters. `split` repeats a decision for each evaluation or grader.
   `totals` says that the query reads no description but the layer, so that totals may stand for months. #}
{% macro filtered(facts, any_layer=false, split=false, marks=false, totals=false) -%}
{% set months = 'total' if totals and not uses(*not_in_totals) else 'month' %}
{% set split = split and uses('by.evaluation', 'by.grader') %}
{% set regraded = split or uses('evaluation', 'grader') %}
{% set marks = marks or regraded or uses('reason', 'grader_revision', 'by.reason', 'by.grader_revision') %}
(
    {% if marks %}
    WITH
        arrayFilter(m -> {{ among('m.evaluation', 'evaluation') }}
            AND {{ among('m.grader', 'grader') }}{{ ' AND ' ~ split_of('m') ~ ' = split' if split }}, tally.marks) AS chosen,
        {{ scored('chosen') }} AS scored,
        {{ standing('scored') }} AS standing,
        notEmpty({evaluation:Array(String)}) OR notEmpty({grader:Array(String)})
            {{- " OR hasAny({by:Array(String)}, ['evaluation', 'grader'])" if split }} AS from_chosen_grades
    {% endif %}
    SELECT
        {% if regraded %}
        * EXCEPT (graded_by, failed_by, step_for, has_steps_for, notes, graders),
        {% call(name, sql) verdict_columns('chosen', 'standing') -%}
        if(from_chosen_grades, {{ sql }}, tally.{{ name }}) AS {{ name }}
        {%- endcall %}
        {% else %}
        *
        {%- endif %}{{ ', chosen, standing' if marks }}{{ ', split' if split }}
    FROM tallies_v1 AS tally
    {% if split %}
    ARRAY JOIN if(hasAny({by:Array(String)}, ['evaluation', 'grader']),
        arrayDistinct(arrayMap(m -> {{ split_of('m') }}, tally.marks)), [('', '')]) AS split
    {% endif %}
    WHERE fact IN ('{{ facts | join("', '") }}')
        -- Whole months, days and hours come from their rollups, and the period's cut edges from single rows.
        AND (
        {% for grain, start, end in stretches if uses(start ~ '..' ~ end) %}
            {{ 'OR ' if not loop.first }}grain = '{{ months if grain == 'month' else grain }}'
                AND time >= {{ moment(start) }} AND time < {{ moment(end) }}
        {% else %}
            false
        {% endfor %}
        )
        {% for name in ['service', 'model'] + described + ([] if any_layer else ['layer']) if uses(name) %}
        AND {{ among(name, name) }}
        {% endfor %}
        {% for name in ['run', 'case', 'trial'] if uses(name) %}
        AND {{ among("about['%s']" % name, name) }}
        {% endfor %}
        {% if uses('run') %}
        {% for end, comparison in [('min', '>='), ('max', '<=')] %}
        AND (empty({run:Array(String)})
            OR time {{ comparison }} (SELECT {{ end }}(at) FROM run_times_v1 WHERE has({run:Array(String)}, run)))
        {% endfor %}
        {% endif %}
        {% if uses('label_keys') %}
        AND arrayAll((name, values) -> has(values, about['label.' || name]),
            {label_keys:Array(String)}, {label_values:Array(Array(String))})
        {% endif %}
)
{%- endmacro %}

{% macro split_of(m) -%}
    (if(has({by:Array(String)}, 'evaluation'), {{ m }}.evaluation, ''), if(has({by:Array(String)}, 'grader'), {{ m }}.grader, ''))
{%- endmacro %}

{# R12: a verdict speaks through its earliest incorrect standing grade, else its earliest. #}
{% macro telling_grade(source) -%}
    arrayLast(m -> {{ is_from('m', source) }}
        AND (m.outcome = 'incorrect' OR NOT has(failed_by, {{ source }})), standing)
{%- endmacro %}

{% macro verdict_filters(source) -%}
    {% if uses('reason', 'grader_revision') -%}
    {{ among('(' ~ telling_grade(source) ~ ' AS telling).reason', 'reason') }}
        AND {{ among('telling.revision', 'grader_revision') }}
    {%- else %}true{% endif %}
{%- endmacro %}

{# R11: the outermost decisions, or the innermost steps. #}
{% macro at_level(source) -%}
    if({level:String} = 'step', has(step_for, {{ source }}) AND NOT has(has_steps_for, {{ source }}),
        NOT has(step_for, {{ source }}))
{%- endmacro %}
