{% from 'macros/candidates.sql' import members, recent_from with context %}
{% set example = '(toUnixTimestamp64Nano(time), id, toString(model), if(unpriced = 0, toFloat64(cost_usd), -1), first_sign.4)' %}
-- The largest clusters of failures and of unusual decisions, with their commonest tool paths. It reads every decision of the period.
SELECT
    candidate, any(its_type) AS type, min(its_name).2 AS evaluation, min(its_name).3 AS cause, min(its_name).4 AS why,
    sum(its_size) AS size, sum(its_recent) AS recent, sum(its_spend) AS spend, sum(its_unpriced) AS unpriced_decisions,
    sum(its_dear) AS dear, sum(its_rare) AS rare, min(its_first).1 AS first_ns, max(its_last).1 AS last_ns,
    arraySort(groupUniqArrayArray(its_graders)) AS graders, if(max(tool_path) = '', 0, count()) AS path_count,
    CAST(maxMap(its_revisions.1, its_revisions.2), 'Map(String, Int64)') AS last_by_revision,
    groupArraySorted(10)((-its_size, tool_path, [its_last, its_dearest.2, its_first])) AS paths
FROM (
    SELECT
        candidate, tool_path, any(toString(decision_type)) AS its_type, min((NOT is_own, first_sign.1, first_sign.2, first_sign.4)) AS its_name,
        count() AS its_size, countIf(toUnixTimestamp64Nano(time) > {{ recent_from() }}) AS its_recent,
        sum(cost_usd) AS its_spend, sum(unpriced) AS its_unpriced, countIf(is_dear) AS its_dear, countIf(is_rare) AS its_rare,
        maxMap([toString(agent_revision)], [toUnixTimestamp64Nano(time)]) AS its_revisions,
        groupUniqArrayArray(arrayMap(s -> s.3 || ':' || s.1, its_signs)) AS its_graders,
        min({{ example }}) AS its_first, max({{ example }}) AS its_last, max((cost_usd, {{ example }})) AS its_dearest
    FROM {{ members() }}
    GROUP BY candidate, tool_path
)
GROUP BY candidate
ORDER BY size DESC, spend DESC, candidate
LIMIT {limit:UInt64}
