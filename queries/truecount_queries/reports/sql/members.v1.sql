{% from 'macros/candidates.sql' import decisions, in_clusters, worth_a_look with context %}
-- A cluster's latest decisions, taking its tool paths in turn, and its first.
SELECT
    id, toUnixTimestamp64Nano(time) AS time_ns, first_sign.1 AS evaluation, first_sign.3 AS source,
    argMin(id, (time, id)) OVER () AS first_id, row_number() OVER (PARTITION BY tool_path ORDER BY time DESC, id) AS turn,
    count() OVER (PARTITION BY tool_path) AS on_its_path, tools_under
FROM {{ in_clusters('(SELECT * FROM %s WHERE %s)' % (decisions(), worth_a_look)) }}
QUALIFY {example:String} = '' OR id = {example:String}
ORDER BY turn, on_its_path DESC, time DESC, id
LIMIT {limit:UInt64}
