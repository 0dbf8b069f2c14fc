WITH
    {{ period() }},
    {{ figures('$grade_source') }}
SELECT
    {{ named('decision_type') }} AS `Decision type`,
    {{ named('model') }} AS `Model`,
    {{ cost_per_correct_in_words() }} AS `Cost per correct (USD)`,
    correct_rate AS `Correct rate`,
    correct AS `Correct`,
    decisions AS `Decisions`,
    {{ in_words('spend') }} AS `Spend (USD)`,
    unpriced_decisions AS `Unpriced`
FROM {{ totals() }}
WHERE kind = 'decision' AND {{ chosen() }}
    AND {{ in_period() }}
GROUP BY decision_type, model
HAVING decisions > 0
ORDER BY decision_type, cost_per_correct, model
