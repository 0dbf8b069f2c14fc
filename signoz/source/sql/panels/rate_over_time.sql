WITH
    {{ stepped_period() }},
    {{ figures('$grade_source') }}
SELECT {{ bucket() }} AS ts, {{ named('decision_type') }} AS series, correct_rate AS value
FROM {{ totals() }}
WHERE kind = 'decision' AND {{ chosen() }}
    AND {{ in_period() }}
GROUP BY ts, series
HAVING decisions > 0
ORDER BY ts, series
