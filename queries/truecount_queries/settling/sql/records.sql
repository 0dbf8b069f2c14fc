{% set wanted = "kind = 'record' AND key IN (SELECT arrayJoin(splitByChar(' ', {keys:String})))" %}
-- R1: the records of some traces, each once. Of a span's copies, the one that ends last stands.
SELECT key, substringIndex(sub, '@', 1) AS name, argMax(latest, sub)
FROM (
    SELECT key, sub, argMax(body, turn) AS latest
    FROM (
        SELECT key, sub, body, version AS turn FROM {{ settled }}
        PREWHERE grain = '' AND time = toDateTime64(0, 9) AND {{ wanted }}
        UNION ALL
        SELECT key, sub, body, toUInt64(0x7FFFFFFFFFFFFFFF - gone) FROM {{ work }} WHERE {{ wanted }}
    )
    GROUP BY key, sub
    HAVING latest != ''
)
GROUP BY key, name
LIMIT {limit:UInt64} BY key
