WITH
    {{ period() }},
    {{ figures(source) }}
SELECT toFloat64({{ figure }}) AS value
FROM {{ totals() }}
WHERE kind = 'decision' AND {{ chosen() }}
    AND {{ in_period() }}
