WITH
    {{ stepped_period() }}
SELECT
    {{ bucket() }} AS ts,
    multiIf(kind = 'grader_spend', 'graders', has(arrayConcat(graded_by, step_for), $grade_source), 'graded', 'ungraded') AS series,
    {# Free calls must not make the unpriced ones beside them look free. #}
    if(sum(spend_usd) = 0 AND sum(unpriced_calls) > 0, nan, toFloat64(sum(spend_usd))) AS value
FROM {{ totals() }}
WHERE {{ chosen() }}
    AND {{ in_period() }}
GROUP BY ts, series
HAVING sum(calls) + sum(failed_calls) > 0 OR sum(spend_usd) > 0
ORDER BY ts, series
