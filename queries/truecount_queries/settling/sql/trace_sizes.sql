SELECT key, count()
FROM {{ settled }}
WHERE kind = 'record' AND grain = '' AND time = toDateTime64(0, 9)
    AND key IN (SELECT arrayJoin(splitByChar(' ', {keys:String})))
GROUP BY key
