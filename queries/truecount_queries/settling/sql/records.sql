{% set wanted = "kind = 'record' AND key IN (SELECT arrayJoin(splitByChar(' ', {keys:String})))" %}
-- R1: the records of some traces, each once. Of a span's copies, the one that ends last stands.
SELECT key, substringIndex(sub, '@', 1) AS name, argMax(body, sub)
FROM (
    SELECT key, sub, body FROM {{ settled }} PREWHERE grain = '' AND time = toDateTime64(0, 9) AND {{ wanted }}
    UNION ALL
    SELECT key, sub, body FROM {{ work }} WHERE {{ wanted }}
)
GROUP BY key, name
LIMIT {limit:UInt64} BY key
