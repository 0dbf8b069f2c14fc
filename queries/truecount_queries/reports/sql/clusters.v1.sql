{% from 'macros/candidates.sql' import decisions, in_clusters, worth_a_look with context %}
{% macro example(pick, key) -%}
    {% set of %}{{ pick }}(%s, {{ key }}){% endset %}
    ({{ of % 'time_ns' }}, {{ of % 'id' }}, toString({{ of % 'model' }}), if({{ of % 'unpriced' }} = 0, toFloat64({{ of % 'cost_usd' }}), -1))
{%- endmacro %}
{% macro with_reason(example) -%} tupleConcat({{ example }}, tuple(first_sign.4)) {%- endmacro %}
{% set alike %}
(
        -- Decisions that are alike are in the same clusters, which takes long to work out.
        WITH
            toUnixTimestamp64Nano(time) AS time_ns,
            -- These order as (time, id) and (cost_usd, time, id) do. Tuples would double the query's time.
            bitShiftLeft(toUInt128(time_ns), 64) + byteSwap(reinterpretAsUInt64(id)) AS by_time,
            bitShiftLeft(toUInt256(reinterpretAsUInt128(cost_usd)), 128) + by_time AS by_cost
        SELECT
            decision_type, tool_path, agent_revision, readings, its_reasons, explanations, causes, tool_error,
            step_for, failed_by, is_dear, is_rare,
            count() AS n, countIf(time_ns > {recent_from:Int64}) AS n_recent,
            sum(cost_usd) AS n_usd, sum(unpriced) AS n_unpriced,
            {{ example('argMin', 'by_time') }} AS first,
            {{ example('argMax', 'by_time') }} AS last,
            (max(cost_usd), {{ example('argMax', 'by_cost') }}) AS dearest
        FROM {{ decisions() }}
        WHERE {{ worth_a_look }}
        GROUP BY ALL
    )
{%- endset %}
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
        sum(n) AS its_size, sum(n_recent) AS its_recent,
        sum(n_usd) AS its_spend, sum(n_unpriced) AS its_unpriced, sumIf(n, is_dear) AS its_dear, sumIf(n, is_rare) AS its_rare,
        maxMap([toString(agent_revision)], [last.1]) AS its_revisions,
        groupUniqArrayArray(arrayMap(s -> s.3 || ':' || s.1, its_signs)) AS its_graders,
        min({{ with_reason('first') }}) AS its_first, max({{ with_reason('last') }}) AS its_last,
        max((dearest.1, {{ with_reason('dearest.2') }})) AS its_dearest
    FROM {{ in_clusters(alike) }}
    GROUP BY candidate, tool_path
)
GROUP BY candidate
ORDER BY size DESC, spend DESC, candidate
LIMIT {limit:UInt64}
