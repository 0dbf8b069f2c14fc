{% from 'macros/candidates.sql' import after_fix, decisions, evaluations, with_signs with context %}
{% from 'macros/cases.sql' import clusters, unit with context %}
{% from 'macros/filters.sql' import cells with context %}
-- Before a fix and after it: the decisions that could have joined a cluster, of which the correct ones did not.
-- `failures` are those that its evaluations failed for any reason.
SELECT is_after, {{ clusters() }}, sum(its_calls) AS graded_calls, sum(its_thumbs) AS thumbs,
    sum(its_failures) AS failures, any(all_calls) AS calls
FROM (
    SELECT
        {{ after_fix }} AS is_after, {{ unit }} AS its_case, count() AS size,
        countIf(NOT hasAny(joined, {ids:Array(String)})) AS passed, sum(held_calls) AS its_calls,
        countIf(arrayExists(g -> g.evaluation = 'user_feedback', standing)) AS its_thumbs,
        countIf(arrayExists(m -> has({evaluations:Array(String)}, m.evaluation), failing)) AS its_failures
    FROM {{ with_signs(decisions()) }}
    WHERE hasAny({{ evaluations() }}, {evaluations:Array(String)})
    GROUP BY is_after, its_case
) AS graded
LEFT JOIN (
    SELECT is_after, sum(calls) AS all_calls FROM {{ cells('decision spend', 'calls', [after_fix ~ ' AS is_after']) }} GROUP BY is_after
) AS work USING is_after
GROUP BY is_after
