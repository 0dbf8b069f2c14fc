-- What a judge's grade named each of some decisions by, so that a person's can name the same.
SELECT decision_id, stated_response_id, stated_key, stated_scope, trace_id, span_id
FROM grades_v1
WHERE decision_id IN {ids:Array(String)} AND source = 'ai_judge'
ORDER BY graded_at, id
LIMIT 1 BY decision_id
