WITH
    {{ stepped_period() }}
SELECT
    {{ bucket() }} AS ts,
    multiIf(fact = 'grader_spend', 'graders', has(graded_by, $grade_source), 'graded', 'ungraded') AS series,
    {# Free calls must not make the unpriced ones beside them look free. #}
    if(sum(spend_usd) = 0 AND sum(unpriced) > 0, nan, toFloat64(sum(spend_usd))) AS value
FROM {{ facts() }}
WHERE fact IN ('spend', 'grader_spend') AND {{ chosen() }}
    AND {{ in_period() }}
GROUP BY ts, series
HAVING sum(n) > 0
ORDER BY ts, series
