WITH
    {{ period() }}
SELECT {{ named('service') }} AS `Service`, {{ named('model') }} AS `Model`, sum(unpriced) AS `Unpriced calls`
FROM {{ facts() }}
WHERE fact IN ('spend', 'grader_spend') AND {{ chosen() }}
    AND {{ in_period() }}
GROUP BY service, model
HAVING sum(unpriced) > 0
ORDER BY sum(unpriced) DESC, service, model
