{% from 'macros/filters.sql' import cells with context %}
{% from 'macros/verdicts.sql' import bit %}
-- The questions that each judge was asked, and on how many outermost decisions its answer stands.
SELECT
    asked.1 AS grader, asked.2 AS revision, asked.3 AS evaluation,
    sumIf(n, NOT bitTest(step_for, {{ bit("'ai_judge'") }})
        AND has(arrayMap(g -> (g.grader, g.revision, g.evaluation), arrayFilter(g -> g.source = 'ai_judge', standing)), asked)) AS judged
FROM {{ cells('decision', '', grades=true) }} AS cell
ARRAY JOIN arrayDistinct(arrayMap(g -> (g.grader, g.revision, g.evaluation),
    arrayFilter(g -> g.source = 'ai_judge' AND g.place = 'own', chosen))) AS asked
GROUP BY grader, revision, evaluation
ORDER BY grader, revision, evaluation
