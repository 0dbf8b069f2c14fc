{% from 'macros/facts.sql' import dimensions, kinds, measures %}
{% macro side(table, is_settled) -%}
    SELECT
        {{ is_settled }} AS is_settled, kind, grain, time, key, sub,
        sipHash128(toString(({{ dimensions }}, {{ measures | join(', ') }}, about, tool_path, marks, body))) AS digest,
        multiIf(
            grain = '', 'a ' || kind || ' row',
            grain != 'row', toString(n) || ' for $' || toString(spend_usd),
            if(unpriced > 0, 'an unknown cost', '$' || toString(spend_usd)) || ', graded by ' || toString(graded_by)
                || ', failed by ' || toString(failed_by) || ', model ' || model) AS summary,
        JSONExtractString(body, 'response_id') AS response_id
    FROM {{ table }} FINAL
    WHERE cityHash64(key) % {parts:UInt64} = {part:UInt64} AND (
        kind IN {{ kinds }} AND {{ in_period() }}
        -- These are what a decision is explained from.
        OR grain = '' AND kind IN ('subject', 'grade', 'episode') AND key IN (
            SELECT key FROM {{ recounted }} WHERE grain = 'row' AND {{ in_period() }}
                AND cityHash64(key) % {parts:UInt64} = {part:UInt64}))
{%- endmacro %}
{% macro in_period() -%}
    time < fromUnixTimestamp64Nano({to:Int64})
        AND time + multiIf(grain IN ('month', 'total'), 31 * 86400, grain = 'day', 86400, grain = 'hour', 3600, 0)
            >= fromUnixTimestamp64Nano({from:Int64})
{%- endmacro %}
-- The rows of a period in which two counts differ, rollups included, by decision or cell.
SELECT
    key,
    argMin(toString(grain), rank) AS its_grain,
    argMin(kind, rank) AS its_kind,
    argMin(toUnixTimestamp64Nano(time), rank) AS time_ns,
    max(known_as) AS its_response_id,
    argMin(stored, rank) AS settled,
    argMin(found, rank) AS recounted,
    countIf(grain NOT IN ('', 'row')) AS cells
FROM (
    SELECT
        kind, grain, time, key, max(response_id) AS known_as, (grain = '', kind != 'decision', time) AS rank,
        maxIf(summary, is_settled) AS stored, maxIf(summary, NOT is_settled) AS found
    FROM ({{ side(settled, 'true') }} UNION ALL {{ side(recounted, 'false') }})
    GROUP BY kind, grain, time, key, sub
    HAVING count() != 2 OR min(digest) != max(digest)
)
GROUP BY key
