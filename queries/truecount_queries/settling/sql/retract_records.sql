INSERT INTO {{ work }} (kind, key, sub, gone)
SELECT DISTINCT kind, key, sub, 1
FROM {{ settled }}
WHERE kind = 'record' AND grain = '' AND time = toDateTime64(0, 9)
    AND key IN (SELECT arrayJoin(splitByChar(' ', {keys:String})))
