{% set wanted = "kind IN {kinds:Array(String)} AND key IN (SELECT arrayJoin(splitByChar(' ', {keys:String})))" %}
-- The latest version of each working row under some keys.
SELECT kind, key, sub, argMax(body, version) AS latest
FROM {{ settled }}
PREWHERE grain = '' AND time = toDateTime64(0, 9) AND {{ wanted }}
GROUP BY kind, key, sub
HAVING latest != ''
LIMIT {limit:UInt64} BY kind, key
