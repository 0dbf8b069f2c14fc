-- When the nth decision from one end of a period was made. Rows that were taken back are among those
-- skipped, which only makes a stretch shorter. The table has trials apart, so each part is read in its order.
SELECT replaceOne(toString(time), ' ', 'T') || 'Z' AS moment
FROM (
{% for is_trial in [0, 1] %}
    {{ 'UNION ALL' if is_trial }}
    SELECT time FROM decisions
    WHERE (case_id != '') = {{ is_trial }} AND kind = 'decision'
        AND time > parseDateTime64BestEffort({from:String}, 9, 'UTC') AND time < parseDateTime64BestEffort({to:String}, 9, 'UTC')
        AND ({before_id:String} = '' OR time <= fromUnixTimestamp64Nano({before_ns:Int64}))
    ORDER BY case_id != '' {{ direction }}, time {{ direction }}
    LIMIT {skipped:UInt64} + 1
{% endfor %}
)
ORDER BY time {{ direction }}
LIMIT 1 OFFSET {skipped:UInt64}
