{% from 'macros/filters.sql' import at_level, cells, verdict_filters with context %}
{% from 'macros/headline.sql' import counted, figures, measures with context %}
{% from 'macros/verdicts.sql' import bit %}
{% import 'macros/warnings.sql' as warnings %}
-- The headline beside the flattering figure, which forgets what wrong answers cost and counts a decision twice when two sources call it correct.
WITH
    {{ counted('in_layer') }},
    {% for name in ['math', 'reality'] %}
    {{ bit("'%s'" % name) }} AS {{ name }}_bit,
    kind = 'decision' AND in_layer AND bitTest(graded_by, {{ name }}_bit) AND NOT bitTest(failed_by, {{ name }}_bit)
        AND {{ at_level(name ~ '_bit') }}{{ verdict_filters('source') }} AS correct_by_{{ name }}{{ ',' if loop.first }}
    {% endfor %}
SELECT
    {{ figures() }},
    sumIf(cost_usd, correct_by_math) AS naive_spend,
    sumIf(n, correct_by_math) + sumIf(n, correct_by_reality) AS naive_correct,
    if(sumIf(n - unpriced, correct_by_math) > 0, toFloat64(naive_spend) / naive_correct, NULL)
        AS naive_cost_per_correct_usd,
    cost_per_correct_usd / nullIf(naive_cost_per_correct_usd, 0) AS factor,
    {{ warnings.for_warnings() }}
FROM {{ cells(warnings.kinds, measures ~ ' ' ~ warnings.measures, any_layer=true) }}
