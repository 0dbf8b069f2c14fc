WITH
    {{ stepped_period() }},
    {{ figures('$grade_source') }}
SELECT {{ bucket() }} AS ts, {{ named('decision_type') }} AS series, {{ figure }} AS value
FROM truecount.tallies_v1
WHERE fact = 'decision' AND {{ chosen() }}
    AND {{ in_period() }}
GROUP BY ts, series
HAVING decisions > 0
ORDER BY ts, series
