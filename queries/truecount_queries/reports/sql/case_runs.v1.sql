{% from 'macros/filters.sql' import cells with context %}
{% from 'macros/verdicts.sql' import bit %}
{% set keys = ['case_id', 'run', 'layer', 'time', 'reasons AS its_reasons', 'decision_type', 'difficulty', 'labels'] + revisions %}
-- Each case's results in each run, earliest first.
WITH kind = 'decision' AS is_trial, {{ bit("'math'") }} AS math_bit
SELECT
    case_id, run, layer, toUnixTimestamp64Nano(min(time)) AS time_ns,
    sumIf(n, is_trial AND bitTest(graded_by, math_bit)) AS scored, sumIf(n, is_trial AND bitTest(failed_by, math_bit)) AS failed,
    toFloat64(sum(if(is_trial, cost_usd, spend_usd))) AS spend, sum(if(is_trial, unpriced, unpriced_calls)) AS unpriced_parts,
    arraySort(groupUniqArrayArrayIf(arrayFilter(r -> r != '', its_reasons), is_trial)) AS reasons,
    max(agent_revision) AS agent, max(concatWithSeparator(' ', {{ revisions | reject('eq', 'agent_revision') | join(', ') }})) AS environment,
    max(toString((decision_type, difficulty, labels))) AS slice
FROM {{ cells('decision grader_spend', 'cost_usd spend_usd unpriced unpriced_calls', keys, only="case_id != ''") }}
GROUP BY case_id, run, layer
ORDER BY time_ns, run, case_id
LIMIT {limit:UInt64}
