-- No row, unless something is due to expire.
SELECT toInt64(now()) - {age:Int64} AS cutoff
FROM raw_{{ signal }}
WHERE expired = {after:String} AND received < toDateTime(greatest(cutoff, 0))
LIMIT 1
