{% from 'macros/decisions.sql' import cluster_hashes, gists, is_explained %}
-- The causes of some decisions' failures. Those of a row that was taken back come first, so that later ones replace them.
SELECT
    id AS decision_id, nth, cluster_hash,
    if({{ is_explained('gist', 'explanation') }} AS is_explained, explanation, its_cause) AS cause,
    multiIf(reason != '', reason, is_explained, explanation, tool_error = '', '', 'tool error: ' || tool_error) AS why
FROM (
    SELECT
        id, sign, tool_error, {{ gists() }} AS gists, {{ cluster_hashes() }} AS hashes,
        grades.reason AS reasons, grades.explanation AS explanations, grades.cause AS causes
    FROM decisions
    PREWHERE time IN (SELECT fromUnixTimestamp64Nano(arrayJoin({times:Array(Int64)}), 'UTC')) AND id IN {ids:Array(String)}
    WHERE kind = 'decision'
)
ARRAY JOIN
    arrayEnumerate(hashes) AS nth, hashes AS cluster_hash, gists AS gist, reasons AS reason, explanations AS explanation, causes AS its_cause
WHERE cluster_hash != 0
GROUP BY ALL
ORDER BY sum(sign)
