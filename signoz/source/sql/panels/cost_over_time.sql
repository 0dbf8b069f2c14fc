{# A step with nothing correct has no quotient, and leaving it out would hide what it spent. So it is joined to the
   next step that has one, or else to the last. A type with nothing correct at all shows its spend, and says so. #}
SELECT
    max(step_start) AS ts,
    concat(type, if(sum(step_correct) > 0, '', ' (spend, none correct)')) AS series,
    sum(step_spend) / greatest(sum(step_correct), 1) AS value
FROM (
    SELECT
        step_start, type, step_spend, step_correct,
        least(
            sum(sign(step_correct)) OVER (PARTITION BY type ORDER BY step_start) - sign(step_correct),
            sum(sign(step_correct)) OVER (PARTITION BY type) - 1
        ) AS point
    FROM (
        WITH
            {{ stepped_period() | indent(8) }},
            {{ figures('$grade_source') | indent(8) }}
        SELECT
            {{ bucket() }} AS step_start, {{ named('decision_type') }} AS type,
            spend AS step_spend, priced_correct AS step_correct
        FROM {{ totals() }}
        WHERE kind = 'decision' AND {{ chosen() | indent(8) }}
            AND {{ in_period() | indent(8) }}
        GROUP BY step_start, type
        HAVING decisions > unpriced_decisions
    )
)
GROUP BY type, point
ORDER BY ts, series
