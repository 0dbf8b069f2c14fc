{% from 'macros/signoz.sql' import slice, tables with context %}
SELECT ts_bucket_start AS bucket, {{ slice(signal) }} AS slice, count() AS rows
FROM {{ tables[signal] }}
WHERE ts_bucket_start IN {buckets:Array(UInt64)}
GROUP BY bucket, slice
