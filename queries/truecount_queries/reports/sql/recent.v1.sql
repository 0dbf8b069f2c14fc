{% from 'macros/candidates.sql' import rows with context %}
-- When the recent window starts. It is the last week of the data, or its later half if that is shorter.
SELECT toInt64(greatest(last - 604800000000000, first + intDiv(last - first, 2))) AS recent_from
FROM (
    SELECT toUnixTimestamp64Nano(min(time)) AS first, toUnixTimestamp64Nano(max(time)) AS last
    FROM {{ rows() }} WHERE time <= now64(9) + INTERVAL 1 DAY
)
