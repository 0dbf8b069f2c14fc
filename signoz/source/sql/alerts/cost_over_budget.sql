WITH
    {{ period() }},
    {{ figures('source') }},
{# With nothing correct there is no quotient, and that is the worst case: the spend is its lower bound. #}
    spend / greatest(priced_correct, 1) AS cost
SELECT $start_datetime AS ts, source, {{ named('service') }} AS service_name, {{ rounded('cost') }} AS value
FROM {{ totals() }}
ARRAY JOIN ['math', 'reality'] AS source
WHERE kind = 'decision' AND layer = 'online'
    AND {{ in_period() }}
GROUP BY source, service
HAVING decisions > unpriced_decisions
