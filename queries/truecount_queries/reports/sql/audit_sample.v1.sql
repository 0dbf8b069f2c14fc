{% from 'macros/filters.sql' import cells, conditions with context %}
{% from 'macros/judges.sql' import judged, truth %}
-- Decisions that only a judge has seen, drawn at random.
WITH unchecked AS (
    WITH
        {{ truth() }},
        {{ judged() }}
    SELECT readings
    FROM {{ cells('decision', '', grades=true) }}
    WHERE notEmpty(judged) AND truth = '' AND NOT bitTest(step_for, judge_bit)
)
SELECT id, toUnixTimestamp64Nano(time) AS time_ns, model, decision_type
FROM counted_v1
WHERE kind = 'decision' AND readings IN (SELECT readings FROM unchecked)
{{ conditions() }}
GROUP BY ALL
HAVING sum(n) > 0
ORDER BY cityHash64(id, {seed:UInt64})
LIMIT {size:UInt64}
