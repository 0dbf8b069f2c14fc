{% from 'macros/filters.sql' import filtered with context %}
{% from 'macros/judges.sql' import judged, truth %}
-- Decisions that only a judge has seen, drawn at random. It reads every decision of the period.
WITH
    {{ truth() }},
    {{ judged() }}
SELECT id, toUnixTimestamp64Nano(time) AS time_ns, model, decision_type
FROM {{ filtered(['decision']) }}
WHERE notEmpty(judged) AND truth = '' AND NOT has(step_for, 'ai_judge')
ORDER BY cityHash64(id, {seed:UInt64})
LIMIT {size:UInt64}
