SELECT count() AS decisions, countIf(verdicts['math'] = 'correct') AS correct, sum(cost_usd) AS spend_usd,
    spend_usd / nullIf(countIf(verdicts['math'] = 'correct' AND cost_usd IS NOT NULL), 0) AS cost_per_correct_usd
FROM decisions_v1
WHERE layer = 'online' AND verdicts['math'] != '' AND NOT has(step_for, 'math');

SELECT
    (SELECT sum(attributes_number['gen_ai.usage.input_tokens']) FROM raw_spans_v1) AS tokens_on_spans,
    (SELECT sum(input_tokens) FROM calls_v1) AS tokens_counted,
    (SELECT count() - uniqExact(trace_id, span_id) FROM raw_spans_v1) AS repeated_spans;

SELECT id, model, cost_usd, trace_id
FROM decisions_v1
WHERE verdicts['ai_judge'] = 'correct' AND verdicts['provable'] = 'incorrect'
ORDER BY cost_usd DESC
LIMIT 20;

SELECT g.evaluation, count() AS grades, median(dateDiff('minute', d.time, g.graded_at)) AS median_minutes
FROM grades_v1 AS g JOIN decisions_v1 AS d ON d.id = g.decision_id
WHERE g.source = 'reality'
GROUP BY g.evaluation;

SELECT model, cost_origin, sum(cost_usd) AS spend_usd,
    spend_usd / nullIf(sum(spend_usd) OVER (PARTITION BY model), 0) AS share
FROM calls_v1
GROUP BY model, cost_origin
ORDER BY model, spend_usd DESC
