WITH
    {{ period() }},
    NOT has(failed_by, 'ai_judge') AS by_judge,
    NOT has(failed_by, $grade_source) AS by_proof
SELECT
    sumIf(n, by_judge AND by_proof) AS `Both pass`,
    sumIf(n, by_judge AND NOT by_proof) AS `Judge passes a wrong answer`,
    sumIf(n, by_proof AND NOT by_judge) AS `Judge fails a right answer`,
    sumIf(n, NOT by_judge AND NOT by_proof) AS `Both fail`
FROM {{ totals() }}
WHERE kind = 'decision' AND {{ chosen() }}
    AND has(graded_by, 'ai_judge') AND has(graded_by, $grade_source)
    AND NOT (has(step_for, 'ai_judge') AND has(step_for, $grade_source))
    AND {{ in_period() }}
HAVING sum(n) > 0
