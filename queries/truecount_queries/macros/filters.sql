{# The filters that every query shares. An empty list means no filter. #}
{% from 'macros/facts.sql' import described, measures %}
{% from 'macros/verdicts.sql' import scored, standing, verdict_columns %}

{% macro moment(name) -%} parseDateTime64BestEffort({{ '{%s:String}' % name }}, 9, 'UTC') {%- endmacro %}

{% macro between(start, end) -%} (time >= {{ moment(start) }} AND time < {{ moment(end) }}) {%- endmacro %}

{% macro among(column, name) -%}
    {% set values = '{%s:Array(String)}' % name %}
    (empty({{ values }}) OR has({{ values }}, {{ column }}))
{%- endmacro %}

{# The facts of some kinds that pass the filters. `split` repeats a decision for each evaluation or grader. #}
{% macro filtered(facts, any_layer=false, split=false) -%}
(
    WITH
        arrayFilter(m -> {{ among('m.evaluation', 'evaluation') | trim }}
            AND {{ among('m.grader', 'grader') | trim }}{% if split %} AND {{ split_of('m') }} = split{% endif %}, tally.marks) AS chosen,
        {{ scored('chosen') }} AS scored,
        {{ standing('scored') }} AS standing,
        notEmpty({evaluation:Array(String)}) OR notEmpty({grader:Array(String)}){% if split %}

            OR hasAny({by:Array(String)}, ['evaluation', 'grader']){% endif %} AS from_chosen_grades
    SELECT
        fact, time, id, service, model, layer, {{ described | join(', ') }},
        {{ measures | join(', ') }}, hint, about, detail, chosen, standing,{{ ' split,' if split }}
        {% call(name, sql) verdict_columns('chosen', 'standing') -%}
        if(from_chosen_grades, {{ sql }}, tally.{{ name }}) AS {{ name }}
        {%- endcall %}
    FROM tallies_v1 AS tally
    {% if split %}
    ARRAY JOIN if(hasAny({by:Array(String)}, ['evaluation', 'grader']),
        arrayDistinct(arrayMap(m -> {{ split_of('m') }}, tally.marks)), [('', '')]) AS split
    {% endif %}
    WHERE fact IN ('{{ facts | join("', '") }}')
        -- Whole days and hours come from their rollups, and the period's cut edges from single rows.
        AND (grain = 'day' AND {{ between('days_from', 'days_to') }}
            OR grain = 'hour' AND {{ between('hours_from', 'days_from') }}
            OR grain = 'hour' AND {{ between('days_to', 'hours_to') }}
            OR grain = 'row' AND {{ between('from', 'hours_from') }}
            OR grain = 'row' AND {{ between('hours_to', 'to') }})
        {% for name in ['service', 'model'] + described + ([] if any_layer else ['layer']) %}
        AND {{ among(name, name) | trim }}
        {% endfor %}
        {% for name in ['run', 'case', 'trial'] %}
        AND {{ among("about['%s']" % name, name) | trim }}
        {% endfor %}
        AND (empty({label_keys:Array(String)}) OR arrayAll((name, values) -> has(values, about['label.' || name]),
            {label_keys:Array(String)}, {label_values:Array(Array(String))}))
)
{%- endmacro %}

{% macro split_of(m) -%}
    (if(has({by:Array(String)}, 'evaluation'), {{ m }}.evaluation, ''), if(has({by:Array(String)}, 'grader'), {{ m }}.grader, ''))
{%- endmacro %}

{# R12: a verdict speaks through its earliest incorrect standing grade, else its earliest. #}
{% macro telling_grade(source) -%}
    arrayLast(m -> (m.source = {{ source }} OR ({{ source }} = 'provable' AND m.source IN ('math', 'reality')))
        AND (m.outcome = 'incorrect' OR NOT has(failed_by, {{ source }})), standing)
{%- endmacro %}

{% macro verdict_filters(source) -%}
    (empty({reason:Array(String)}) AND empty({grader_revision:Array(String)})
        OR {{ among('(' ~ telling_grade(source) ~ ' AS telling).reason', 'reason') | trim }}
        AND {{ among('telling.revision', 'grader_revision') | trim }})
{%- endmacro %}

{# R11: the outermost decisions, or the innermost steps. #}
{% macro at_level(source) -%}
    if({level:String} = 'step', has(step_for, {{ source }}) AND NOT has(has_steps_for, {{ source }}),
        NOT has(step_for, {{ source }}))
{%- endmacro %}
