WITH
    {{ period() }}
SELECT {{ named('service') }} AS `Service`, {{ named('model') }} AS `Model`, sum(unpriced_calls) AS `Unpriced calls`
FROM {{ totals() }}
WHERE unpriced_calls != 0 AND {{ chosen() }}
    AND {{ in_period() }}
GROUP BY service, model
HAVING sum(unpriced_calls) > 0
ORDER BY sum(unpriced_calls) DESC, service, model
