{# Verdicts (R8) and nesting (R11), from a decision's marks. A mark is one of its own grades, latest
   first, or a grade of an episode `above` it or of a step `below` it. #}

{% macro scored(marks) -%}
    arrayFilter(m -> m.place = 'own' AND m.outcome IN ('correct', 'incorrect'), {{ marks }})
{%- endmacro %}

{# What a grade competes for: its source and evaluation, and for an opinion its grader too. #}
{% macro slot(m) -%}
    ({{ m }}.source, {{ m }}.evaluation, if({{ m }}.source IN ('ai_judge', 'human'), {{ m }}.grader, ''))
{%- endmacro %}

{# Of scored grades, latest first, those that stand. #}
{% macro standing(scored) -%}
    arrayFilter((_, nth) -> nth = 1, {{ scored }}, arrayEnumerateUniq(arrayMap(m -> {{ slot('m') }}, {{ scored }})))
{%- endmacro %}

{# The sources of the marks that meet a condition. `provable` goes with `math` and with `reality`. #}
{% macro sources(marks, condition) -%}
    arraySort(arrayDistinct(arrayFlatten(arrayMap(
        m -> if(m.source IN ('math', 'reality'), [m.source, 'provable'], [m.source]),
        arrayFilter(m -> {{ condition }}, {{ marks }})))))
{%- endmacro %}

{% macro verdict_columns(marks, standing) -%}
    {% set columns = {
        'graded_by': sources(marks, "m.place = 'own' AND m.outcome IN ('correct', 'incorrect', 'graded')"),
        'failed_by': sources(standing, "m.outcome = 'incorrect'"),
        'step_for': sources(marks, "m.place = 'above'"),
        'has_steps_for': sources(marks, "m.place = 'below'"),
        'notes': "arraySort(arrayMap(m -> m.source || ':' || m.note, arrayFilter(m -> m.note != '', " ~ marks ~ ")))",
    } %}
    {% for name, sql in columns.items() %}{{ caller(name, sql) }}{{ ',' if not loop.last }}
    {% endfor %}
{%- endmacro %}
