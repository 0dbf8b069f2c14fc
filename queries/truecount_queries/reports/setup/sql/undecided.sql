{% from 'macros/verdicts.sql' import parsed %}
-- The evaluations whose grades have no source, or decide nothing, among a bounded number of such rows.
WITH outcome = 'unscored' AS is_unscored, toFloat64OrNull(if(value = '', label, value)) AS score
SELECT
    evaluation, sumIf(n, source = 'unknown') AS without_source,
    sumIf(n, is_unscored AND isFinite(score)) AS scores,
    minIf(score, is_unscored AND isFinite(score)) AS lowest, maxIf(score, is_unscored AND isFinite(score)) AS highest,
    groupArraySortedIf(20)(label, is_unscored AND label != '' AND toFloat64OrNull(label) IS NULL AND nth = 1) AS words
FROM (
    SELECT
        reading.evaluation AS evaluation, reading.source AS source, reading.outcome AS outcome, value,
        lowerUTF8(toString(its_label)) AS label, sum(sign) AS n,
        row_number() OVER (PARTITION BY evaluation, outcome, label) AS nth
    FROM (
        SELECT sign, readings, grades.value AS stated, marks.finding.label AS its_labels
        FROM decisions WHERE troubled LIMIT 1000000
    )
    ARRAY JOIN
        stated AS value,
        arraySlice({{ parsed('readings') }}, 1, length(stated)) AS reading,
        arraySlice(its_labels, 1, length(stated)) AS its_label
    WHERE outcome != 'void' AND (source = 'unknown' OR outcome = 'unscored')
    GROUP BY evaluation, source, outcome, value, label
    HAVING n > 0
)
GROUP BY evaluation
ORDER BY sum(n) DESC, evaluation
LIMIT 100
