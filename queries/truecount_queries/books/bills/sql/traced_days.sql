SELECT toDate32(fromUnixTimestamp64Nano(start, 'UTC')) AS day
FROM decisions
ARRAY JOIN items.start AS start
WHERE pays
GROUP BY day
HAVING sum(sign) > 0
ORDER BY day
