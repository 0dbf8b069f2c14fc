{# Verdicts (R8) and nesting (R11), from a decision's marks. A mark is one of its own grades, latest
   first, a grade of an episode `above` it or of a step `below` it, or the grader that was `paid`. #}

{% macro scored(marks) -%}
    arrayFilter(m -> m.place = 'own' AND m.outcome IN ('correct', 'incorrect'), {{ marks }})
{%- endmacro %}

{% macro is_from(m, source) -%}
    ({{ m }}.source = {{ source }} OR ({{ source }} = 'provable' AND {{ m }}.source IN ('math', 'reality')))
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

{# Whose grades stand, or whose spend this is. Rollups are split by it, so only a judge is named, and only
   an opinion has its outcome. #}
{% macro graders(marks, standing) -%}
    CAST(arraySort(arrayDistinct(arrayMap(
        m -> (m.source, m.evaluation, if(m.source IN ('ai_judge', ''), m.grader, ''), m.revision,
            m.source IN ('ai_judge', 'human') AND m.outcome = 'incorrect'),
        arrayConcat({{ standing }}, arrayFilter(m -> m.place = 'paid', {{ marks }}))))),
        'Array(Tuple(source String, evaluation String, grader String, revision String, failed Bool))')
{%- endmacro %}

{% macro verdict_columns(marks, standing) -%}
    {% set columns = {
        'graded_by': sources(marks, "m.place = 'own' AND m.outcome IN ('correct', 'incorrect', 'graded')"),
        'failed_by': sources(standing, "m.outcome = 'incorrect'"),
        'step_for': sources(marks, "m.place = 'above'"),
        'has_steps_for': sources(marks, "m.place = 'below'"),
        'notes': "arraySort(arrayMap(m -> m.source || ':' || m.note, arrayFilter(m -> m.note != '', " ~ marks ~ ")))",
        'graders': graders(marks, standing),
    } %}
    {% for name, sql in columns.items() %}{{ caller(name, sql) }}{{ ',' if not loop.last }}
    {% endfor %}
{%- endmacro %}
