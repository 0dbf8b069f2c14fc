{% from 'macros/cases.sql' import spilling %}
{% from 'macros/filters.sql' import filtered with context %}
-- Each case's results in each run, earliest first. It reads every decision of the period.
WITH fact = 'decision' AS is_trial
SELECT
    about['case'] AS case_id, about['run'] AS run, layer, toUnixTimestamp64Nano(min(time)) AS time_ns,
    countIf(is_trial AND has(graded_by, 'math')) AS scored, countIf(is_trial AND has(failed_by, 'math')) AS failed,
    toFloat64(sum(spend_usd)) AS spend, sum(unpriced) AS unpriced_parts,
    arraySort(groupUniqArrayArrayIf(arrayFilter(r -> r != '', marks.reason), is_trial)) AS reasons,
    max(agent_revision) AS agent, max(concat(environment_revision, ' ', simulator_revision)) AS environment,
    max(toString((decision_type, difficulty, mapSort(mapFilter((name, _) -> startsWith(name, 'label.'), about))))) AS slice
FROM {{ filtered(['decision', 'grader_spend']) }}
WHERE case_id != ''
GROUP BY case_id, run, layer
ORDER BY time_ns, run, case_id
LIMIT {limit:UInt64}
{{ spilling() }}
