WITH
    {{ period() }},
    {{ figures(source) }}
SELECT toFloat64({{ figure }}) AS value
FROM {{ facts() }}
WHERE fact = 'decision' AND {{ chosen() }}
    AND {{ in_period() }}
