{% from 'macros/filters.sql' import cells, conditions with context %}
{% from 'macros/judges.sql' import judged, truth %}
-- Decisions drawn at random, each with the questions about it that only a judge has answered.
WITH unchecked AS (
    WITH
        {{ truth() }},
        {{ judged() }}
    SELECT DISTINCT readings, whose.3 AS evaluation
    FROM {{ cells('decision', '', grades=true) }} AS cell
    ARRAY JOIN questions AS whose
    WHERE truth = '' AND NOT bitTest(step_for, judge_bit)
)
SELECT id, time_ns, model, decision_type, service, evaluation
FROM (
    SELECT id, toUnixTimestamp64Nano(time) AS time_ns, model, decision_type, service, readings
    FROM counted_v1
    WHERE kind = 'decision' AND readings IN (SELECT readings FROM unchecked)
{{ conditions() }}
    GROUP BY ALL
    HAVING sum(n) > 0
    ORDER BY cityHash64(id, {seed:UInt64})
    LIMIT {size:UInt64}
) AS drawn
JOIN unchecked USING (readings)
ORDER BY cityHash64(id, {seed:UInt64}), evaluation
