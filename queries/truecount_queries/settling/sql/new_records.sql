-- The same as `records.sql`, for traces that no earlier round has had. It takes a third of the time.
SELECT key, substringIndex(sub, '@', 1) AS name, argMax(body, sub)
FROM {{ work }}
WHERE kind = 'record' AND key IN (SELECT arrayJoin(splitByChar(' ', {keys:String})))
GROUP BY key, name
LIMIT {limit:UInt64} BY key
