{# What a subject takes from its grades. #}
{% from 'macros/rows.sql' import rows with context %}

{# The grades of each subject, earliest first. On a tie the incorrect one counts as the later (R8). #}
{% macro grades_of(keys) -%}
    (SELECT
        key,
        arraySort(g -> (g.time, g.outcome = 'incorrect', g.evaluation, g.reason, g.revision, g.id), groupArray(r))
            AS grades,
        arrayReverse(arrayMap(g -> ('own', g.source, g.evaluation, g.grader, g.outcome, g.reason, g.revision,
            multiIf(g.outcome NOT IN ('correct', 'incorrect'), g.outcome, g.basis = 'stated', '', g.basis)
        ), grades)) AS marks,
        -- R9: once per subject, source, evaluation and amount.
        arraySum(paid -> paid.3, groupUniqArray((r.source, r.evaluation, ifNull(r.grader_cost, 0)))) AS grader_cost
    FROM {{ rows('grade', keys) }}
    GROUP BY key)
{%- endmacro %}

{% macro first_text(texts) -%} arrayFirst(text -> text != '', {{ texts }}) {%- endmacro %}

{% macro first_amount(amounts) -%} arrayFirstOrNull(amount -> amount IS NOT NULL, {{ amounts }}) {%- endmacro %}

{# R12: from an array of descriptions, each field from the first that states it. #}
{% macro first_stated(maps, name) -%}
    arrayFlatten(CAST({{ maps }}, 'Array(Array(Tuple(String, String)))')) AS {{ name }}_entries,
    CAST(arraySort(arrayFilter((_, nth) -> nth = 1, {{ name }}_entries, arrayEnumerateUniq({{ name }}_entries.1))),
        'Map(String, String)') AS {{ name }}
{%- endmacro %}
