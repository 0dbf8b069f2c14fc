{% from 'macros/candidates.sql' import evaluations, graded_above, rows with context %}
{% from 'macros/filters.sql' import cells with context %}
-- How many decisions of each type each set of evaluations has graded, in all and lately: what a cluster is a share of.
WITH
    -- The recent window is the last week of the data, or its later half if that is shorter.
    (
        SELECT toInt64(greatest(last - 604800000000000, first + intDiv(last - first, 2)))
        FROM (
            SELECT toUnixTimestamp64Nano(min(time)) AS first, toUnixTimestamp64Nano(max(time)) AS last
            FROM {{ rows() }} WHERE time <= now64(9) + INTERVAL 1 DAY
        )
    ) AS recent_from,
    {{ graded_above('chosen') }}
SELECT
    decision_type, arraySort({{ evaluations() }}) AS evaluations,
    sumIf(n, NOT lately) AS size, sumIf(n, lately) AS recent,
    sumIf(cost_usd, NOT lately) AS spend, sumIf(unpriced, NOT lately) AS unpriced_decisions, any(recent_from) AS recent_from_ns
FROM (
    -- Stored sums serve all time, so only the recent window is scanned.
    {% for lately, only in [('false', ''), ('true', "time > fromUnixTimestamp64Nano(recent_from, 'UTC')")] %}
    {{ 'UNION ALL' if only }}
    SELECT *, {{ lately }} AS lately FROM {{ cells('decision', 'cost_usd unpriced', ['decision_type'], grades=true, only=only) }}
    {% endfor %}
)
WHERE notEmpty(evaluations) OR step_for = 0
GROUP BY decision_type, evaluations
