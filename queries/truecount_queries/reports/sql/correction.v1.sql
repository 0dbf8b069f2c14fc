{% from 'macros/filters.sql' import at_level, filtered, verdict_filters with context %}
{% from 'macros/headline.sql' import counted, figures with context %}
{% macro passed(source) -%}
    has(graded_by, {{ source }}) AND NOT has(failed_by, {{ source }}) AND {{ at_level(source) }}
{%- endmacro %}
-- The headline beside the flattering figure, which forgets what wrong answers cost and counts a decision twice when two sources call it correct.
WITH
    {{ counted() }},
    {{ passed("'math'") }} AS correct_by_math,
    {{ passed("'reality'") }} AS correct_by_reality
SELECT
    {{ figures() }},
    sumIf(spend_usd, correct_by_math) AS naive_spend,
    sumIf(n, correct_by_math) + sumIf(n, correct_by_reality) AS naive_correct,
    if(sumIf(n - unpriced, correct_by_math) > 0, toFloat64(naive_spend) / naive_correct, NULL)
        AS naive_cost_per_correct_usd,
    cost_per_correct_usd / nullIf(naive_cost_per_correct_usd, 0) AS factor
FROM {{ filtered(['decision'], totals=true) }}
WHERE {{ verdict_filters('{source:String}') }}
