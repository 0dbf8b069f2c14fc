{% from 'macros/candidates.sql' import evaluations, graded_above with context %}
{% from 'macros/filters.sql' import cells with context %}
-- How many decisions of each type each set of evaluations has graded, in all and lately: what a cluster is a share of.
WITH
    {{ graded_above('chosen') }}
SELECT
    decision_type, arraySort({{ evaluations() }}) AS evaluations,
    sumIf(n, NOT lately) AS size, sumIf(n, lately) AS recent,
    sumIf(cost_usd, NOT lately) AS spend, sumIf(unpriced, NOT lately) AS unpriced_decisions
FROM (
    -- Stored sums serve all time, so only the recent window is scanned.
    {% for lately, only in [('false', ''), ('true', "time > fromUnixTimestamp64Nano(toInt64({recent_from:Int64}), 'UTC')")] %}
    {{ 'UNION ALL' if only }}
    SELECT *, {{ lately }} AS lately FROM {{ cells('decision', 'cost_usd unpriced', ['decision_type'], grades=true, only=only) }}
    {% endfor %}
)
WHERE notEmpty(evaluations) OR step_for = 0
GROUP BY decision_type, evaluations
