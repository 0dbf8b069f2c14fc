{% from 'macros/candidates.sql' import evaluations, recent_from with context %}
{% from 'macros/filters.sql' import filtered with context %}
-- How many decisions of each type each set of evaluations has graded, in all and lately: what a cluster is a share of.
WITH {{ recent_from() }} AS split
SELECT
    decision_type, arraySort({{ evaluations() }}) AS evaluations,
    count() AS size, countIf(toUnixTimestamp64Nano(time) > split) AS recent,
    sum(spend_usd) AS spend, sum(unpriced) AS unpriced_decisions, any(split) AS recent_from_ns
FROM {{ filtered(['decision']) }}
WHERE notEmpty(evaluations) OR empty(step_for)
GROUP BY decision_type, evaluations
