WITH
    {{ period() }},
    toFloat64(sum(spend_usd)) AS spend
SELECT if(spend > 0, toFloat64(sumIf(spend_usd, has(arrayConcat(graded_by, step_for), $grade_source))) / spend, nan) AS value
FROM {{ totals() }}
WHERE kind != 'grader_spend' AND {{ chosen() }}
    AND {{ in_period() }}
