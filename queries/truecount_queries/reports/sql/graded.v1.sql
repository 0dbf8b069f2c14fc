{% from 'macros/candidates.sql' import evaluations, graded_above, recent_from with context %}
{% from 'macros/filters.sql' import cells with context %}
-- How many decisions of each type each set of evaluations has graded, in all and lately: what a cluster is a share of.
WITH {{ recent_from() }} AS recent_from, {{ graded_above('chosen') }}
SELECT
    decision_type, arraySort({{ evaluations() }}) AS evaluations,
    sum(n) AS size, sumIf(n, is_recent) AS recent,
    sum(cost_usd) AS spend, sum(unpriced) AS unpriced_decisions, any(recent_from) AS recent_from_ns
FROM {{ cells('decision', 'cost_usd unpriced', ['decision_type', 'toUnixTimestamp64Nano(time) > recent_from AS is_recent'], grades=true) }}
WHERE notEmpty(evaluations) OR step_for = 0
GROUP BY decision_type, evaluations
