WITH
    {{ period() }},
    {{ figures(source) }}
SELECT toFloat64({{ figure }}) AS value
FROM truecount.tallies_v1
WHERE fact = 'decision' AND {{ chosen() }}
    AND {{ in_period() }}
