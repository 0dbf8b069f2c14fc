{# The flattering figure forgets what wrong answers cost, and counts a decision once for each source that passes it. #}
WITH
    {{ period() }},
    {{ figures('$grade_source') }},
    {{ graded("'math'") }} AND NOT has(failed_by, 'math') AS correct_by_math,
    {{ graded("'reality'") }} AND NOT has(failed_by, 'reality') AS correct_by_reality,
    if(sumIf(n - unpriced, correct_by_math) > 0, toFloat64(sumIf(cost_usd, correct_by_math)), nan)
        / (sumIf(n, correct_by_math) + sumIf(n, correct_by_reality)) AS flattering,
    if(flattering > 0, cost_per_correct / flattering, nan) AS factor
SELECT
    {{ in_words('flattering') }} AS `Flattering (USD)`,
    {{ cost_per_correct_in_words() }} AS `True (USD)`,
    {{ in_words('factor') }} AS `Factor`,
    decisions AS `Decisions`
FROM {{ totals() }}
WHERE kind = 'decision' AND {{ chosen() }}
    AND {{ in_period() }}
HAVING decisions > 0
