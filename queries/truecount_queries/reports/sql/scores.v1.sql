-- The range of the scores, and the labels, that decided nothing: what a threshold is chosen from.
SELECT
    evaluation,
    minIf(toFloat64OrNull(value) AS score, isFinite(score)) AS lowest,
    maxIf(score, isFinite(score)) AS highest,
    arraySort(groupUniqArrayIf(5)(label, label != '')) AS labels
FROM grades_v1
WHERE outcome = 'unscored' AND has({evaluation:Array(String)}, evaluation)
GROUP BY evaluation
