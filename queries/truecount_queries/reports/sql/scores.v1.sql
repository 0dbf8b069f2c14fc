{% from 'macros/verdicts.sql' import parsed %}
-- The range of the scores, and the labels, that decided nothing: what a threshold is chosen from.
SELECT
    evaluation,
    minIf(toFloat64OrNull(value) AS score, isFinite(score)) AS lowest,
    maxIf(score, isFinite(score)) AS highest,
    arraySort(groupUniqArrayIf(5)(label, label != '')) AS labels
FROM (
    SELECT reading.evaluation AS evaluation, value, toString(label) AS label
    FROM (SELECT sign, readings, grades.value AS stated, marks.finding.label AS its_labels FROM decisions WHERE troubled)
    ARRAY JOIN
        stated AS value,
        arraySlice({{ parsed('readings') }}, 1, length(stated)) AS reading,
        arraySlice(its_labels, 1, length(stated)) AS label
    WHERE reading.outcome = 'unscored' AND has({evaluation:Array(String)}, evaluation)
    GROUP BY ALL
    HAVING sum(sign) > 0
)
GROUP BY evaluation
